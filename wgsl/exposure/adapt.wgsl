// Moves exposure towards the one that makes the picture's middle tones grey.
#import common/exposure

@bind var<storage> histogram: array<u32, HISTOGRAM_BINS>;
@bind var<storage, read_write> adapted: ExposureRecord;

// The darkest and the very brightest pixels are left out, so that neither shade nor a lamp decides.
const METERED = vec2f(0.4, 0.96);
const KEY = 0.25;

var<workgroup> counts: array<f32, HISTOGRAM_BINS>;

@compute @workgroup_size(HISTOGRAM_BINS)
fn main(@builtin(local_invocation_index) thread: u32) {
    counts[thread] = f32(histogram[thread]);
    workgroupBarrier();
    if thread > 0u {
        return;
    }
    var total = 0.0;
    for (var bin = 0u; bin < HISTOGRAM_BINS; bin++) {
        total += counts[bin];
    }
    let window = METERED * total;
    var below = 0.0;
    var sum = 0.0;
    for (var bin = 0u; bin < HISTOGRAM_BINS; bin++) {
        sum += f32(bin) * (clamp(below + counts[bin], window.x, window.y) - clamp(below, window.x, window.y));
        below += counts[bin];
    }
    var stops = log2(exposure.factor);
    if total > 0.0 {
        let measured = (sum / (window.y - window.x) - f32(HISTOGRAM_BINS / 2u)) / f32(BINS_PER_STOP);
        let wanted = log2(KEY) + params.compensation - measured;
        stops = mix(stops, wanted, select(params.brightening, params.darkening, wanted < stops));
    }
    adapted.factor = exp2(stops);
}

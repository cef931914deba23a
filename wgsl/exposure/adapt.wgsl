// Moves exposure towards the one that makes the picture's middle tones grey.
#import common/exposure

@bind var<storage> histogram: array<u32, HISTOGRAM_BINS>;
@bind var<storage, read_write> adapted: ExposureRecord;

// The darkest and the very brightest pixels are left out, so that neither shade nor a lamp decides.
const METERED = vec2f(0.4, 0.96);
const KEY = 0.27;
// If the brightest of those would come out above this, exposure gives way by half the excess.
const BRIGHTEST = 1.2;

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
    // Over the metered pixels, and over the brightest tenth of them.
    let starts = vec2f(window.x, mix(window.x, window.y, 0.9));
    var sums = vec2f();
    for (var bin = 0u; bin < HISTOGRAM_BINS; bin++) {
        sums += f32(bin) * (clamp(vec2f(below + counts[bin]), starts, window.yy) - clamp(vec2f(below), starts, window.yy));
        below += counts[bin];
    }
    var stops = log2(exposure.factor);
    var wanted = log2(params.expected);
    if total > 0.0 {
        let measured = (sums / (window.y - starts) - f32(HISTOGRAM_BINS / 2u)) / f32(BINS_PER_STOP);
        let keyed = log2(KEY) - measured.x;
        wanted = keyed - 0.5 * max(keyed + measured.y - log2(BRIGHTEST), 0.0) + params.compensation;
    }
    stops = mix(stops, wanted, select(params.brightening, params.darkening, wanted < stops));
    adapted.factor = exp2(stops);
}

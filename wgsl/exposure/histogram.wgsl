// Counts pixels by the logarithm of their luminance. Every part of the picture counts alike.
#import common/exposure
#import common/math
#import common/samplers

@bind var color: texture_2d<f32>;
@bind var<storage, read_write> histogram: array<atomic<u32>, HISTOGRAM_BINS>;

var<workgroup> counts: array<atomic<u32>, HISTOGRAM_BINS>;

// A sample is shared between two bins, so that exposure follows the light without steps.
fn count(corner: vec2u, size: vec2u) {
    let mean = textureSampleLevel(color, linear_sampler, vec2f(corner + 1u) / vec2f(size), 0.0);
    let light = luminance(mean.rgb) / max(mean.a, 1e-3);
    if any(corner >= size) || light < 1e-7 {
        return;
    }
    let stops = log2(light / exposure.factor);
    let bin = clamp(stops * f32(BINS_PER_STOP) + f32(HISTOGRAM_BINS / 2u), 0.0, f32(HISTOGRAM_BINS) - 1.001);
    // At an odd size, the last samples stand for fewer pixels.
    let pixels = min(size - corner, vec2u(2u));
    let weight = u32(saturate(mean.a) * 8.0 * f32(pixels.x * pixels.y));
    let upper = u32(fract(bin) * f32(weight) + 0.5);
    atomicAdd(&counts[u32(bin)], weight - upper);
    atomicAdd(&counts[u32(bin) + 1u], upper);
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) bin: u32) {
    atomicStore(&counts[bin], 0u);
    workgroupBarrier();
    for (var i = 0u; i < 4u; i++) {
        count(thread.xy * 4u + quad_corner(i) * 2u, textureDimensions(color));
    }
    workgroupBarrier();
    let total = atomicLoad(&counts[bin]);
    if total > 0u {
        atomicAdd(&histogram[bin], total);
    }
}

// Averages what was gathered on the same surface nearby, and estimates the error of that mean.
#import ambient/atlas

@bind var gathered: texture_2d<f32>;
@bind var means: texture_storage_2d<rgba16float, write>;
@bind var errors: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let block = thread.xy;
    if any(block >= block_count()) {
        return;
    }
    let here = surfel_of(block);
    var sum = textureLoad(gathered, block, 0);
    var squares = sum * sum;
    var total = 1.0;
    // A still view has frames to average instead, so the filter narrows and detail comes in.
    let falloff = 0.1 + 0.4 * saturate(f32(camera.still_frames) / 24.0);
    if !is_sky(here) {
        for (var y = -2; y <= 2; y++) {
            for (var x = -2; x <= 2; x++) {
                let squared = x * x + y * y;
                if squared == 0 || squared == 8 {
                    continue;
                }
                let other = vec2u(clamp(vec2i(block) + vec2i(x, y), vec2i(), vec2i(block_count()) - 1));
                let weight = kinship(here, surfel_of(other)) * exp2(-falloff * f32(squared));
                let value = textureLoad(gathered, other, 0);
                sum += weight * value;
                squares += weight * value * value;
                total += weight;
            }
        }
    }
    let mean = sum / total;
    // Few samples can agree by chance, so their mean is not trusted far.
    let variance = max(squares / total - mean * mean, vec4f()) + mean * mean / (total * total);
    textureStore(means, block, mean);
    textureStore(errors, block, min(sqrt(variance / total), vec4f(MAX_RADIANCE)));
}

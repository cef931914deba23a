// Averages what was gathered on the same surface nearby, and estimates the error of that mean.
#import ambient/tile

@bind var means: texture_storage_2d<rgba16float, write>;
@bind var errors: texture_storage_2d<rgba16float, write>;

const TILE_SIDE = 20u;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_id) local: vec3u) {
    fill_tile(vec2i(thread.xy - local.xy) - 2, local.y * 16u + local.x);
    workgroupBarrier();
    if any(thread.xy >= block_count()) {
        return;
    }
    let centre = (local.y + 2u) * TILE_SIDE + local.x + 2u;
    let here = tile_surfel(centre);
    var sum = tile_value(centre);
    var squares = sum * sum;
    var total = 1.0;
    // A still view has frames to average instead, so the filter narrows and detail comes in.
    let falloff = 0.1 + 0.4 * saturate(f32(camera.still_frames) / 24.0);
    if !is_sky(here) {
        for (var y = -2; y <= 2; y++) {
            for (var x = -2; x <= 2; x++) {
                let squared = x * x + y * y;
                if squared != 0 && squared != 8 {
                    let cell = u32(i32(centre) + y * i32(TILE_SIDE) + x);
                    let weight = kinship(here, tile_surfel(cell)) * exp2(-falloff * f32(squared));
                    let value = tile_value(cell);
                    sum += weight * value;
                    squares += weight * value * value;
                    total += weight;
                }
            }
        }
    }
    let mean = sum / total;
    // Few samples can agree by chance, so their mean is not trusted far.
    let variance = max(squares / total - mean * mean, vec4f()) + mean * mean / (total * total);
    textureStore(means, thread.xy, mean);
    textureStore(errors, thread.xy, min(sqrt(variance / total), vec4f(MAX_RADIANCE)));
}

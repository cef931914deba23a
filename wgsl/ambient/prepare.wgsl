// Makes the surfels. The screen does not show how deep an object is, so it is taken to be as deep
// as it is wide: exact for a ball, free of any scale, and thin for thin things.
#import ambient/surfel
#import gbuffer/read

@bind var surfels: texture_storage_2d<rg32uint, write>;

const GROWTH = 3.0;

// Whether what is seen `reach` pixels away lies farther behind this pixel than beside it.
fn is_past_edge(pixel: vec2f, distance: f32, direction: vec2f, reach: f32) -> bool {
    let there = clamp(pixel + direction * reach, vec2f(), camera.view.size - 1.0);
    return distance_at(vec2u(there)) - distance > reach * pixel_size_at(distance);
}

// In pixels, and at most about `limit`.
fn way_to_edge(pixel: vec2f, distance: f32, direction: vec2f, limit: f32) -> f32 {
    var reach = 1.5;
    for (; reach < limit; reach *= GROWTH) {
        if is_past_edge(pixel, distance, direction, reach) {
            let between = reach / sqrt(GROWTH);
            return select(reach, between, is_past_edge(pixel, distance, direction, between)) / sqrt(sqrt(GROWTH));
        }
    }
    return reach;
}

fn width_along(pixel: vec2f, distance: f32, axis: vec2f, limit: f32) -> f32 {
    let ahead = way_to_edge(pixel, distance, axis, limit);
    return ahead + way_to_edge(pixel, distance, -axis, limit - ahead);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let block = thread.xy;
    if any(block >= block_count()) {
        return;
    }
    let pixel = pixel_of_block(block);
    let distance = distance_at(pixel);
    var width = camera.view.size.y;
    if distance < SKY_DISTANCE {
        let centre = vec2f(pixel) + 0.5;
        width = min(width, width_along(centre, distance, vec2f(1.0, 0.0), width));
        width = min(width, width_along(centre, distance, vec2f(0.0, 1.0), width));
    }
    let packed = pack_surfel(distance, facing_at(pixel).face_normal * world_from_view(), width * params.thickness);
    for (var level = 0u; level <= min(countTrailingZeros(block.x | block.y), LAST_SURFEL_LEVEL); level++) {
        textureStore(surfels, surfel_texel(block, level, textureDimensions(surfels).x), packed.xyxy);
    }
}

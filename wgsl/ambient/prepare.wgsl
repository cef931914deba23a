// Makes the surfels. The screen does not show how deep an object is, so it is taken to be round:
// a point `a` and `b` from opposite outlines has 2√(ab) behind it. That is exact for a ball or a
// pole, free of any scale, and thin for thin things.
#import ambient/surfel
#import gbuffer/read

@bind var surfels: texture_storage_2d<rg32uint, write>;

const GROWTH = 3.0;

struct Probe {
    pixel: vec2f,
    distance: f32,
    // Per pixel, to the right and down.
    lean: vec2f,
}

// Whether what is seen `reach` pixels away lies farther behind the surface than beside it.
fn is_past_outline(probe: Probe, direction: vec2f, reach: f32) -> bool {
    let there = clamp(probe.pixel + direction * reach, vec2f(), camera.view.size - 1.0);
    let surface = probe.distance + recession(probe.distance, max(dot(probe.lean, direction), 0.0) * reach);
    return distance_at(vec2u(there)) - surface > reach * pixel_size_at(probe.distance);
}

// In pixels.
fn way_to_outline(probe: Probe, direction: vec2f) -> f32 {
    var reach = 1.5;
    for (; reach < 0.5 * camera.view.size.y; reach *= GROWTH) {
        if is_past_outline(probe, direction, reach) {
            let between = reach / sqrt(GROWTH);
            return select(reach, between, is_past_outline(probe, direction, between)) / sqrt(sqrt(GROWTH));
        }
    }
    return camera.view.size.y;
}

fn chord_by(probe: Probe, axis: vec2f) -> f32 {
    return 2.0 * sqrt(way_to_outline(probe, axis) * way_to_outline(probe, -axis));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let block = thread.xy;
    if any(block >= block_count()) {
        return;
    }
    let pixel = pixel_of_block(block);
    let distance = distance_at(pixel);
    let surfel = Surfel(view_position_at(pixel_ndc(pixel), distance), facing_at(pixel).face_normal * world_from_view(), 0.0);
    var chord = 1.0;
    if !is_sky(surfel) {
        let probe = Probe(vec2f(pixel) + 0.5, distance, slope_of(surfel) * vec2f(1.0, -1.0) * pixel_size_at(1.0));
        chord = min(chord_by(probe, vec2f(1.0, 0.0)), chord_by(probe, vec2f(0.0, 1.0)));
    }
    let packed = pack_surfel(distance, surfel.normal, chord * params.thickness);
    for (var level = 0u; level <= min(countTrailingZeros(block.x | block.y), LAST_SURFEL_LEVEL); level++) {
        textureStore(surfels, surfel_texel(block, level, textureDimensions(surfels).x), packed.xyxy);
    }
}

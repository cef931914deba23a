// Makes the surfels. The screen does not show how deep an object is, so it is taken to be round:
// a point `a` and `b` from opposite outlines has 2√(ab) behind it. That is exact for a ball or a
// pole, free of any scale, and thin for thin things. A broad sheet is told by its bounding box.
#import ambient/surfel
#import gbuffer/read
#import shading/visible

@bind var surfels: texture_storage_2d<rg32uint, write>;

const GROWTH = 4.0;

// Looks right, left, down and up at once, so that no read waits for another.
struct Probe {
    pixel: vec2f,
    distance: f32,
    // Per pixel.
    leans: vec4f,
}

// By how much what is seen there lies behind the surface.
fn drop_at(probe: Probe, offset: vec2f, lean: f32) -> f32 {
    let there = clamp(probe.pixel + offset, vec2f(), camera.view.size - 1.0);
    return distance_at(vec2u(there)) - probe.distance - recession(probe.distance, lean);
}

// Whether what is seen `reach` pixels away lies farther behind the surface than beside it.
fn is_past_outline(probe: Probe, reach: vec4f) -> vec4<bool> {
    let leans = probe.leans * reach;
    let drops = vec4f(
        drop_at(probe, vec2f(reach.x, 0.0), leans.x),
        drop_at(probe, vec2f(-reach.y, 0.0), leans.y),
        drop_at(probe, vec2f(0.0, reach.z), leans.z),
        drop_at(probe, vec2f(0.0, -reach.w), leans.w),
    );
    return drops > reach * pixel_size_at(probe.distance);
}

// In pixels.
fn chord_through(probe: Probe) -> f32 {
    var ways = vec4f(camera.view.size.y);
    for (var reach = 2.0; reach < 0.4 * camera.view.size.y; reach *= GROWTH) {
        ways = select(ways, min(ways, vec4f(reach)), is_past_outline(probe, vec4f(reach)));
    }
    let nearer = ways / sqrt(GROWTH);
    ways = select(ways, nearer, is_past_outline(probe, nearer)) / sqrt(sqrt(GROWTH));
    return 2.0 * sqrt(min(ways.x * ways.y, ways.z * ways.w));
}

// How much farther from the camera the line of sight leaves the box of the instance that it meets.
fn room_behind(pixel: vec2u, distance: f32) -> f32 {
    let id = textureLoad(ids, pixel, 0).x;
    if id == MARCHED {
        return SKY_DISTANCE;
    }
    let instance = instances[visible_instance(id)];
    let local = relative_from_local(instance.pose, camera.view);
    let linear = mat3x3f(local[0], local[1], local[2]) * (1.0 / instance.scale);
    // The normals of the box's sides, each times the side's area.
    let sides = normal_matrix(linear);
    let ndc = pixel_ndc(pixel);
    let here = position_at(ndc, distance) - transform_point(local, instance.center);
    let sight = -direction_to_eye(ndc);
    let rates = sight * sides;
    let room = instance.half_size * (instance.scale * abs(determinant(linear))) - (here * sides) * sign(rates);
    return min3(room / max(abs(rates), vec3f(1e-12)) + select(vec3f(), vec3f(SKY_DISTANCE), abs(rates) < vec3f(1e-12))) * distance_of(sight);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let block = thread.xy;
    if any(block >= block_count()) {
        return;
    }
    let pixel = pixel_of_block(block);
    let distance = distance_at(pixel);
    let surfel = flat_surfel(view_position_at(pixel_ndc(pixel), distance), facing_at(pixel).face_normal * world_from_view());
    var chord = 1.0;
    var fullness = 1.0;
    if !is_sky(surfel) {
        let leans = slope_of(surfel).xxyy * vec4f(1.0, -1.0, -1.0, 1.0) * pixel_size_at(1.0);
        chord = chord_through(Probe(vec2f(pixel) + 0.5, distance, max(leans, vec4f()))) * params.thickness;
        fullness = min(room_behind(pixel, distance), 1e12) / max(chord * pixel_size_at(distance), 1e-20);
    }
    let packed = pack_surfel(distance, surfel.normal, chord, fullness);
    for (var level = 0u; level <= min(countTrailingZeros(block.x | block.y), LAST_SURFEL_LEVEL); level++) {
        textureStore(surfels, surfel_texel(block, level, textureDimensions(surfels).x), packed.xyxy);
    }
}

// The light that reaches a surface straight from directional, point and spot lights.
#import lights/grid
#import shading/brdf
#import shadows/sample

@bind var<storage> light_grid: array<u32>;

fn has_shadow_map(light: LightRecord) -> bool {
    return has(light.shadow, LIGHT_VIEW_MASK);
}

fn first_shadow_view(light: LightRecord) -> u32 {
    return (light.shadow & LIGHT_VIEW_MASK) - 1u;
}

// `side` is -1 for light that shines through from behind.
fn receiver_of(surface: Surface, side: f32) -> Receiver {
    let slack = camera.view.lod_scale * spread_at(length(surface.position));
    return Receiver(surface.position, surface.face_normal * side, 0.5 * slack);
}

fn sunlit_share(sun: LightRecord, surface: Surface, side: f32) -> f32 {
    if side != 0.0 && has_shadow_map(sun) {
        return sun_visibility(first_shadow_view(sun), receiver_of(surface, side), distance_of(surface.position));
    }
    return abs(side);
}

fn sun_light(surface: Surface, lobes: Lobes) -> vec3f {
    var sum = vec3f();
    for (var index = 0u; index < lighting.sun_count; index++) {
        let light = lights[index];
        sum += light.color * sunlit_share(light, surface, lit_side(lobes, light.back)) * reflectance(lobes, light.back);
    }
    return sum;
}

// -1 if no cascade covers the point.
fn mapped_sun_visibility(light: LightRecord, receiver: Receiver) -> f32 {
    if !has_shadow_map(light) {
        return -1.0;
    }
    let first = first_shadow_view(light);
    for (var index = first; index <= first + shadow_views[first].following; index++) {
        let view = shadow_views[index];
        let local = in_light_space(view, receiver.position);
        let depth = local.z * view.depth_scale + view.depth_offset;
        if all(abs(local.xy) * view.zoom < vec2f(0.97)) && depth > 0.0 && depth < 1.0 {
            return filter_shadow(sun_shadows, view, receiver);
        }
    }
    return -1.0;
}

// The direction to a local light, and the lux that arrive for each of its candela.
fn incidence(light: LightRecord, position: vec3f) -> vec4f {
    let offset = light_position(light) - position;
    let squared = max(dot(offset, offset), 1e-20);
    let to_light = offset * inverseSqrt(squared);
    let window = saturate(1.0 - square(squared * square(light.inverse_range)));
    let cone = saturate(dot(to_light, light.back) * light.cone_scale + light.cone_offset);
    return vec4f(to_light, window * cone * cone / squared);
}

fn local_light(light: LightRecord, surface: Surface, lobes: Lobes) -> vec3f {
    var arriving = incidence(light, surface.position);
    let side = lit_side(lobes, arriving.xyz);
    if arriving.w <= 0.0 || side == 0.0 {
        return vec3f();
    }
    if has_shadow_map(light) {
        arriving.w *= local_visibility(first_shadow_view(light), receiver_of(surface, side), -arriving.xyz);
    }
    return light.color * arriving.w * reflectance(lobes, arriving.xyz);
}

// Goes through the local lights of one cell.
struct LightWalk {
    cell: u32,
    next_summary: u32,
    // The bits that are left of the current summary word, and of the current word.
    words: u32,
    bits: u32,
    word: u32,
    // The index in `lights` that `next_light` has come to.
    light: u32,
}

fn lights_in(cell: u32) -> LightWalk {
    return LightWalk(cell, 0u, 0u, 0u, 0u, 0u);
}

fn next_light(state: ptr<function, LightWalk>) -> bool {
    var walk = *state;
    let summaries = lighting.summary_words;
    while walk.bits == 0u && (walk.words != 0u || walk.next_summary < summaries) {
        if walk.words == 0u {
            walk.words = light_grid[grid_index(walk.cell, walk.next_summary)];
            walk.next_summary++;
        } else {
            walk.word = (walk.next_summary - 1u) * 32u + firstTrailingBit(walk.words);
            walk.words &= walk.words - 1u;
            walk.bits = light_grid[grid_index(walk.cell, summaries + walk.word)];
        }
    }
    let found = walk.bits != 0u;
    walk.light = lighting.sun_count + walk.word * 32u + firstTrailingBit(walk.bits);
    walk.bits &= walk.bits - 1u;
    *state = walk;
    return found;
}

fn direct_light(pixel: vec2u, surface: Surface, lobes: Lobes) -> vec3f {
    // In this order, as lavapipe can crash if a loop's condition is the first to read `lighting`.
    var walk = lights_in(cell_at(pixel, distance_of(surface.position)));
    var sum = sun_light(surface, lobes);
    while next_light(&walk) {
        sum += local_light(lights[walk.light], surface, lobes);
    }
    return sum;
}

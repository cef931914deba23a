// Fills each froxel with its glow and its optical depth. Both are only ever sampled where the camera
// can see, so nothing behind a wall shows in front of it, however deep a slice is.
#import common/exposure
#import common/noise
#import fog/depth
#import fog/medium
#import fog/scatter
#import fog/shadows

@bind var farthest: texture_2d<u32>;
@bind var<storage> masks: array<u32>;
// Exposed direct light times a weight, and the weight: the share of `FRAMES_AT_REST` averaged.
@bind var last_light: texture_3d<f32>;
@bind var filtered_light: texture_storage_3d<rgba16float, write>;
@bind var froxels: texture_storage_3d<rgba16float, write>;

const FRAMES_AT_REST = 64.0;
const FRAMES_IN_MOTION = 10.0;

fn medium_in(column: vec2u, span: vec2f) -> MediumRecord {
    let sight = column_sight(column);
    var medium = fog_layout.medium;
    medium.density = height_fog_between(sight, span.x, span.y);
#if VOLUMES
    for (var first = 0u; first < fog_layout.volume_count; first += 32u) {
        for (var bits = masks[mask_index(column, first)]; bits != 0u; bits &= bits - 1u) {
            let volume = fog_volumes[first + firstTrailingBit(bits)];
            medium = mixed_in(medium, volume.medium, volume_between(volume, sight, span));
        }
    }
#endif
    return medium;
}

// A piece of a line of sight, from `ends.x` to `ends.y` metres along it.
struct Stretch {
    origin: vec3f,
    forward: vec3f,
    ends: vec2f,
    // Half a column's width there.
    radius: f32,
}

// The inverse square is integrated exactly, and the rest is sampled evenly by the angle at the light
// (Kulla and Fajardo 2012). So a lamp inside a froxel does not flicker.
fn local_light_along(light: LightRecord, stretch: Stretch, anisotropy: f32, random: f32) -> vec3f {
    let offset = light_position(light) - stretch.origin;
    let abreast = dot(offset, stretch.forward);
    if distance(offset, stretch.forward * clamp(abreast, stretch.ends.x, stretch.ends.y)) * light.inverse_range >= 1.0 {
        return vec3f();
    }
    let across = offset - stretch.forward * abreast;
    let gap = sqrt(dot(across, across) + square(stretch.radius));
    let ends = (stretch.ends - abreast) / gap;
    let angle = atan2(ends.y - ends.x, 1.0 + ends.x * ends.y);
    let turn = vec2f(cos(angle * random), sin(angle * random));
    let along = clamp((ends.x * turn.x + turn.y) / max(turn.x - ends.x * turn.y, 1e-9), ends.x, ends.y);
    let position = stretch.origin + stretch.forward * (abreast + along * gap);
    let arriving = incidence(light, position);
    var strength = arriving.w * square(distance(light_position(light), position));
    if strength > 0.0 && has_shadow_map(light) {
        strength *= local_light_in_air(first_shadow_view(light), position, stretch.forward, -arriving.xyz);
    }
    return light.color * (strength * angle / gap * phase(anisotropy, dot(arriving.xyz, stretch.forward)));
}

// The mean over a span of distances through a pixel.
fn direct_light_in(pixel: vec2u, span: vec2f, anisotropy: f32, random: f32) -> vec3f {
    let sight = sight_through(vec2f(pixel) + 0.5);
    let metres = length(sight.step);
    let forward = sight.step / metres;
    // lavapipe crashes if a buffer is first read in a loop's condition and then again after it.
    let tile = pixel / lighting.tile_size;
    let cells = vec2u(slice_at(mix(span.x, span.y, 0.05)), slice_at(mix(span.x, span.y, 0.95)));
    var suns = vec3f();
    for (var index = 0u; index < lighting.sun_count; index++) {
        let light = lights[index];
        var open = 1.0;
        if has_shadow_map(light) {
            let distances = mix(span.xx, span.yy, (random + vec2f(0.0, 1.0)) * 0.5);
            let first = first_shadow_view(light);
            open = 0.5 * (sun_in_air(first, sight.origin + sight.step * distances.x, forward)
                + sun_in_air(first, sight.origin + sight.step * distances.y, forward));
        }
        suns += light.color * open * phase(anisotropy, dot(light.back, forward));
    }
    var locals = vec3f();
    let radius = 0.5 * f32(fog_layout.column_width) * pixel_size_at(span.y);
    for (var cell = cells.x; cell <= cells.y; cell++) {
        let part = select(vec2f(slice_start(cell), slice_start(cell + 1u)), span, cells == vec2u(cell));
        var walk = lights_in(cell_index(vec3u(tile, cell)));
        while next_light(&walk) {
            locals += local_light_along(lights[walk.light], Stretch(sight.origin, forward, part * metres, radius), anisotropy, random);
        }
    }
    return suns + locals / max((span.y - span.x) * metres, 1e-30);
}

// Hidden froxels have no weight, so that what comes out from behind a wall starts afresh.
fn history_at(froxel: vec3u) -> vec4f {
    let sight = column_sight(froxel.xy);
    let position = vec4f(sight.origin + sight.step * fog_slice_start(f32(froxel.z) + 0.5), 1.0);
    let clip = camera.last_clip_from_relative * position;
    let slice = fog_slice_at(params.last_slices, dot(camera.last_distance_from_relative, position));
    let place = vec3f(uv_from_ndc(clip.xy / max(clip.w, 1e-20)) * params.last_scale, slice / f32(FOG_SLICES));
    if params.has_history == 0u || camera.has_history == 0u || clip.w <= 0.0 || any(abs(place - 0.5) > vec3f(0.5)) {
        return vec4f();
    }
    return textureSampleLevel(last_light, linear_sampler, place, 0.0);
}

// Some GPUs truncate when they store, which a running mean would add up.
fn rounded_to_half(value: vec4f) -> vec4f {
    return bitcast<vec4f>((bitcast<vec4u>(value) + 0x1000u) & vec4u(0xffffe000u));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) froxel: vec3u) {
    let column = froxel.xy;
    if any(column >= fog_layout.columns) {
        return;
    }
    let reach = textureLoad(farthest, column, 0);
    let slice = vec2f(fog_slice_start(f32(froxel.z)), fog_slice_start(f32(froxel.z + 1u)));
    var span = vec2f(slice.x, min(slice.y, bitcast<f32>(reach.x)));
    var medium: MediumRecord;
    if span.x < span.y {
        medium = medium_in(column, span);
    }
    if medium.density <= 0.0 {
        textureStore(filtered_light, froxel, vec4f());
        textureStore(froxels, froxel, vec4f());
        return;
    }
    // The part that is seen stands for the whole slice.
    let optical_depth = min(medium.density * (slice.y - slice.x) / (span.y - span.x), 20.0);

    let history = history_at(froxel);
    let noise_place = column + froxel.z * vec2u(17u, 29u);
    // Without a history to average over, the middle is the best guess.
    let within = select(vec2f(0.5), sample_point(noise_place, 0u), history.a > 0.0);
    var pixel = min(vec2u((vec2f(column) + within) * f32(fog_layout.column_width)), textureDimensions(depth) - 1u);
    if opaque_distance(pixel) < span.y {
        pixel = unpack_pixel(reach.y);
    }
    let sampled = direct_light_in(pixel, span, medium.anisotropy, sample_point(noise_place, 1u).x);

    let frames = min(history.a * FRAMES_AT_REST + 1.0, min(FRAMES_IN_MOTION + max(f32(camera.still_frames) - 2.0 * FRAMES_IN_MOTION, 0.0), FRAMES_AT_REST));
    let before = select(vec3f(), history.rgb * (history_gain() / max(history.a, 1e-9)), history.a > 0.0);
    let direct = min(mix(before, sampled * exposure.factor, 1.0 / frames), vec3f(MAX_RADIANCE));
    textureStore(filtered_light, froxel, rounded_to_half(vec4f(direct, 1.0) * (frames / FRAMES_AT_REST)));
    let glow = glow_of(medium, direct / exposure.factor, normalize(column_sight(column).step)) * exposure.factor;
    textureStore(froxels, froxel, vec4f(min(glow, vec3f(MAX_RADIANCE)), optical_depth));
}

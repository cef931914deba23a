// How much of a light reaches a point.
#import common/math
#import common/samplers
#import common/view

#if COMPUTE_SHADOWS
alias ShadowMaps = texture_2d_array<u32>;
#else
alias ShadowMaps = texture_depth_2d_array;
#endif

@bind var sun_shadows: ShadowMaps;
@bind var local_shadows: ShadowMaps;
@bind var<uniform> shadow_views: array<ShadowView, MAX_SHADOW_VIEWS>;

// Beyond this slope, 87 degrees from facing the light, a surface is nearly unlit anyway.
const STEEPEST = 20.0;

struct Receiver {
    position: vec3f,
    // Of the triangle, on the side that is seen.
    normal: vec3f,
    // How far the drawn surface may lie from the true one, by level of detail.
    slack: f32,
}

// The 2×2 texels around a corner, in reading order.
fn gather_depths(maps: ShadowMaps, uv: vec2f, layer: u32) -> vec4f {
#if COMPUTE_SHADOWS
    return bitcast<vec4f>(textureGather(0, maps, nearest_sampler, uv, layer)).wzxy;
#else
    return textureGather(maps, nearest_sampler, uv, layer).wzxy;
#endif
}

fn in_light_space(view: ShadowView, position: vec3f) -> vec3f {
    return vec4f(position, 1.0) * mat3x4f(view.rows[0], view.rows[1], view.rows[2]);
}

// Odd and even texels always weigh the same, so the pattern of a partial shadow does not show.
fn filter_weights(t: f32) -> vec4f {
    let s = vec2f(1.0 - t, t);
    return vec4f(s.x * s.x, 2.0 - s.yx * s.yx, s.y * s.y) / 4.0;
}

// A smooth filter over 4×4 texels. Each texel is compared with the receiver's own plane there, so
// a flat surface never shadows itself at any angle, and the bias can stay at about one texel.
fn filter_shadow(maps: ShadowMaps, view: ShadowView, receiver: Receiver) -> f32 {
    let size = f32(textureDimensions(maps).x);
    let normal = linear_part(view.rows) * receiver.normal;
    var local = in_light_space(view, receiver.position);
    let perspective = view.depth_offset == 0.0;
    let texel = 2.0 * select(1.0, -local.z, perspective) / (view.zoom * size);
    let to_light = select(vec3f(0.0, 0.0, 1.0), -normalize(local), perspective);
    local += normal * (0.75 * texel + receiver.slack) + to_light * 0.75 * texel;

    let spread = select(1.0, max(-local.z, 1e-20), perspective);
    // Water can lie past a cascade's far plane, where an empty texel must not count as a caster.
    let depth = select(max(local.z * view.depth_scale + view.depth_offset, 0.0), view.depth_scale / spread, perspective);
    let facing = max(dot(normal, to_light), 1.0 / STEEPEST) / to_light.z;
    // The change in the plane's depth from one texel to the next.
    let slope = normal.xy * vec2f(-1.0, 1.0) / facing * texel * select(view.depth_scale, depth / spread, perspective);

    let at = uv_from_ndc(local.xy * view.zoom / spread) * size - 0.5;
    let base = floor(at);
    let across = filter_weights(at.x - base.x);
    let down = filter_weights(at.y - base.y);
    var lit = 0.0;
    for (var quad = 0u; quad < 4u; quad++) {
        let second = vec2(has(quad, 1u), has(quad, 2u));
        let first_texel = base + select(vec2f(-1.0), vec2f(1.0), second);
        let casters = gather_depths(maps, (first_texel + 1.0) / size, view.layer);
        let rise = dot(first_texel - at, slope) + vec4f(0.0, slope, slope.x + slope.y);
        // Where the plane falls away it may run under a neighbour, which must not shadow it.
        let open = vec4f(casters <= depth + max(rise, vec4f()));
        lit += dot(open, select(across.xyxy, across.zwzw, second.x) * select(down.xxyy, down.zzww, second.y));
    }
    return lit;
}

// `distance` is from the camera, and chooses the cascade. Each fades into the next, and the last
// into full light.
fn sun_visibility(first_view: u32, receiver: Receiver, distance: f32) -> f32 {
    var shadow = 0.0;
    var share = 1.0;
    for (var index = first_view; share > 0.0; index++) {
        let view = shadow_views[index];
        let weight = share * saturate((view.ends_at - distance) / view.fade);
        if weight > 0.0 {
            shadow += weight * (1.0 - filter_shadow(sun_shadows, view, receiver));
        }
        share = select(0.0, share - weight, view.following > 0u);
    }
    return 1.0 - shadow;
}

fn local_view(first_view: u32, from_light: vec3f) -> ShadowView {
    var face = 0u;
    if shadow_views[first_view].following > 0u {
        let size = abs(from_light);
        let axis = select(select(2u, 1u, size.y >= size.z), 0u, size.x >= max(size.y, size.z));
        face = 2u * axis + u32(from_light[axis] < 0.0);
    }
    return shadow_views[first_view + face];
}

fn local_visibility(first_view: u32, receiver: Receiver, from_light: vec3f) -> f32 {
    let view = local_view(first_view, from_light);
    return mix(1.0, filter_shadow(local_shadows, view, receiver), view.fade);
}

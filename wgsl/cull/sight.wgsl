// Whether a box can be seen, and in how much detail. Every test errs towards drawing.
#import common/math
#import common/view
#import cull/lists
#if OCCLUSION
#import hiz/levels

@bind var<storage> pyramid: array<f32>;
// For each instance, and then for each cluster of each job, whether the first phase put it off.
@bind var<storage, read_write> deferred: array<atomic<u32>>;
#endif

struct Sighting {
    in_frustum: bool,
    // False if it reaches the near plane, where the rest has no meaning.
    bounded: bool,
    // The pixels whose centres it may cover; none if `first` exceeds `last`.
    first: vec2i,
    last: vec2i,
    width: f32,
    nearest_depth: f32,
}

fn side_distances(v: vec4f) -> vec4f {
    return v.wwww + vec4f(v.xy, -v.xy);
}

fn sight(view: RasterView, pose: Pose, center: vec3f, half_size: vec3f) -> Sighting {
    let local = relative_from_local(pose, view);
    let middle = transform_point(local, center);
    let axes = mat3x3f(local[0] * half_size.x, local[1] * half_size.y, local[2] * half_size.z);
    let c = clip_position(view, middle);
    let x = view.clip_from_relative * vec4f(axes[0], 0.0);
    let y = view.clip_from_relative * vec4f(axes[1], 0.0);
    let z = view.clip_from_relative * vec4f(axes[2], 0.0);

    // A box is outside a plane if its centre is farther out than its three axes reach.
    let sides = side_distances(c) + abs(side_distances(x)) + abs(side_distances(y)) + abs(side_distances(z));
    let near_reach = abs(x.w - x.z) + abs(y.w - y.z) + abs(z.w - z.z);
    let far = c.z + abs(x.z) + abs(y.z) + abs(z.z);
    let gap = max(abs(middle) - abs(axes[0]) - abs(axes[1]) - abs(axes[2]), vec3f());
    var seen = Sighting();
    seen.in_frustum = all(sides >= vec4f()) && c.w - c.z + near_reach >= 0.0 && far >= 0.0 && length(gap) <= view.reach;
    seen.bounded = c.w - c.z > near_reach;
    seen.width = 1e30;
    if !seen.in_frustum || !seen.bounded {
        return seen;
    }

    var low = vec2f(1e30);
    var high = vec3f(-1e30);
    for (var i = 0u; i < 8u; i++) {
        let corner = c + select(x, -x, has(i, 1u)) + select(y, -y, has(i, 2u)) + select(z, -z, has(i, 4u));
        let ndc = corner.xyz / corner.w;
        low = min(low, ndc.xy);
        high = max(high, ndc);
    }
    let top_left = uv_from_ndc(vec2f(low.x, high.y)) * view.size;
    let bottom_right = uv_from_ndc(vec2f(high.x, low.y)) * view.size;
    // The margin covers the snapping of vertices to the rasteriser's grid.
    seen.first = vec2i(clamp(ceil(top_left - 0.52), vec2f(view.window.xy), view.size));
    seen.last = vec2i(clamp(floor(bottom_right - 0.48), vec2f(-1.0), vec2f(view.window.zw)));
    seen.width = max(bottom_right.x - top_left.x, bottom_right.y - top_left.y);
    seen.nearest_depth = high.z;
    return seen;
}

fn is_in_view(seen: Sighting) -> bool {
    return seen.in_frustum && all(seen.first <= seen.last);
}

#if OCCLUSION
// The first phase asks the last frame's pyramid, through that frame's view. It may well be wrong,
// as the second phase asks again, of this frame's.
fn is_occluded(pose: Pose, center: vec3f, half_size: vec3f) -> bool {
    if params.phase == 0u && params.has_history == 0u {
        return false;
    }
    let view = views[1u - params.phase];
    let seen = sight(view, pose, center, half_size);
    if !seen.in_frustum || !seen.bounded {
        return false;
    }
    // The finest level at which at most four texels in each direction cover the box.
    let last_pixel = vec2u(view.size) - 1u;
    let corners = min(vec4u(vec4i(min(seen.first, seen.last + 1), max(seen.first, seen.last))), last_pixel.xyxy);
    let span = max(corners.z - corners.x, corners.w - corners.y);
    let level = firstLeadingBit(max(span / 3u, 1u));
    let texels = corners >> vec4u(level + 1u);
    let place = pyramid_level(vec2u(view.size), level);
    var farthest = 1.0;
    for (var y = texels.y; y <= texels.w; y++) {
        for (var x = texels.x; x <= texels.z; x++) {
            farthest = min(farthest, pyramid[pyramid_index(place, vec2u(x, y))]);
        }
    }
    return seen.nearest_depth * 1.00001 < farthest;
}
#endif

// The most by which a mesh may differ from its full detail at this distance, in the mesh's units.
fn allowed_error(view: RasterView, instance: Instance, distance: f32) -> f32 {
    return view.lod_scale * select(max(distance, 0.0), 1.0, view.orthographic != 0u) / instance.scale;
}

// A shadow shows only the error in shape, unless a texture cuts holes in it.
fn visible_error(error: vec2f, instance: Instance) -> f32 {
    return select(error.x, error.y, has(params.required_flags, INSTANCE_CASTS_SHADOWS) && !has(instance.flags, INSTANCE_MASKED));
}

// The distances to the near and the far side of a sphere of the mesh. A pose moves clusters away
// from their spheres, so all those of a posed mesh share the distance of its box.
fn lod_distances(view: RasterView, instance: Instance, sphere: vec4f) -> vec2f {
    let local = relative_from_local(instance.pose, view);
    if has(instance.flags, INSTANCE_POSED) {
        let reach = abs(local[0]) * instance.half_size.x + abs(local[1]) * instance.half_size.y + abs(local[2]) * instance.half_size.z;
        return vec2f(length(max(abs(transform_point(local, instance.center)) - reach, vec3f())));
    }
    return length(transform_point(local, sphere.xyz)) + vec2f(-sphere.w, sphere.w) * instance.scale;
}

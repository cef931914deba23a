// A workgroup for each local light, or each decal, marks the cells that its bounding sphere touches.
#import common/exposure
#import common/math
#import lights/grid

@bind var<storage, read_write> light_grid: array<atomic<u32>>;

#if DECALS
#import scene/boxes

@bind var<storage> decals: array<DecalRecord>;

fn bounding_sphere(index: u32) -> vec4f {
    return vec4f(box_center(decals[index].frame), decals[index].frame.radius);
}
#else
fn bounding_sphere(index: u32) -> vec4f {
    let light = lights[lighting.sun_count + index];
    let reach = light_reach(light, exposure.factor);
    if light.cone_scale == 0.0 {
        return vec4f(light_position(light), reach);
    }
    // A narrow cone's sphere passes through its tip; a wide one's is centred on its rim.
    let cosine = -light.cone_offset / light.cone_scale;
    let narrow = 0.5 / max(cosine, 0.5);
    let sphere = select(vec2f(cosine, sqrt(1.0 - cosine * cosine)), vec2f(narrow), cosine > 0.7072) * reach;
    return vec4f(light_position(light) - light.back * sphere.x, sphere.y);
}
#endif

// The cells that a sphere may touch.
struct Span {
    // In the space that cells are boxes in.
    center: vec3f,
    radius: f32,
    first: vec3u,
    last: vec3u,
    is_empty: bool,
}

#if AROUND_CAMERA
fn span_of(sphere: vec4f) -> Span {
    return Span(sphere.xyz, sphere.w, world_cell(sphere.xyz - sphere.w), world_cell(sphere.xyz + sphere.w), false);
}

// The outermost cells have no end, so those at the ends of a span reach as far as the sphere does.
fn nearest_in_cell(cell: vec3u, span: Span) -> vec3f {
    let low = select(world_cell_start(cell), span.center - span.radius, cell == span.first);
    return clamp(span.center, low, select(world_cell_start(cell + 1u), span.center + span.radius, cell == span.last));
}
#else
fn tile_at(ndc: vec2f) -> vec2u {
    return min(vec2u(saturate(uv_from_ndc(ndc)) * camera.view.size / f32(lighting.tile_size)), lighting.tiles - 1u);
}

fn tile_corner(tile: vec2u) -> vec2f {
    return ndc_from_uv(vec2f(tile * lighting.tile_size) / camera.view.size);
}

fn distances_of(center: vec3f, radius: f32) -> vec2f {
    return vec2f(max(-center.z - radius, camera.near), -center.z + radius);
}

fn span_of(sphere: vec4f) -> Span {
    let center = sphere.xyz * world_from_view();
    let distances = distances_of(center, sphere.w);
    // The box around the sphere looks widest at its near or its far face.
    let box = vec4f(center.xy - sphere.w, center.xy + sphere.w) / camera.half_extent.xyxy;
    let near = box / spread_at(distances.x);
    let far = box / spread_at(distances.y);
    let low = min(near.xy, far.xy) + camera.jitter;
    let high = max(near.zw, far.zw) + camera.jitter;
    let first = vec3u(tile_at(vec2f(low.x, high.y)), slice_at(distances.x));
    let last = vec3u(tile_at(vec2f(high.x, low.y)), slice_at(distances.y));
    return Span(center, sphere.w, first, last, distances.y < distances.x || any(low > vec2f(1.0)) || any(high < vec2f(-1.0)));
}

fn nearest_in_cell(cell: vec3u, span: Span) -> vec3f {
    let distances = distances_of(span.center, span.radius);
    let start = select(slice_start(cell.z), distances.x, cell.z == span.first.z);
    let end = select(slice_start(cell.z + 1u), distances.y, cell.z == span.last.z);
    let top_left = tile_corner(cell.xy);
    let bottom_right = tile_corner(cell.xy + 1u);
    let a = view_position_at(top_left, start);
    let b = view_position_at(top_left, end);
    let c = view_position_at(bottom_right, start);
    let d = view_position_at(bottom_right, end);
    return clamp(span.center, min(min(a, b), min(c, d)), max(max(a, b), max(c, d)));
}
#endif

@compute @workgroup_size(THREADS_PER_LIGHT)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = list_index(thread) / THREADS_PER_LIGHT;
    if index >= lighting.local_count {
        return;
    }
    let span = span_of(bounding_sphere(index));
    let size = select(span.last - span.first + 1u, vec3u(), span.is_empty);
    for (var i = thread.x % THREADS_PER_LIGHT; i < size.x * size.y * size.z; i += THREADS_PER_LIGHT) {
        let cell = span.first + vec3u(i % size.x, i / size.x % size.y, i / (size.x * size.y));
        if distance(span.center, nearest_in_cell(cell, span)) <= span.radius {
            let word = index / 32u;
            atomicOr(&light_grid[grid_index(cell_index(cell), word / 32u)], 1u << (word % 32u));
            atomicOr(&light_grid[grid_index(cell_index(cell), lighting.summary_words + word)], 1u << (index % 32u));
        }
    }
}

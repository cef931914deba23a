// A workgroup for each local light marks the cells that its bounding sphere touches.
#import common/exposure
#import common/math
#import lights/grid

@bind var<storage, read_write> light_grid: array<atomic<u32>>;

const THREADS = 64u;

fn bounding_sphere(light: LightRecord) -> vec4f {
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

fn tile_at(ndc: vec2f) -> vec2u {
    return min(vec2u(saturate(uv_from_ndc(ndc)) * camera.view.size / f32(lighting.tile_size)), lighting.tiles - 1u);
}

fn tile_corner(tile: vec2u) -> vec2f {
    return ndc_from_uv(vec2f(tile * lighting.tile_size) / camera.view.size);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = list_index(thread) / THREADS;
    if index >= lighting.local_count {
        return;
    }
    let sphere = bounding_sphere(lights[lighting.sun_count + index]);
    let center = sphere.xyz * world_from_view();
    let radius = sphere.w;
    let distances = vec2f(max(-center.z - radius, camera.near), -center.z + radius);
    // The box around the sphere looks widest at its near or its far face.
    let box = vec4f(center.xy - radius, center.xy + radius) / camera.half_extent.xyxy;
    let near = box / spread_at(distances.x);
    let far = box / spread_at(distances.y);
    let low = min(near.xy, far.xy) + camera.jitter;
    let high = max(near.zw, far.zw) + camera.jitter;
    if distances.y < distances.x || any(low > vec2f(1.0)) || any(high < vec2f(-1.0)) {
        return;
    }

    let first = vec3u(tile_at(vec2f(low.x, high.y)), slice_at(distances.x));
    let last = vec3u(tile_at(vec2f(high.x, low.y)), slice_at(distances.y));
    let size = last - first + 1u;
    for (var i = thread.x % THREADS; i < size.x * size.y * size.z; i += THREADS) {
        let cell = first + vec3u(i % size.x, i / size.x % size.y, i / (size.x * size.y));
        let start = select(slice_start(cell.z), distances.x, cell.z == first.z);
        let end = select(slice_start(cell.z + 1u), distances.y, cell.z == last.z);
        let top_left = tile_corner(cell.xy);
        let bottom_right = tile_corner(cell.xy + 1u);
        let a = view_position_at(top_left, start);
        let b = view_position_at(top_left, end);
        let c = view_position_at(bottom_right, start);
        let d = view_position_at(bottom_right, end);
        if distance(center, clamp(center, min(min(a, b), min(c, d)), max(max(a, b), max(c, d)))) <= radius {
            let word = index / 32u;
            atomicOr(&light_grid[grid_index(cell_index(cell), word / 32u)], 1u << (word % 32u));
            atomicOr(&light_grid[grid_index(cell_index(cell), lighting.summary_words + word)], 1u << (index % 32u));
        }
    }
}

// Which pixels a triangle covers, exactly: vertices snap to 1/256 pixel, edges are integer
// functions, and a pixel centre on an edge belongs to the triangle right of it or below it.
//
// Nothing is clipped. A vertex that cannot be snapped, being nearer than the near plane or far off
// the screen, stays homogeneous, and its edges are rounded to integers as lines. Two triangles that
// share an edge compute it from the same two corners, so there is never a crack between them.
#import common/barycentrics

const SUBPIXELS = 256;
// Snapped coordinates stay below this, so that edge functions fit 32 bits across a tile.
const GUARD_BAND = 4194304.0;
#if SEE_THROUGH
// Adding to a list waits for its atomics, so each thread gets fewer pixels.
const TILE = 32;
const SMALL = 5.0;
#else
// Large triangles are cut into tiles of this many pixels a side.
const TILE = 64;
// One thread draws a triangle up to this many pixels across.
const SMALL = 12.0;
#endif

// Corners are homogeneous (x, y, depth, w) in subpixels, with w exactly 1 if snapped.
fn corner_from_clip(clip: vec4f, size: vec2f) -> vec4f {
    let half_size = size * (f32(SUBPIXELS) * 0.5);
    let scale = half_size * vec2f(1.0, -1.0);
    let ndc = clip.xyz / clip.w;
    let snapped = round(fma(ndc.xy, scale, half_size));
    if clip.z <= clip.w && all(abs(snapped) < vec2f(GUARD_BAND)) {
        return vec4f(snapped, ndc.z, 1.0);
    }
    return vec4f(fma(clip.xy, scale, half_size * clip.w), clip.zw) * select(1.0, 0.5, clip.w == 1.0);
}

fn are_snapped(corners: mat3x4f) -> bool {
    return corners[0].w == 1.0 && corners[1].w == 1.0 && corners[2].w == 1.0;
}

fn flat_corners(corners: mat3x4f) -> mat3x3f {
    return mat3x3f(corners[0].xyw, corners[1].xyw, corners[2].xyw);
}

// 1 if clockwise on the screen, which is a back face; -1 for a front face; 0 if it has no area.
fn winding(corners: mat3x4f) -> i32 {
    if are_snapped(corners) {
        let u = vec2i(corners[1].xy - corners[0].xy);
        let v = vec2i(corners[2].xy - corners[0].xy);
        let area = i64(u.x) * i64(v.y) - i64(u.y) * i64(v.x);
        return i32(area > 0li) - i32(area < 0li);
    }
    return i32(sign(determinant(flat_corners(corners))));
}

// The lowest x and y and the highest x and y of the part beyond the near plane, in subpixels.
fn screen_extent(corners: mat3x4f) -> vec4f {
    if are_snapped(corners) {
        return vec4f(min(corners[0].xy, min(corners[1].xy, corners[2].xy)), max(corners[0].xy, max(corners[1].xy, corners[2].xy)));
    }
    let extent = merge(edge_extent(corners[0], corners[1]), merge(edge_extent(corners[1], corners[2]), edge_extent(corners[2], corners[0])));
    return extent + vec4f(-1.0, -1.0, 1.0, 1.0) * f32(SUBPIXELS);
}

fn merge(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(min(a.xy, b.xy), max(a.zw, b.zw));
}

fn edge_extent(a: vec4f, b: vec4f) -> vec4f {
    let beyond = vec2f(a.w - a.z, b.w - b.z);
    var extent = select(vec4f(1e30, 1e30, -1e30, -1e30), a.xyxy / a.w, beyond.x >= 0.0);
    if (beyond.x >= 0.0) != (beyond.y >= 0.0) {
        // On the near plane w equals z, and z is the one that does not cancel.
        let crossing = mix(a, b, beyond.x / (beyond.x - beyond.y));
        extent = merge(extent, crossing.xyxy / crossing.z);
    }
    return extent;
}

fn is_small(corners: mat3x4f, extent: vec4f) -> bool {
    return are_snapped(corners) && all(extent.zw - extent.xy <= vec2f(SMALL * f32(SUBPIXELS)));
}

// The first and the last pixel whose centre is inside `extent` and in the view's window.
fn pixels_in(extent: vec4f, view: RasterView) -> vec4i {
    let pixels = extent / f32(SUBPIXELS) - 0.5;
    return vec4i(vec4f(clamp(ceil(pixels.xy), vec2f(view.window.xy), view.size), clamp(floor(pixels.zw), vec2f(-1.0), vec2f(view.window.zw))));
}

fn pixel_center(pixel: vec2i) -> vec2i {
    return pixel * SUBPIXELS + SUBPIXELS / 2;
}

// The line from `a` to `b`, as its normal and a point on it.
fn line_through(a: vec4f, b: vec4f) -> vec4i {
    if a.w == 1.0 && b.w == 1.0 {
        return vec4i(vec4f(a.y - b.y, b.x - a.x, a.xy));
    }
    // Either triangle gets here with the ends in the same order, and a snapped end first.
    let ordered = a.x < b.x || (a.x == b.x && (a.y < b.y || (a.y == b.y && a.w < b.w)));
    let forwards = a.w == 1.0 || (b.w != 1.0 && ordered);
    let p = select(b, a, forwards).xyw;
    let q = select(a, b, forwards).xyw;
    let line = fma(p.yzx, q.zxy, -p.zxy * q.yzx);
    let size = max(abs(line.x), abs(line.y));
    let normal = select(vec2f(1.0, 0.0), line.xy / size, size > 0.0);
    let from_origin = clamp(-line.z / max(size * dot(normal, normal), 1e-30), -5e8, 5e8);
    let through = select(normal * from_origin, p.xy, p.z == 1.0);
    return vec4i(vec4f(round(normal * select(-GUARD_BAND, GUARD_BAND, forwards)), round(through)));
}

// An edge function's steps across and down, and its value at `origin`. It is negative outside.
fn edge_function(line: vec4i, turn: i32, origin: vec2i) -> vec3i {
    let normal = line.xy * turn;
    let offset = pixel_center(origin) - line.zw;
    let owns_edge = normal.x > 0 || (normal.x == 0 && normal.y > 0);
    // Pixel centres are whole pixels apart, so the subpixel bits can go without changing a sign.
    let value = (i64(normal.x) * i64(offset.x) + i64(normal.y) * i64(offset.y) - i64(!owns_edge)) >> 8u;
    return vec3i(normal, i32(clamp(value, -0x3fffffffli, 0x3fffffffli)));
}

// Valid for a tile whose first pixel is `origin`.
struct Coverage {
    origin: vec2i,
    edges: vec3i,
    edges_dx: vec3i,
    edges_dy: vec3i,
    // At the origin, and its steps across and down.
    depth: vec3f,
    // Slivers have wild slopes, and must not reach out of their corners' range.
    depth_range: vec2f,
}

fn cover(corners: mat3x4f, turn: i32, origin: vec2i) -> Coverage {
    let a = edge_function(line_through(corners[1], corners[2]), turn, origin);
    let b = edge_function(line_through(corners[2], corners[0]), turn, origin);
    let c = edge_function(line_through(corners[0], corners[1]), turn, origin);
    let z = vec3f(corners[0].z, corners[1].z, corners[2].z);
    var depth: vec3f;
    var range = vec2f(-1.0, 2.0);
    if are_snapped(corners) {
        let u = corners[1].xyz - corners[0].xyz;
        let v = corners[2].xyz - corners[0].xyz;
        let normal = cross(u, v);
        let slope = -normal.xy / (f32(turn) * max(abs(normal.z), 1.0));
        depth = vec3f(z.x + dot(slope, vec2f(pixel_center(origin)) - corners[0].xy), slope * f32(SUBPIXELS));
        range = vec2f(min3(z), max3(z));
    } else {
        let areas = areas_at(flat_corners(corners), vec2f(pixel_center(origin)));
        let volume = dot(areas.at, vec3f(corners[0].w, corners[1].w, corners[2].w));
        depth = z * mat3x3f(areas.at, areas.dx * f32(SUBPIXELS), areas.dy * f32(SUBPIXELS)) / volume;
    }
    return Coverage(origin, vec3i(a.z, b.z, c.z), vec3i(a.x, b.x, c.x), vec3i(a.y, b.y, c.y), depth, range);
}

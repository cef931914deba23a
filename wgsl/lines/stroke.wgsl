// Some threads for each segment walk its pixels, twice. The first time they find the nearest line
// that covers a pixel fully. The second time that one leaves its colour, and so does the strongest
// of those that cover it partly from in front. That needs no order, and only 32-bit atomics.
#import composite/tone_map
#import lines/hiding

@bind var<storage> line_sets: array<LineSet>;
@bind var<storage> segments: array<SegmentRecord>;
@bind var<storage, read_write> fronts: array<atomic<u32>>;
// Both hold sRGB bytes, under a byte of opacity.
@bind var<storage, read_write> cores: array<atomic<u32>>;
@bind var<storage, read_write> fringes: array<atomic<u32>>;

// What is left of a segment on the screen.
struct Stroke {
    // In pixels.
    start: vec2f,
    end: vec2f,
    depths: vec2f,
    inverse_w: vec2f,
    // The shares of the whole segment at which it starts and ends.
    part: vec2f,
    colors: vec2u,
    width: f32,
    on_top: bool,
    precedence: u32,
}

fn set_of(segment: u32) -> u32 {
    var range = vec2u(0u, params.set_count);
    while range.y - range.x > 1u {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2u(range.x, middle), vec2u(middle, range.y), line_sets[middle].after <= segment);
    }
    return range.x;
}

// Narrows `part` to where a value that is linear along the segment is not negative.
fn clipped(part: vec2f, ends: vec2f) -> vec2f {
    let zero = saturate(abs(ends.x) / max(abs(ends.x) + abs(ends.y), 1e-30));
    let kept = select(vec2f(0.0, 1.0), vec2f(zero), ends < vec2f());
    return select(vec2f(max(part.x, kept.x), min(part.y, kept.y)), vec2f(1.0, 0.0), all(ends < vec2f()));
}

// From the middle of a line to where its coverage ends.
fn reach_of(width: f32) -> f32 {
    return 0.5 * max(width, 1.0) + 0.5;
}

fn stroke_of(index: u32) -> Stroke {
    let number = set_of(index);
    let lines = line_sets[number];
    let segment = segments[lines.first_segment + index - lines.after];
    let local = relative_from_local(lines.pose, camera.view);
    let start = transform_point(local, segment.start);
    let end = transform_point(local, segment.end);
    let a = camera.steady_clip_from_relative * vec4f(start, 1.0);
    let b = camera.steady_clip_from_relative * vec4f(end, 1.0);

    let distances = vec2f(distance_of(start), distance_of(end));
    var part = clipped(clipped(vec2f(0.0, 1.0), distances - params.near), params.far - distances);
    let size = vec2f(params.size);
    let limits = 1.0 + 2.0 * reach_of(lines.width) / size;
    for (var axis = 0; axis < 2; axis++) {
        let limit = limits[axis] * vec2f(a.w, b.w);
        part = clipped(clipped(part, limit - vec2f(a[axis], b[axis])), limit + vec2f(a[axis], b[axis]));
    }
    let first = mix(a, b, part.x);
    let last = mix(a, b, part.y);
    // Rounding can put a cut end behind the near plane, or far off the screen.
    let inverse_w = 1.0 / max(vec2f(first.w, last.w), vec2f(select(params.near, 1.0, is_orthographic())));
    let ends = clamp(vec4f(first.xy, last.xy) * inverse_w.xxyy, -limits.xyxy, limits.xyxy);
    let precedence = number * min(256u, 16384u / params.set_count);
    let colors = vec2u(segment.start_color, segment.end_color);
    return Stroke(
        uv_from_ndc(ends.xy) * size, uv_from_ndc(ends.zw) * size, vec2f(first.z, last.z) * inverse_w, inverse_w,
        part, colors, lines.width, lines.on_top != 0u, precedence,
    );
}

// `along` is measured on the screen.
fn color_at(stroke: Stroke, along: f32) -> vec4f {
    let start = unpack4x8unorm(stroke.colors.x);
    var color = start;
    if stroke.colors.x != stroke.colors.y {
        let end = unpack4x8unorm(stroke.colors.y);
        let share = mix(stroke.part.x, stroke.part.y, along * stroke.inverse_w.y / mix(stroke.inverse_w.x, stroke.inverse_w.y, along));
        color = vec4f(srgb_from_linear(mix(linear_from_srgb(start.rgb), linear_from_srgb(end.rgb), share)), mix(start.a, end.a, share));
    }
    return color;
}

// Greater for what is in front. An orthographic depth can be negative.
fn rank_of(stroke: Stroke, line_depth: f32) -> u32 {
    let bits = bitcast<u32>(line_depth);
    let ordered = select(bits | 0x80000000u, ~bits, line_depth < 0.0);
    return (u32(stroke.on_top) << 31u) | ((ordered >> 1u) + stroke.precedence);
}

fn plot(stroke: Stroke, pixel: vec2u) {
    let center = vec2f(pixel) + 0.5;
    let axis = stroke.end - stroke.start;
    let along = saturate(dot(center - stroke.start, axis) / max(dot(axis, axis), 1e-12));
    let nearest = stroke.start + axis * along;
    let coverage = saturate(reach_of(stroke.width) - distance(center, nearest)) * min(stroke.width, 1.0);
    let paint = pack4x8unorm(color_at(stroke, along) * vec4f(1.0, 1.0, 1.0, coverage));
    let is_core = paint >= 0xff000000u;
    let line_depth = mix(stroke.depths.x, stroke.depths.y, along);
    let size = vec2f(params.size);
    let matters = select(paint >= 0x01000000u, is_core, params.finds_fronts != 0u);
    if matters && (stroke.on_top || !is_hidden(center / size, nearest / size, line_depth)) {
        let index = pixel.y * params.size.x + pixel.x;
        let rank = rank_of(stroke, line_depth);
        if params.finds_fronts != 0u {
            atomicMax(&fronts[index], rank);
        } else if rank >= atomicLoad(&fronts[index]) {
            if is_core {
                atomicMax(&cores[index], paint);
            } else {
                atomicMax(&fringes[index], paint);
            }
        }
    }
}

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = list_index(thread) / params.lanes;
    let stroke = stroke_of(min(index, params.segment_count - 1u));
    // X runs along the longer side of the stroke's box.
    let steep = abs(stroke.end.y - stroke.start.y) > abs(stroke.end.x - stroke.start.x);
    let start = select(stroke.start, stroke.start.yx, steep);
    let axis = select(stroke.end, stroke.end.yx, steep) - start;
    let slope = axis.y * sign_not_zero(axis.x) / max(abs(axis.x), 1e-12);
    let reach = reach_of(stroke.width);
    let thickness = reach * sqrt(1.0 + slope * slope);
    let first = floor(start.x + min(axis.x, 0.0) - reach + 0.5);
    let box = vec2u(ceil(vec2f(abs(axis.x) + 2.0 * reach, 2.0 * thickness)));
    let count = select(0u, box.x * box.y, index < params.segment_count && stroke.part.x <= stroke.part.y);
    for (var i = list_index(thread) % params.lanes; i < count; i += params.lanes) {
        let x = first + f32(i / box.y);
        let place = vec2f(x, floor(start.y + (x + 0.5 - start.x) * slope - thickness + 0.5) + f32(i % box.y));
        let pixel = vec2u(vec2i(select(place, place.yx, steep)));
        if all(pixel < params.size) {
            plot(stroke, pixel);
        }
    }
}

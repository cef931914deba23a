// The nearest surface around an output pixel. The pixel's history follows it, so that an object's
// anti-aliased edge moves along with the object.
#import common/samplers
#import temporal/samples

@bind var depth: texture_2d<f32>;
@bind var motion: texture_2d<f32>;
@bind var last_fronts: texture_2d<u32>;

// How far from a sample its surface still takes a pixel along, in rendered pixels.
const EDGE_REACH = 1.1;

struct Front {
    distance: f32,
    // How much farther the farthest sample is.
    span: f32,
    // As `gbuffer/reproject` describes it.
    motion: vec3f,
    // By how many pixels following it drags a pattern behind it out of place, up to 2.
    drag: f32,
}

fn depth_around(at: vec2f, step: vec2i) -> f32 {
    return textureLoad(depth, rendered_pixel(at, step), 0).x;
}

// Across an edge, the background at `step` slides beneath the front. If it is plain that does no
// harm, but a pattern would be dragged along.
fn drag_of(at: vec2f, step: vec2i, front_motion: vec2f) -> f32 {
    let slide = length((textureLoad(motion, rendered_pixel(at, step), 0).xy - front_motion) * camera.view.size);
    let near = tone_of(color_around(at, step).rgb);
    let far = tone_of(color_around(at, 2 * step).rgb);
    return min(slide, 2.0) * saturate(4.0 * distance(near, far) / (near.x + far.x + 1e-4));
}

fn front_at(at: vec2f) -> Front {
    let middle = depth_around(at, vec2i());
    // A step from the middle sample in XY, and a depth in Z.
    var nearest = vec3f(0.0, 0.0, middle);
    var farthest = nearest;
    // On a plane, depth is linear across the picture and this is 0.
    var bend = 0.0;
    for (var i = 0; i < 4; i++) {
        let line = select(vec2i(i - 1, 1), vec2i(1, 0), i == 3);
        var sum = 0.0;
        for (var side = -1; side <= 1; side += 2) {
            let sample = vec3f(vec2f(line * side), depth_around(at, line * side));
            let offset = sample.xy + 0.5 - fract(at);
            nearest = select(nearest, sample, sample.z > nearest.z && dot(offset, offset) < square(EDGE_REACH));
            farthest = select(farthest, sample, sample.z < farthest.z);
            sum += sample.z;
        }
        bend = max(bend, abs(sum - 2.0 * middle));
    }
    // Away from edges the motion is that of the very place. A neighbour's is slightly off wherever
    // the picture turns, shears or grows, and the history would drift by that in every frame.
    let range = nearest.z - farthest.z;
    let pixel_in_depth = pixel_size_at(1.0) * select(middle, 1.0 / (camera.far - camera.near), is_orthographic());
    let has_edge = bend > 0.5 * range + pixel_in_depth;
    let front_sample = floor(at) + 0.5 + nearest.xy * f32(nearest.z - middle > 0.25 * range);

    var front: Front;
    front.motion = textureSampleLevel(motion, linear_sampler, select(at, front_sample, has_edge) / camera.view.size, 0.0).xyz;
    front.distance = distance_from_depth(nearest.z);
    front.span = distance_from_depth(farthest.z) - front.distance;
    if has_edge {
        front.drag = drag_of(at, vec2i(farthest.xy), front.motion.xy);
    }
    return front;
}

fn pack_front(front: Front) -> vec4u {
    return vec4u(bitcast<u32>(front.distance), pack2x16float(front.motion.xy), 0u, 0u);
}

// 0 if something nearer covered `last_uv` in the last frame and has moved off it. A wire that the
// samples merely miss in this frame has not moved, and stays.
fn share_in_view(front: Front, last_uv: vec2f) -> f32 {
    let size = textureDimensions(last_fronts);
    let packed = textureLoad(last_fronts, min(vec2u(last_uv * vec2f(size)), size - 1u), 0).xy;
    // Jitter moves the samples along a slanted surface, and motion is only a half float.
    let slack = 0.5 * front.span + 2.0 * pixel_size_at(front.distance) + 0.01 * abs(front.distance * front.motion.z);
    let covered = bitcast<f32>(packed.x) < front.distance * exp2(front.motion.z) - min(slack, 0.5 * abs(front.distance));
    let parting = length((unpack2x16float(packed.y) - front.motion.xy) * vec2f(size));
    return 1.0 - f32(covered) * smoothstep(0.1, 0.5, parting);
}

// Lays one see-through surface of each pixel over the opaque depth and motion: with `SURFACES` the
// one whose reflection is traced, and else the one that anti-aliasing should follow.
#import gbuffer/motion
#import transparent/front
#import transparent/layer

@bind var fronts: texture_2d<u32>;
@bind var opaque_depth: texture_2d<f32>;
@bind var opaque_motion: texture_2d<f32>;
@bind var depth: texture_storage_2d<r32float, write>;
@bind var motion: texture_storage_2d<rgba16float, write>;
#if SURFACES
@bind var opaque_distances: texture_2d<f32>;
@bind var opaque_facings: texture_2d<u32>;
@bind var distances: texture_storage_2d<r32float, write>;
@bind var facings: texture_storage_2d<rg32uint, write>;
#else
@bind var reactive: texture_storage_2d<r32float, write>;
#endif

// How much of its history a pixel loses to moving waves, which have no motion vectors.
const RESTLESSNESS = 0.2;

struct Place {
    distance: f32,
    motion: vec4f,
}

fn place_of(fragment: Fragment, ndc: vec2f) -> Place {
    var now = water_position(fragment, ndc);
    var before = now;
    if !is_water(fragment) {
        let triangle = triangle_of_fragment(fragment);
        let weights = visible_weights(triangle, ndc).at;
        now = point_on(triangle, weights);
        before = last_position(fragment.instance, triangle, weights);
    }
    return Place(distance_of(now), vec4f(motion_between(vec4f(now, 1.0), vec4f(before, 1.0)), 0.0));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= textureDimensions(depth)) {
        return;
    }
    var front = Front();
    if first_node(pixel) != 0u {
        front = unpack_front(textureLoad(fronts, pixel, 0));
    }
#if SURFACES
    let node = front.mirror;
    let shows = node != 0u;
#else
    let node = front.node;
    let shows = front.leads;
#endif
    let fragment = fragment_at(node);
    let behind = textureLoad(opaque_motion, pixel, 0);
    var place = Place(0.0, behind);
    if node != 0u {
        place = place_of(fragment, pixel_ndc(pixel));
    }
    textureStore(depth, pixel, vec4f(select(textureLoad(opaque_depth, pixel, 0).x, fragment.depth, shows)));
    textureStore(motion, pixel, select(behind, place.motion, shows));
#if SURFACES
    textureStore(distances, pixel, vec4f(select(textureLoad(opaque_distances, pixel, 0).x, place.distance, shows)));
    textureStore(facings, pixel, select(textureLoad(opaque_facings, pixel, 0), front.facing.xyxy, shows));
#else
    // History is only wrong where the layers slide over one another.
    let sliding = saturate(length((place.motion.xy - behind.xy) * camera.view.size));
    let waves = RESTLESSNESS * f32(node != 0u && is_water(fragment) && params.waves_move != 0u);
    textureStore(reactive, pixel, vec4f(max(0.7 * front.rest * sliding, waves)));
#endif
}

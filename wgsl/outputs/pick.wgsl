// Finds the nearest surface in one pixel of the picture.
#import outputs/opaque

@bind var answers: texture_storage_2d<rgba32uint, write>;

struct Found {
    item: u32,
    position: vec3f,
    normal: vec3f,
}

// The triangle was found at a jittered sample, but the point on it is that at `ndc`.
fn opaque_at(pixel: vec2u, ndc: vec2f) -> Found {
    let id = textureLoad(ids, pixel, 0).x;
    if id == NO_TRIANGLE {
        return Found();
    }
    let surface = with_decals(visible_surface(id, pixel), pixel);
    var found = Found(item_at(pixel), surface.position, surface.normal);
    if id != MARCHED {
        let triangle = visible_triangle(id);
        found.position = point_on(triangle, visible_weights(triangle, ndc).at);
    }
    return found;
}

#if SEE_THROUGH
#import transparent/layer

// A blended surface that is fainter than this is looked through.
const FAINTEST = 0.1;

fn see_through_at(pixel: vec2u, ndc: vec2f) -> Found {
    for (var node = first_node(pixel); node != 0u; node = fragment_at(node).next) {
        let fragment = fragment_at(node);
#if WATER
        if has(fragment.instance, WATER_SURFACE) {
            let surface = water_layer(fragment, ndc, 0.0).surface;
            return Found(FIRST_WATER_ID + waters[fragment.instance % MAX_WATERS].slot, surface.position, surface.normal);
        }
#endif
        if !is_water(fragment) {
            let layer = mesh_layer(fragment, ndc);
            if layer.coverage >= FAINTEST {
                return Found(FIRST_OBJECT_ID + fragment.instance, layer.surface.position, layer.surface.normal);
            }
        }
    }
    return Found();
}
#endif

@compute @workgroup_size(1)
fn main() {
    var found = Found();
    if all(params.uv < vec2f(1.0)) {
        let ndc = ndc_from_uv(params.uv) + camera.jitter;
        let pixel = vec2u(clamp(uv_from_ndc(ndc) * camera.view.size, vec2f(), camera.view.size - 1.0));
#if SEE_THROUGH
        found = see_through_at(pixel, ndc);
#endif
        if found.item == 0u {
            found = opaque_at(pixel, ndc);
        }
    }
    textureStore(answers, vec2u(params.column, 0u), vec4u(bitcast<vec3u>(found.position), found.item));
    textureStore(answers, vec2u(params.column + 1u, 0u), vec4u(bitcast<vec3u>(found.normal), 0u));
}

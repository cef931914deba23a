// Lights each pixel of the visibility buffer once.
#import common/exposure
#import shading/ambient
#import shading/direct
#import shading/visible

@bind var color: texture_storage_2d<rgba16float, write>;

fn shade(pixel: vec2u) -> vec4f {
    let ndc = pixel_ndc(pixel);
    let to_eye = direction_to_eye(ndc);
    let id = textureLoad(ids, pixel, 0).x;
    if id == NO_TRIANGLE {
        return vec4f(background(-to_eye), 1.0) * params.background_opacity;
    }
    let triangle = visible_triangle(id);
    let surface = surface_at(triangle, visible_weights(triangle, ndc), to_eye);
    let lobes = lobes_of(surface);
    let ambient = ambient_at(pixel, surface, lobes);
    let diffuse = lobes.diffuse * ambient.diffuse;
    let specular = lobes.specular * ambient_specular(ambient, surface, lobes);
    return vec4f(surface.emissive + direct_light(pixel, surface, lobes) + diffuse + specular, 1.0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(color)) {
        let shaded = shade(thread.xy);
        textureStore(color, thread.xy, vec4f(min(shaded.rgb * exposure.factor, vec3f(MAX_RADIANCE)), shaded.a));
    }
}

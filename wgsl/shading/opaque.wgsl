// Lights each pixel of the visibility buffer once.
#import common/exposure
#import decals/paint
#import reflections/share
#import shading/ambient
#import shading/direct
#import shading/visible

@bind var color: texture_storage_2d<rgba16float, write>;
#if REFLECTIONS
// RGB: what traced reflections are to be multiplied by. A: how much of the environment's light
// ambient occlusion leaves the lobe.
@bind var specular_weights: texture_storage_2d<rgba16float, write>;
#endif

struct Shaded {
    // With coverage in alpha.
    light: vec4f,
    specular_weights: vec4f,
}

fn shade(pixel: vec2u) -> Shaded {
    let ndc = pixel_ndc(pixel);
    let to_eye = direction_to_eye(ndc);
    let id = textureLoad(ids, pixel, 0).x;
    if id == NO_TRIANGLE {
        return Shaded(vec4f(background(-to_eye), 1.0) * params.background_opacity, vec4f());
    }
    let surface = with_decals(visible_surface(id, pixel), pixel);
    let lobes = lobes_of(surface);
    let ambient = ambient_at(pixel, surface, lobes);
    let diffuse = lobes.diffuse * ambient.diffuse;
    let reflected = ambient_specular(ambient, surface, lobes);
#if REFLECTIONS
    let traced = traced_share(surface.roughness, max3(lobes.specular));
#else
    let traced = 0.0;
#endif
    let specular = lobes.specular * reflected * (1.0 - traced);
    let light = surface.emissive + direct_light(pixel, surface, lobes) + diffuse + specular;
    let dimming = luminance(reflected) / max(luminance(environment_specular(lobes.normal, to_eye, surface.roughness)), 1e-20);
    return Shaded(vec4f(light, 1.0), vec4f(lobes.specular * traced, saturate(dimming)));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(color)) {
        let shaded = shade(thread.xy);
        textureStore(color, thread.xy, vec4f(min(shaded.light.rgb * exposure.factor, vec3f(MAX_RADIANCE)), shaded.light.a));
#if REFLECTIONS
        textureStore(specular_weights, thread.xy, shaded.specular_weights);
#endif
    }
}

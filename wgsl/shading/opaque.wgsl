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
// ambient occlusion leaves the lobe; or, if the lobe is anisotropic, minus its light over a round one's.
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
    let gloss = over_horizon(surface, lobes);
#if REFLECTIONS
    let traced = traced_share(gloss.roughness, max3(gloss.reflectance));
#else
    let traced = 0.0;
#endif
    let openness = gloss_openness(ambient, gloss, to_eye);
    let round_sky = environment_specular(gloss.normal, to_eye, gloss.roughness);
    var dimming = saturate(luminance(mix(ambient.blockers, round_sky, openness)) / max(luminance(round_sky), 1e-20));
    var is_stretched = false;
#if LAYERS
    is_stretched = has(lobes.extra.kinds, LAYER_ANISOTROPY) && !lobes.extra.coat_is_traced;
#endif
    var light = lobes.diffuse * ambient.diffuse + extra_light(pixel, surface, lobes, ambient);
    if traced < 1.0 || is_stretched {
        let sky = main_sky(pixel, lobes);
        light += gloss.reflectance * (1.0 - traced) * mix(ambient.blockers, sky, openness);
        dimming = select(dimming, -clamp(luminance(sky) / max(luminance(round_sky), 1e-20), 1e-3, 1e4), is_stretched);
    }
    return Shaded(vec4f(light + direct_light(pixel, surface, lobes), 1.0), vec4f(gloss.reflectance * traced, dimming));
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

// What each lobe makes of the light from all around.
#import environment/lobe
#import shading/brdf

struct Ambient {
    // The mean luminance over the hemisphere, weighted by the cosine.
    diffuse: vec3f,
    // The share of the hemisphere that is open to the environment.
    openness: f32,
    // The mean luminance of the rest.
    blockers: vec3f,
    // The factor of `openness` that comes from the material's map.
    baked: f32,
}

// Where only the material's own map tells what is in the way.
fn open_ambient(surface: Surface) -> Ambient {
    return Ambient(environment_diffuse(surface.normal) * surface.occlusion, surface.occlusion, vec3f(), surface.occlusion);
}

fn gloss_openness(ambient: Ambient, gloss: Gloss, to_eye: vec3f) -> f32 {
    return specular_occlusion(ambient.openness, facing_cosine(gloss.normal, to_eye), square(gloss.roughness));
}

// A normal texture can turn the mirror direction into the surface, which then reflects it once more.
fn over_horizon(surface: Surface, lobes: Lobes) -> Gloss {
    let gloss = lobes.gloss;
    let buried = saturate(-dot(reflect(-lobes.to_eye, gloss.normal), surface.unmapped_normal) / (0.1 + square(gloss.roughness)));
    let albedo = saturate(lobes.diffuse + gloss.reflectance + extra_albedo(lobes));
    return Gloss(gloss.normal, gloss.roughness, gloss.reflectance * mix(vec3f(1.0), albedo, buried));
}

// The environment as a lobe sees it, with nothing in the way.
fn gloss_sky(pixel: vec2u, lobes: Lobes, gloss: Gloss, is_base: bool) -> vec3f {
#if LAYERS
    if is_base && is_settling() && has(lobes.extra.kinds, LAYER_ANISOTROPY) {
        let alphas = vec2f(lobes.extra.grain_alpha, lobes.alpha);
        let f0 = max3(lobes.f0) / max(max3(lobes.f90), 1e-4);
        let sampled = sampled_lobe(pixel, grain_frame(lobes), lobes.to_eye, alphas, f0, max(sqrt(lobes.alpha), 0.5 * gloss.roughness));
        return eased_in(environment_specular(gloss.normal, lobes.to_eye, gloss.roughness), sampled);
    }
#endif
    return environment_lobe(pixel, gloss.normal, lobes.to_eye, gloss.roughness, max3(gloss.reflectance));
}

// For `lobes.gloss`.
fn main_sky(pixel: vec2u, lobes: Lobes) -> vec3f {
#if LAYERS
    return gloss_sky(pixel, lobes, lobes.gloss, !lobes.extra.coat_is_traced);
#else
    return gloss_sky(pixel, lobes, lobes.gloss, true);
#endif
}

#if LAYERS
// Fibres catch light from low on the eye's side.
fn sheen_sky(pixel: vec2u, lobes: Lobes) -> vec3f {
    let steady = environment_diffuse(normalize(lobes.normal + lobes.to_eye * (1.0 - lobes.n_dot_v)));
    var sum = 1e-6 * vec4f(steady, 1.0);
    let shift = sample_point(pixel, 10u);
    for (var i = 0u; i < LOBE_SAMPLES * u32(is_settling()); i++) {
        let point = lobe_point(shift, i);
        let angle = 2.0 * PI * point.y;
        let to_light = basis_around(lobes.normal) * vec3f(sqrt(1.0 - point.x * point.x) * vec2f(cos(angle), sin(angle)), point.x);
        sum += sheen_reflectance(lobes.normal, lobes.to_eye, to_light, lobes.extra.sheen_alpha) * vec4f(environment_at(to_light, SAMPLE_BLUR), 1.0);
    }
    return eased_in(steady, sum.rgb / sum.a);
}
#endif

// The share of a uniform light that `extra_light` returns.
fn extra_albedo(lobes: Lobes) -> vec3f {
#if LAYERS
    return luminance(lobes.extra.other_gloss.reflectance) + lobes.extra.sheen_albedo + lobes.extra.translucent;
#else
    return vec3f();
#endif
}

// All that a surface sends to the eye but for lights, its diffuse lobe and `lobes.gloss`.
fn extra_light(pixel: vec2u, surface: Surface, lobes: Lobes, ambient: Ambient) -> vec3f {
    var sum = surface.emissive;
#if LAYERS
    let extra = lobes.extra;
    if has(extra.kinds, LAYER_UNLIT) {
        sum = surface.base_color * environment.white;
    }
    if has(extra.kinds, LAYER_COAT) {
        let sky = gloss_sky(pixel, lobes, extra.other_gloss, extra.coat_is_traced);
        sum += extra.other_gloss.reflectance * mix(ambient.blockers, sky, gloss_openness(ambient, extra.other_gloss, lobes.to_eye));
    }
    if has(extra.kinds, LAYER_SHEEN) {
        // The horizon, where it looks, is the first part of the hemisphere to be blocked. A map
        // does not say where its occlusion is, and glTF has it dim all ambient light alike.
        let openness = ambient.openness * square(ambient.openness / max(ambient.baked, 1e-3));
        sum += extra.sheen_albedo * mix(ambient.blockers, sheen_sky(pixel, lobes), openness);
    }
    if has(extra.kinds, LAYER_TRANSLUCENCY) {
        // The far side is taken to be as open as the near one.
        sum += extra.translucent * mix(ambient.blockers, environment_diffuse(-lobes.normal), ambient.openness);
    }
#endif
    return sum;
}

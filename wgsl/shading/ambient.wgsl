// The light that reaches a pixel's surface from all around.
#import common/exposure
#import environment/sample
#import shading/brdf

// All are cosine-weighted means over the hemisphere.
// The occlusion layer: the share that is blocked; the environment's luminance in that share, and in
// all, in one arbitrary unit; and the number of frames averaged.
// The bounce layer: exposed light from what blocks, and the share blocked by things of unknown light.
@bind var screen_ambient: texture_2d_array<f32>;

struct Ambient {
    // The mean luminance over the hemisphere, weighted by the cosine.
    diffuse: vec3f,
    // The share of the hemisphere that is open to the environment.
    openness: f32,
    // The mean luminance of the rest.
    blockers: vec3f,
}

fn ambient_at(pixel: vec2u, surface: Surface, lobes: Lobes) -> Ambient {
    let open = environment_diffuse(surface.normal);
#if OCCLUSION
    let occlusion = textureLoad(screen_ambient, pixel, OCCLUSION_LAYER, 0);
    let openness = saturate(1.0 - occlusion.x);
    let sky = open * saturate(1.0 - occlusion.y / max(occlusion.z, 1e-4));
    var bounce = vec4f(0.0, 0.0, 0.0, occlusion.x);
#if BOUNCE
    bounce = textureLoad(screen_ambient, pixel, BOUNCE_LAYER, 0) / vec4f(vec3f(exposure.factor), 1.0);
#endif
    // Things of unknown light are taken to be like this surface, and lit like it. Light then goes
    // back and forth as a geometric series, and a white furnace stays white. A metal seldom faces
    // its own colour, so its share is grey.
    let returned = (lobes.diffuse + luminance(lobes.specular)) * min(bounce.a, occlusion.x);
    let diffuse = max(sky + bounce.rgb, vec3f()) / max(1.0 - returned, vec3f(0.02));
    // A baked map holds the same occlusion again, so only what it has beyond the screen's counts.
    let baked = saturate(surface.occlusion / max(openness, 1e-3));
    return Ambient(diffuse * baked, openness * baked, baked * max(diffuse - sky, vec3f()) / max(1.0 - openness * baked, 0.02));
#else
    return Ambient(open * surface.occlusion, surface.occlusion, vec3f());
#endif
}

// What the specular lobe sees where no reflection is traced.
fn ambient_specular(ambient: Ambient, surface: Surface, lobes: Lobes) -> vec3f {
    let open = specular_occlusion(ambient.openness, lobes.n_dot_v, lobes.alpha);
    return mix(ambient.blockers, environment_specular(lobes.normal, lobes.to_eye, surface.roughness), open);
}

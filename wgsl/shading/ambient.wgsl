// The light that reaches a pixel's surface from all around.
#import common/exposure
#import shading/surroundings

// All are cosine-weighted means over the hemisphere.
// The occlusion layer: the share that is blocked; the environment's luminance in that share, and in
// all, in one arbitrary unit; and the number of frames averaged.
// The bounce layer: exposed light from what blocks, and the share blocked by things of unknown light.
@bind var screen_ambient: texture_2d_array<f32>;

fn ambient_at(pixel: vec2u, surface: Surface, lobes: Lobes) -> Ambient {
    let open = environment_diffuse(surface.normal);
#if OCCLUSION
    let occlusion = textureLoad(screen_ambient, pixel, OCCLUSION_LAYER, 0);
#else
    let occlusion = vec4f();
#endif
    // A normal texture tilts part of the hemisphere into the surface itself.
    let above = saturate(1.0 - 0.25 * square(distance(surface.normal, normalize_or(surface.unmapped_normal, surface.normal))));
    let openness = saturate(1.0 - occlusion.x) * above;
    let buried = saturate(1.0 - occlusion.x) - openness;
    let sky = open * above * saturate(1.0 - occlusion.y / max(occlusion.z, 1e-4));
    var bounce = vec4f(0.0, 0.0, 0.0, occlusion.x);
#if BOUNCE
    bounce = textureLoad(screen_ambient, pixel, BOUNCE_LAYER, 0) / vec4f(vec3f(exposure.factor), 1.0);
#endif
    // Things of unknown light are taken to be like this surface, and lit like it. Light then goes
    // back and forth as a geometric series, and a white furnace stays white. A metal seldom faces
    // its own colour, so its share is grey.
    let returned = (lobes.diffuse + luminance(lobes.gloss.reflectance) + extra_albedo(lobes)) * (min(bounce.a, occlusion.x) + buried);
    let diffuse = max(sky + bounce.rgb, vec3f()) / max(1.0 - returned, vec3f(0.02));
    // A baked map holds the same occlusion again, so only what it has beyond the screen's counts.
    let baked = saturate(surface.occlusion / max(openness, 1e-3));
    return Ambient(diffuse * baked, openness * baked, baked * max(diffuse - sky, vec3f()) / max(1.0 - openness * baked, 0.02), baked);
}

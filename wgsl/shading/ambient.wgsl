// The diffuse light that reaches a pixel's surface from all around.
#import environment/sample
#import shading/surface

struct Ambient {
    // The mean luminance over the hemisphere, weighted by the cosine.
    diffuse: vec3f,
    // The share of the hemisphere that is open to the environment.
    openness: f32,
}

fn ambient_at(pixel: vec2u, surface: Surface) -> Ambient {
    return Ambient(environment_diffuse(surface.normal) * surface.occlusion, surface.occlusion);
}

// Light from the prefiltered environment.
#import common/math
#import common/samplers
#import environment/levels

@bind var environment_cube: texture_cube<f32>;
@bind var<uniform> environment: EnvironmentRecord;

// The sun's angular radius, drawn a little larger than life.
const SUN_RADIUS = 0.008;

fn environment_at(direction: vec3f, roughness: f32) -> vec3f {
    let turn = environment.turn;
    let turned = vec3f(direction.x * turn.x - direction.z * turn.y, direction.y, direction.x * turn.y + direction.z * turn.x);
    let level = level_from_roughness(roughness, environment.last_level);
    return textureSampleLevel(environment_cube, linear_sampler, turned, level).rgb * environment.tint;
}

fn environment_diffuse(normal: vec3f) -> vec3f {
    return environment_at(normal, 1.0);
}

fn environment_specular(normal: vec3f, to_eye: vec3f, roughness: f32) -> vec3f {
    // A rough lobe leans from the mirror direction towards the normal.
    let alpha = roughness * roughness;
    return environment_at(mix(normal, reflect(-to_eye, normal), (1.0 - alpha) * (sqrt(1.0 - alpha) + alpha)), roughness);
}

// The sky's sun is only seen here: on surfaces, its directional light makes the highlight.
fn background(direction: vec3f) -> vec3f {
    let disc = 1.0 - smoothstep(0.8, 1.2, distance(direction, environment.to_sun) / SUN_RADIUS);
    return environment_at(direction, 0.0) + environment.sun_luminance * disc * f32(direction.y > 0.0);
}

// How open a specular lobe is, given how open the hemisphere is (Lagarde and de Rousiers 2014).
fn specular_occlusion(occlusion: f32, n_dot_v: f32, alpha: f32) -> f32 {
    return saturate(pow(n_dot_v + occlusion, exp2(-16.0 * alpha - 1.0)) - 1.0 + occlusion);
}

// The environment as a whole specular lobe sees it. One prefiltered lookup takes the lobe to be
// round, whereas at a slant it is long, cut by the horizon, and weighted by Fresnel. While frames of
// a still view are averaged, a few samples in each give the true integral.
#import common/noise
#import environment/sample
#import shading/ggx

const LOBE_SAMPLES = 8u;
// The share of a lobe's roughness that each sample is prefiltered for.
const SAMPLE_BLUR = 0.35;

fn eased_in(steady: vec3f, sampled: vec3f) -> vec3f {
    return mix(steady, sampled, settledness());
}

// Below this roughness a lookup has part of the unfiltered picture, whose sun would be a firefly.
fn least_blur() -> f32 {
    return roughness_from_level(1.0, max(environment.last_level, 1.0));
}

// A lattice, shifted for each pixel and frame.
fn lobe_point(shift: vec2f, index: u32) -> vec2f {
    return fract(shift + vec2f(1.0, 3.0) * f32(index) / f32(LOBE_SAMPLES));
}

// The frame's third axis is the normal, and `whole` has the alphas along the other two. `f0` is relative to
// Fresnel at grazing incidence.
fn sampled_lobe(pixel: vec2u, frame: mat3x3f, to_eye: vec3f, whole: vec2f, f0: f32, roughness: f32) -> vec3f {
    let blur = max(SAMPLE_BLUR * roughness, min(roughness, least_blur()));
    // The blur makes up a part of the lobe's width.
    let alphas = sqrt(max(whole * whole - square(blur * blur), vec2f(1e-8)));
    let eye = vec3f((to_eye * frame).xy, max(dot(to_eye, frame[2]), 1e-3));
    let stretch = vec3f(alphas, 1.0);
    let eye_root = length(eye * stretch);
    // No sample need be spent under the horizon (Eto and Tokuyoshi 2023).
    let least = square(min(alphas.x, alphas.y));
    let reach = square(1.0 + length(eye.xy));
    let bound = (1.0 - least) * reach / (reach + least * eye.z * eye.z);
    let shift = sample_point(pixel, 9u);
    var sum = vec4f();
    for (var i = 0u; i < LOBE_SAMPLES; i++) {
        let halfway = sample_stretched_normal(eye, alphas, bound, lobe_point(shift, i));
        let light = reflect(-eye, halfway);
        let rise = max(light.z, 1e-7);
        let unshadowed = rise / (rise * eye_root + eye.z * length(light * stretch));
        let weight = unshadowed * mix(max(f0, 1e-3), 1.0, schlick_weight(dot(eye, halfway)));
        // Samples are sparse in the lobe's tail, so each stands for more there (Křivánek and Colbert 2008).
        let sparseness = length(halfway / stretch);
        sum += weight * vec4f(environment_at(frame * light, clamp(SAMPLE_BLUR * roughness * sparseness, blur, 0.7)), 1.0);
    }
    return sum.rgb / sum.a;
}

fn environment_lobe(pixel: vec2u, normal: vec3f, to_eye: vec3f, roughness: f32, reflectance: f32) -> vec3f {
    let steady = environment_specular(normal, to_eye, roughness);
    if !is_settling() || roughness <= least_blur() {
        return steady;
    }
    // Reflectance, less what the slant has added, stands in for F0. A rough dielectric reflects less.
    let slant = schlick_weight(dot(normal, to_eye)) * square(1.0 - roughness);
    let f0 = clamp(reflectance - slant, 0.04, 1.0);
    return eased_in(steady, sampled_lobe(pixel, basis_around(normal), to_eye, vec2f(roughness * roughness), f0, roughness));
}

// The GGX microfacet distribution. `alpha` is the square of perceptual roughness.
#import common/math

// To light that will next bounce off a matte surface, everything is at least this rough. That blurs
// caustics, which could otherwise not be found at all.
const DIFFUSED = 0.67;

fn ggx_distribution(n_dot_h: f32, alpha: f32) -> f32 {
    return square(alpha / (saturate(1.0 - n_dot_h * n_dot_h) + square(n_dot_h * alpha))) / PI;
}

fn smith_root(cosine: f32, alpha: f32) -> f32 {
    return sqrt(mix(alpha * alpha, 1.0, cosine * cosine));
}

// Height-correlated Smith masking and shadowing, divided by 4 (n·l) (n·v).
fn ggx_visibility(n_dot_v: f32, n_dot_l: f32, alpha: f32) -> f32 {
    return 0.5 / (n_dot_l * smith_root(n_dot_v, alpha) + n_dot_v * smith_root(n_dot_l, alpha));
}

fn schlick_weight(v_dot_h: f32) -> f32 {
    let x = saturate(1.0 - v_dot_h);
    return square(x * x) * x;
}

// A microfacet normal among those visible from `to_eye`, where +Z is the surface's normal
// (Dupuy and Benyoub 2023).
fn sample_visible_normal(to_eye: vec3f, alpha: f32, random: vec2f) -> vec3f {
    return sample_stretched_normal(to_eye, vec2f(alpha), 1.0, random);
}

// With one alpha along X and another along Y. A `bound` below 1 leaves out facets that mirror
// the eye into the surface.
fn sample_stretched_normal(to_eye: vec3f, alpha: vec2f, bound: f32, random: vec2f) -> vec3f {
    let stretched = normalize(vec3f(to_eye.xy * alpha, to_eye.z));
    let z = (1.0 - random.x) * (1.0 + bound * stretched.z) - bound * stretched.z;
    let angle = 2.0 * PI * random.y;
    let halfway = vec3f(sqrt(saturate(1.0 - z * z)) * vec2f(cos(angle), sin(angle)), z) + stretched;
    return normalize(vec3f(halfway.xy * alpha, max(halfway.z, 1e-6)));
}

// What a direction made by `sample_visible_normal` counts for, without Fresnel.
fn visible_normal_weight(n_dot_v: f32, n_dot_l: f32, alpha: f32) -> f32 {
    return 2.0 * n_dot_l * (n_dot_v + smith_root(n_dot_v, alpha)) * ggx_visibility(n_dot_v, n_dot_l, alpha);
}

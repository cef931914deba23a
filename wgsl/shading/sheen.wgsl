// The "Charlie" distribution of fibres (Estevez and Kulla 2017).
#import common/math

fn sheen_alpha(roughness: f32) -> f32 {
    return square(max(roughness, 0.07));
}

fn sheen_distribution(n_dot_h: f32, alpha: f32) -> f32 {
    return (2.0 + 1.0 / alpha) * pow(max(1.0 - n_dot_h * n_dot_h, 1e-8), 0.5 / alpha) / (2.0 * PI);
}

// The paper's fit of the logarithm of Smith's Λ.
fn sheen_fit(cosine: f32, alpha: f32) -> f32 {
    let t = square(1.0 - alpha);
    let k = mix(vec4f(21.5473, 3.82987, 0.19823, -1.97760), vec4f(25.3245, 3.32435, 0.16801, -1.27393), t);
    return k.x / (1.0 + k.y * pow(max(cosine, 1e-6), k.z)) + k.w * cosine + mix(-4.32054, -4.85967, t);
}

fn sheen_lambda(cosine: f32, alpha: f32) -> f32 {
    let fit = sheen_fit(min(cosine, 1.0 - cosine), alpha);
    return exp(select(2.0 * sheen_fit(0.5, alpha) - fit, fit, cosine < 0.5));
}

// Masking and shadowing, divided by 4 (n·v): the cosine of the light has cancelled out.
fn sheen_visibility(n_dot_v: f32, n_dot_l: f32, alpha: f32) -> f32 {
    return f32(n_dot_l > 0.0) / (4.0 * n_dot_v * (1.0 + sheen_lambda(n_dot_v, alpha) + sheen_lambda(n_dot_l, alpha)));
}

// For white fibres, times the cosine of the light.
fn sheen_reflectance(normal: vec3f, to_eye: vec3f, to_light: vec3f, alpha: f32) -> f32 {
    let n_dot_h = dot(normal, normalize_or(to_eye + to_light, normal));
    return sheen_distribution(n_dot_h, alpha) * sheen_visibility(clamp(dot(normal, to_eye), 1e-4, 1.0), saturate(dot(normal, to_light)), alpha);
}

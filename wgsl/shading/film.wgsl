// Interference in a thin film, summed over the spectrum in closed form (Belcour and Barla 2017).
#import shading/ggx

// How each of X, Y and Z responds to a cosine over the spectrum. Their sensitivities are taken to be
// Gaussians over the wave number, of which X has two. `path` is in nanometres.
fn spectral_response(path: f32, shift: vec3f) -> vec3f {
    let phase = 2.0 * PI * path * 1e-3;
    let centers = vec4f(1.6810, 1.7953, 2.2084, 2.2399);
    let variances = vec4f(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    let areas = vec4f(0.8466, 1.0002, 1.0011, 0.1539);
    let each = areas * cos(centers * phase + shift.xyzx) * exp(-phase * phase * variances);
    let xyz = vec3f(each.x + each.w, each.yz);
    return xyz * mat3x3f(3.2404542, -1.5371385, -0.4985314, -0.9692660, 1.8760108, 0.0415560, 0.0556434, -0.2040259, 1.0572252);
}

// The reflectance of a film on a base that would reflect `base_f0` in air.
fn film_fresnel(base_f0: vec3f, film_ior: f32, thickness: f32, cosine: f32) -> vec3f {
    // A film of no thickness must vanish.
    let ior = mix(1.0, film_ior, smoothstep(0.0, 0.03, thickness));
    let inner_cosine = sqrt(saturate(1.0 - (1.0 - cosine * cosine) / (ior * ior)));
    let top = mix(square((ior - 1.0) / (ior + 1.0)), 1.0, schlick_weight(cosine));
    let root = sqrt(min(base_f0, vec3f(0.9999)));
    let base_ior = (1.0 + root) / (1.0 - root);
    let contrast = (base_ior - ior) / (base_ior + ior);
    let bottom = mix(contrast * contrast, vec3f(1.0), schlick_weight(inner_cosine));

    let shift = select(vec3f(PI), vec3f(2.0 * PI), base_ior < vec3f(ior));
    let round_trip = clamp(top * bottom, vec3f(1e-5), vec3f(0.9999));
    let returned = square(1.0 - top) * bottom / (1.0 - round_trip);
    var sum = top + returned;
    var amplitude = returned - (1.0 - top);
    for (var order = 1.0; order < 2.5; order += 1.0) {
        amplitude *= sqrt(round_trip);
        sum += 2.0 * amplitude * spectral_response(order * 2.0 * ior * thickness * inner_cosine, order * shift);
    }
    return saturate(sum);
}

// Tone mappers, from and to linear Rec. 709.
#import common/math

fn srgb_from_linear(linear: vec3f) -> vec3f {
    return select(1.055 * pow(max(linear, vec3f(1e-9)), vec3f(1.0 / 2.4)) - 0.055, linear * 12.92, linear <= vec3f(0.0031308));
}

fn linear_from_srgb(encoded: vec3f) -> vec3f {
    return select(pow(max(encoded + 0.055, vec3f(1e-9)) / 1.055, vec3f(2.4)), encoded / 12.92, encoded <= vec3f(0.04045));
}

// Khronos PBR Neutral: base colours come through unchanged, and only highlights are compressed.
fn neutral(light: vec3f) -> vec3f {
    let darkest = min3(light);
    let color = light - select(0.04, darkest - 6.25 * darkest * darkest, darkest < 0.08);
    let peak = max3(color);
    if peak < 0.76 {
        return color;
    }
    let compressed = 1.0 - 0.24 * 0.24 / (peak - 0.52);
    return mix(vec3f(compressed), color * (compressed / peak), 1.0 / (0.15 * (peak - compressed) + 1.0));
}

// Troy Sobotka's AgX in Rec. 2020, with Benjamin Wrensch's fit of its curve. The matrices include
// the change of primaries, and are written by rows.
fn agx(light: vec3f) -> vec3f {
    let inset = light * mat3x3f(0.5448, 0.3738, 0.0814, 0.1404, 0.7541, 0.1054, 0.0888, 0.1789, 0.7323);
    let x = saturate((log2(max(inset, vec3f(1e-10))) + 12.47393) / 16.5);
    let curve = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    let outset = curve * mat3x3f(1.1271, -0.1106, -0.0165, -0.1413, 1.1578, -0.0165, -0.1413, -0.1106, 1.2519);
    let wide = pow(max(outset, vec3f(1e-9)), vec3f(2.2));
    return saturate(wide * mat3x3f(1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187));
}

// Stephen Hill's fit of ACES, with the brightness and the 2.2 gamma of the glTF fidelity suite.
fn aces(light: vec3f) -> vec3f {
    let x = (light / 0.6) * mat3x3f(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
    let curve = (x * (x + 0.0245786) - 0.000090537) / (x * (0.983729 * x + 0.4329510) + 0.238081);
    let color = curve * mat3x3f(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
    return linear_from_srgb(pow(clamp(color, vec3f(1e-9), vec3f(1.0)), vec3f(1.0 / 2.2)));
}

fn tone_map(light: vec3f, curve: u32) -> vec3f {
    switch curve {
        case TONE_NEUTRAL: { return neutral(light); }
        case TONE_AGX: { return agx(light); }
        case TONE_ACES: { return aces(light); }
        default: { return light; }
    }
}

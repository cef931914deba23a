// A fan is the part of a hemisphere in a half-plane that starts at the line to the eye, and so is a
// ray on the screen. Its 32 sectors are a bit each (Therrien et al. 2023), and are cut so that
// each carries the same share of the cosine-weighted light.
#import common/math

// In the fan's plane, X points away from the line to the eye and Y along it. Angles start at Y.
struct Fan {
    // The unit normal, projected into the plane.
    normal: vec2f,
    // The angle, and its cosine, at which the fan meets the surface.
    end: f32,
    end_cosine: f32,
    weight: f32,
    // Rounds angles to sectors without bias.
    dither: f32,
}

// To within 0.0001 (Abramowitz and Stegun 4.4.45).
fn quick_acos(x: f32) -> f32 {
    let a = min(abs(x), 1.0);
    let angle = sqrt(1.0 - a) * (1.5707288 + a * (-0.2121144 + a * (0.074261 - a * 0.0187293)));
    return select(angle, PI - angle, x < 0.0);
}

// The integral of (normal · direction) sin(angle), from 0 to the angle with this cosine.
fn weight_up_to(normal: vec2f, cosine: f32) -> f32 {
    let sine = sqrt(saturate(1.0 - cosine * cosine));
    return 0.5 * (normal.y * sine * sine + normal.x * (quick_acos(cosine) - sine * cosine));
}

fn fan_of(normal: vec2f, dither: f32) -> Fan {
    let end_cosine = -normal.x * inverseSqrt(max(dot(normal, normal), 1e-12));
    return Fan(normal, quick_acos(end_cosine), end_cosine, max(weight_up_to(normal, end_cosine), 1e-6), dither);
}

// The sectors from the line to the eye up to the angle with this cosine.
fn sectors_up_to(fan: Fan, cosine: f32) -> u32 {
    let count = u32(max(32.0 * weight_up_to(fan.normal, cosine) / fan.weight + fan.dither, 0.0));
    return select((1u << (count & 31u)) - 1u, 0xffffffffu, count >= 32u || cosine <= fan.end_cosine);
}

fn weight_of_sectors(fan: Fan, sectors: u32) -> f32 {
    return f32(countOneBits(sectors)) * fan.weight / 32.0;
}

// A clear sky over plain ground, for a sun that gives one lux at the ground. Lengths are in km.
#import common/math
#import environment/cube

const EARTH_RADIUS = 6360.0;
const ATMOSPHERE = 60.0;
const ALTITUDE = 0.2;
const AIR = vec3f(5.8e-3, 13.6e-3, 33.1e-3);
const AIR_HEIGHT = 8.0;
// Ozone absorbs; it is taken to be spread like the air.
const OZONE = vec3f(1.2e-3, 3.5e-3, 0.16e-3);
const HAZE = 0.02;
const HAZE_HEIGHT = 1.2;
const GROUND = vec3f(0.13, 0.13, 0.125);
const STEPS = 24;

// The length of sea-level air on the way to space, for a layer that thins out exponentially
// (Schüler's approximation of the Chapman function).
fn air_mass(height: f32, cosine: f32, scale_height: f32) -> f32 {
    let grazing = sqrt((EARTH_RADIUS + height) / scale_height);
    return scale_height * exp(-height / scale_height) * grazing / (grazing * max(cosine, 0.0) + 1.0);
}

fn sunlight_at(height: f32, cosine: f32) -> vec3f {
    return exp(-(AIR + OZONE) * air_mass(height, cosine, AIR_HEIGHT) - HAZE * air_mass(height, cosine, HAZE_HEIGHT));
}

fn sky(direction: vec3f, to_sun: vec3f) -> vec3f {
    let cosine = dot(direction, to_sun);
    let air_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    let g = 0.75;
    let haze_phase = (1.0 - g * g) / (4.0 * PI * pow(1.0 + g * g - 2.0 * g * cosine, 1.5));
    // Light scattered more than once has lost its direction, and is bluer than the sun's.
    let skylight = sunlight_at(AIR_HEIGHT, to_sun.y) * vec3f(0.035, 0.05, 0.075) * sqrt(to_sun.y);

    let eye = vec3f(0.0, EARTH_RADIUS + ALTITUDE, 0.0);
    let rise = eye.y * direction.y;
    let way_out = sqrt(rise * rise + square(EARTH_RADIUS + ATMOSPHERE) - eye.y * eye.y) - rise;
    var light = vec3f();
    var transmittance = vec3f(1.0);
    for (var i = 0; i < STEPS; i++) {
        let ends = vec2f(square(f32(i)), square(f32(i + 1))) * way_out / f32(STEPS * STEPS);
        let point = eye + direction * 0.5 * (ends.x + ends.y);
        let height = length(point) - EARTH_RADIUS;
        let thinning = exp(-height / AIR_HEIGHT);
        let air = AIR * thinning;
        let haze = HAZE * exp(-height / HAZE_HEIGHT);
        let sun = sunlight_at(height, dot(normalize(point), to_sun));
        let scattered = sun * (air * air_phase + haze * haze_phase) + skylight * (air + haze);
        let extinction = air + OZONE * thinning + haze;
        let passed = exp(-extinction * (ends.y - ends.x));
        light += transmittance * scattered * (1.0 - passed) / extinction;
        transmittance *= passed;
    }
    return light;
}

fn cube_texel(texel: vec3u) -> vec3f {
    let direction = cube_direction(texel, vec2f(0.5));
    // A sun at or below the horizon leaves a sunset.
    let to_sun = normalize(vec3f(params.to_sun.x + 1e-6, max(params.to_sun.y, 0.03), params.to_sun.z));
    let sun = sunlight_at(ALTITUDE, to_sun.y);
    let above = sky(normalize(vec3f(direction.x, max(direction.y, 0.01), direction.z)), to_sun);
    let ground = GROUND * (sun * to_sun.y + vec3f(0.06, 0.1, 0.18) * sqrt(to_sun.y)) / PI;
    return mix(ground, above, exp(min(direction.y, 0.0) * 14.0)) / max(luminance(sun), 0.4);
}

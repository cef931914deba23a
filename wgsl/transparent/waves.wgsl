// The shape of water: a sum of sine waves, the longest first. Offsets are from the camera, along
// the water's own axes.
#import common/camera
#import common/math

@bind var<uniform> waters: array<WaterRecord, MAX_WATERS>;

fn water_axes(water: u32) -> mat3x3f {
    return mat3x3f(waters[water].right, waters[water].up, waters[water].back);
}

// Above the waves; negative in the water.
fn height_above(water: u32, offset: vec3f) -> f32 {
    var height = waters[water].eye.y + offset.y;
    for (var i = 0u; i < RAISED_WAVES; i++) {
        let wave = waters[water].waves[i];
        height -= wave.w * sin(dot(wave.xy, offset.xz) + wave.z);
    }
    return height;
}

struct Ripples {
    slope: vec2f,
    // Of the slopes of the waves that are too short for the pixel.
    variance: f32,
}

// `steps` lead to the next pixel across and down.
fn ripples_at(water: u32, offset: vec2f, steps: mat2x2f) -> Ripples {
    var ripples = Ripples();
    // Each wave shifts the shorter ones that ride on it, which sharpens crests and hides repetition.
    var at = offset;
    for (var i = 0u; i < WAVES; i++) {
        let wave = waters[water].waves[i];
        let kept = 1.0 - smoothstep(0.5, 2.5, length(wave.xy * steps));
        let steepest = wave.xy * wave.w;
        let rise = kept * cos(dot(wave.xy, at) + wave.z);
        ripples.slope += steepest * rise;
        ripples.variance += 0.5 * dot(steepest, steepest) * (1.0 - kept * kept);
        at -= 2.0 * normalize(wave.xy) * wave.w * rise;
    }
    return ripples;
}

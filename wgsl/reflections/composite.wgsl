// The second half of the denoiser, which blurs what has little history, and the sum: the traced
// light takes the place of the environment's, which shading left out.
#import common/exposure
#import common/noise
#import environment/lobe
#import reflections/blur

@bind var color: texture_2d<f32>;
@bind var motion: texture_2d<f32>;
@bind var specular_weights: texture_2d<f32>;
@bind var reflections: texture_2d<f32>;
@bind var guides: texture_2d<f32>;
@bind var lit: texture_storage_2d<rgba16float, write>;
// For anti-aliasing, which must follow a reflection where that is what one sees.
@bind var apparent_motion: texture_storage_2d<rgba16float, write>;

const TAPS = 8;
const MAX_RADIUS = 14.0;

fn filtered(pixel: vec2u, facing: Facing, guide: vec2f) -> vec4f {
    var sum = textureLoad(reflections, pixel, 0);
    let radius = min(0.6 * blur_in_pixels(pixel, facing, guide.y), MAX_RADIUS) * inverseSqrt(guide.x);
    if radius < 0.7 {
        return sum;
    }
    let position = position_of_pixel(pixel);
    let turn = 2.0 * PI * sample_point(pixel, 5u).x;
    var total = 1.0;
    for (var i = 0; i < TAPS; i++) {
        // A sunflower spiral covers the disc evenly.
        let angle = turn + 2.399963 * f32(i);
        let place = vec2f(pixel) + 0.5 + radius * sqrt((f32(i) + 1.0) / f32(TAPS)) * vec2f(cos(angle), sin(angle));
        let other = vec2u(clamp(place, vec2f(), camera.view.size - 1.0));
        if textureLoad(guides, other, 0).x > 0.0 {
            let theirs = facing_at(other);
            let turned = distance(theirs.normal, facing.normal) / (0.03 + square(facing.roughness));
            let alike = saturate(1.0 - turned) * saturate(1.0 - 6.0 * abs(theirs.roughness - facing.roughness));
            let weight = alike * on_same_surface(facing, pixel_size_at(distance_at(pixel)), position_of_pixel(other) - position);
            sum += weight * textureLoad(reflections, other, 0);
            total += weight;
        }
    }
    return sum / total;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= textureDimensions(lit)) {
        return;
    }
    let base = textureLoad(color, pixel, 0);
    let guide = textureLoad(guides, pixel, 0);
    var moved = textureLoad(motion, pixel, 0);
    var reflected = vec3f();
    if guide.x > 0.0 {
        let facing = facing_at(pixel);
        let weights = textureLoad(specular_weights, pixel, 0);
        let traced = filtered(pixel, facing, guide.xy);
        let to_eye = direction_to_eye(pixel_ndc(pixel));
        let is_stretched = weights.a < 0.0;
        var sky: vec3f;
        if is_stretched {
            sky = -weights.a * environment_specular(facing.normal, to_eye, facing.roughness);
        } else {
            sky = environment_lobe(pixel, facing.normal, to_eye, facing.roughness, facing.reflectance);
        }
        // A screen-space ray that hit nothing may have missed what ambient occlusion found.
        let openness = min(traced.a, max(weights.a, f32(params.misses_are_sure != 0u || is_stretched)));
        reflected = weights.rgb * (traced.rgb + openness * sky * exposure.factor);
        if facing.roughness < 0.1 && luminance(reflected) > 2.0 * luminance(base.rgb) {
            moved = vec4f(guide.zw, moved.zw);
        }
    }
    textureStore(lit, pixel, vec4f(min(base.rgb + reflected, vec3f(MAX_RADIANCE)), base.a));
    textureStore(apparent_motion, pixel, moved);
}

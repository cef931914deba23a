// From scene light to the caller's texture: by a dispatch if it can be stored to, else by a draw.
#import common/exposure
#import common/random
#import common/samplers
#import composite/tone_map

@bind var color: texture_2d<f32>;
@bind var lines: texture_2d<f32>;
@bind var lut: texture_3d<f32>;
@bind var<uniform> adapted: ExposureRecord;

const MIDDLE_GREY = 0.18;

fn grade(light: vec3f) -> vec3f {
    let balanced = max((params.white_balance * vec4f(light, 0.0)).rgb, vec3f());
    var graded = max(mix(vec3f(luminance(balanced)), balanced, params.saturation), vec3f());
    if params.contrast != 1.0 {
        graded = MIDDLE_GREY * pow(max(graded / MIDDLE_GREY, vec3f(1e-9)), vec3f(params.contrast));
    }
    return min(graded, vec3f(1e18));
}

// An even pattern of one step, too fine to see, which leaves black and white pure.
fn dithered(encoded: vec3f, pixel: vec2u) -> vec3f {
    let threshold = f32(dot(pixel, R2) >> 8u) / 16777216.0;
    return encoded + (threshold - 0.5) * min(vec3f(params.dither), 2.0 * min(encoded, 1.0 - encoded));
}

fn composite(pixel: vec2u) -> vec4f {
    let scene = textureLoad(color, pixel, 0);
    var alpha = saturate(scene.a);
    let light = scene.rgb * (adapted.factor / exposure.factor) / max(alpha, 1e-4);
    var shown = tone_map(grade(light), params.tone_curve);
#if LUT
    let size = vec3f(textureDimensions(lut));
    let place = saturate((srgb_from_linear(shown) - params.lut_start) * params.lut_scale);
    shown = linear_from_srgb(textureSampleLevel(lut, linear_sampler, (place * (size - 1.0) + 0.5) / size, 0.0).rgb);
#endif
#if LINES
    let line = textureLoad(lines, pixel, 0);
    alpha = mix(alpha, 1.0, line.a);
    shown = mix(shown, line.rgb / max(line.a, 1e-6), saturate(line.a / max(alpha, 1e-6)));
#endif
    let coverage = select(1.0, alpha, params.premultiplies != 0u);
    if params.encoding == ENCODE_LINEAR {
        return vec4f(min(shown, vec3f(MAX_RADIANCE)) * coverage, alpha);
    }
    let encoded = dithered(srgb_from_linear(saturate(shown)) * coverage, pixel);
    return vec4f(select(encoded, linear_from_srgb(encoded), params.encoding == ENCODE_IN_HARDWARE), alpha);
}

#if DRAW
#import common/full_screen

@fragment
fn paint(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return composite(vec2u(position.xy));
}
#else
#if RGBA8
@bind var output: texture_storage_2d<rgba8unorm, write>;
#endif
#if RGBA16F
@bind var output: texture_storage_2d<rgba16float, write>;
#endif
#if RGBA32F
@bind var output: texture_storage_2d<rgba32float, write>;
#endif

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(output)) {
        textureStore(output, thread.xy, composite(thread.xy));
    }
}
#endif

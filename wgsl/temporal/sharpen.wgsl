// Gives back the contrast that resampling took from the history. The history itself stays as it is.
#import temporal/color

@bind var colors: texture_2d<f32>;
@bind var statistics: texture_2d<f32>;
@bind var sharpened: texture_storage_2d<rgba16float, write>;

fn sharpen(pixel: vec2i, center: vec4f, amount: f32) -> vec4f {
    let last = vec2i(textureDimensions(colors)) - 1;
    let tone = vec4f(tone_of(center.rgb), center.a);
    var low = tone;
    var high = tone;
    var around = vec4f();
    for (var i = 0; i < 4; i++) {
        let step = select(vec2i(1, 0), vec2i(0, 1), i >= 2) * (2 * (i & 1) - 1);
        let color = textureLoad(colors, clamp(pixel + step, vec2i(), last), 0);
        let neighbor = vec4f(tone_of(color.rgb), color.a);
        low = min(low, neighbor);
        high = max(high, neighbor);
        around += 0.25 * neighbor;
    }
    // Staying within the neighbours' range leaves no halo, and does not amplify noise.
    let result = clamp(tone + (tone - around) * amount, low, high);
    return vec4f(min(color_of(result.xyz), vec3f(MAX_RADIANCE)), result.a);
}

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= textureDimensions(colors)) {
        return;
    }
    var color = textureLoad(colors, thread.xy, 0);
    let amount = params.sharpness * textureLoad(statistics, thread.xy, 0).w;
    if amount > 0.01 {
        color = sharpen(vec2i(thread.xy), color, amount);
    }
    textureStore(sharpened, thread.xy, color);
}

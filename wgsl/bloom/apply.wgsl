// Takes from each pixel the light that it gave to the glow, and adds the glow.
#import bloom/filter
#import common/exposure
#import common/math

@bind var color: texture_2d<f32>;
// Alpha is the share of the light here that went into it.
@bind var glow: texture_2d<f32>;
@bind var<uniform> adapted: ExposureRecord;
@bind var bloomed: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= textureDimensions(bloomed)) {
        return;
    }
    let own = finite(textureLoad(color, thread.xy, 0));
    let spread = tap(glow, in_coarser(thread.xy)) * params.strength;
    let light = min(own.rgb * (1.0 - spread.a) + spread.rgb, vec3f(MAX_RADIANCE));
    // Straight alpha can only show light where there is coverage, so over a transparent background
    // the glow gets just as much as it needs to stay below white. What is opaque stays so.
    let veil = saturate(max3(spread.rgb) * adapted.factor / exposure.factor) * f32(params.transparent);
    textureStore(bloomed, thread.xy, vec4f(light, own.a + (1.0 - own.a) * veil));
}

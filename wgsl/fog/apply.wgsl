// Puts the fog in front of the opaque scene and the sky.
#import common/noise
#import fog/depth
#import fog/sample

@bind var color: texture_2d<f32>;
@bind var output: texture_storage_2d<rgba16float, write>;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= textureDimensions(output)) {
        return;
    }
    // Anti-aliasing turns this noise into a smoother filter than the bilinear one.
    let place = vec2f(pixel) + 0.5 + (sample_point(pixel, 3u) - 0.5) * params.dither;
    let effect = fog_at(place, opaque_distance(pixel));
    let behind = textureLoad(color, pixel, 0);
    // Fog covers a transparent background as far as it would hide one.
    let light = min(behind.rgb * effect.transmittance + effect.light, vec3f(MAX_RADIANCE));
    textureStore(output, pixel, vec4f(light, 1.0 - (1.0 - behind.a) * effect.transmittance));
}

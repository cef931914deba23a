// Starts a depth map from what the compute rasteriser drew, for the other one to add to.
#import common/full_screen

@bind var drawn: texture_2d<u32>;

@fragment
fn copy_depth(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return bitcast<f32>(textureLoad(drawn, vec2u(position.xy), 0).x);
}

// egui's triangles. Colours stay sRGB-encoded throughout, as egui expects.

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn vertex(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Varyings {
    return Varyings(vec4f(position, 0.0, 1.0), uv, color);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4f {
    return in.color * textureSample(image, image_sampler, in.uv);
}

// The scene's picture has straight alpha, as a PNG does.
@fragment
fn picture(in: Varyings) -> @location(0) vec4f {
    let texel = textureSample(image, image_sampler, in.uv);
    return vec4f(texel.rgb * texel.a, texel.a);
}

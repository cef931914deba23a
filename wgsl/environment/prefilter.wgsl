// Convolves the environment with GGX, seen head-on. Each sample reads the level of the source that
// matches the solid angle it stands for, so that few are enough (Křivánek and Colbert 2008).
#import common/random
#import common/samplers
#import environment/cube
#import environment/levels
#import shading/ggx

@bind var source: texture_cube<f32>;

fn cube_texel(texel: vec3u) -> vec3f {
    let normal = cube_direction(texel, vec2f(0.5));
    if params.level == 0.0 {
        return textureSampleLevel(source, linear_sampler, normal, 0.0).rgb;
    }
    let alpha = square(roughness_from_level(params.level, params.last_level));
    let around = basis_around(normal);
    let texel_angle = 4.0 * PI / (6.0 * square(f32(textureDimensions(source).x)));
    var sum = vec4f();
    for (var i = 0u; i < params.samples; i++) {
        let halfway = sample_visible_normal(vec3f(0.0, 0.0, 1.0), alpha, hammersley(i, params.samples));
        let to_light = reflect(vec3f(0.0, 0.0, -1.0), halfway);
        if to_light.z > 0.0 {
            let sample_angle = 4.0 / (f32(params.samples) * ggx_distribution(halfway.z, alpha));
            let level = 0.5 * log2(sample_angle / texel_angle) + 0.5;
            sum += vec4f(textureSampleLevel(source, linear_sampler, around * to_light, level).rgb, 1.0) * to_light.z;
        }
    }
    return sum.rgb / sum.a;
}

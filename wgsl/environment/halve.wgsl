// The next smaller level of a cube.
#import common/math
#import common/samplers
#import environment/cube

@bind var finer: texture_cube<f32>;

// Four taps on the corners of the finer texels overlap their neighbours', which is smoother than a
// box. Each counts by the solid angle that it stands for.
fn cube_texel(texel: vec3u) -> vec3f {
    var sum = vec4f();
    for (var i = 0u; i < 4u; i++) {
        let direction = cube_direction(texel, vec2f(quad_corner(i)) * 0.75 + 0.125);
        sum += vec4f(textureSampleLevel(finer, linear_sampler, direction, 0.0).rgb, 1.0) * pow(max3(abs(direction)), 3.0);
    }
    return sum.rgb / sum.a;
}

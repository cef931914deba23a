// An equirectangular picture onto a cube.
#import common/math
#import environment/cube

@bind var panorama: texture_2d<f32>;
// It repeats, as the picture does from side to side.
@bind var material_sampler: sampler;

fn cube_texel(texel: vec3u) -> vec3f {
    let direction = cube_direction(texel, vec2f(0.5));
    let margin = 0.5 / f32(textureDimensions(panorama).y);
    let v = clamp(acos(clamp(direction.y, -1.0, 1.0)) / PI, margin, 1.0 - margin);
    return textureSampleLevel(panorama, material_sampler, vec2f(0.5 + atan2(direction.z, direction.x) / (2.0 * PI), v), 0.0).rgb;
}

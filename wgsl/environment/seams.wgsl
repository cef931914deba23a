// Draws nothing. It only has to bind the cube.
@bind var cube: texture_cube<f32>;

@vertex
fn main() -> @builtin(position) vec4f {
    return vec4f(f32(textureDimensions(cube).x));
}

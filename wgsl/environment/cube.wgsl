// Writing one level of a cube.

@bind var faces: texture_storage_2d_array<rgba16float, write>;

// `offset` is the place within the texel, from 0 to 1.
fn cube_direction(texel: vec3u, offset: vec2f) -> vec3f {
    let p = (vec2f(texel.xy) + offset) / vec2f(textureDimensions(faces)) * 2.0 - 1.0;
    switch texel.z {
        case 0u: { return normalize(vec3f(1.0, -p.y, -p.x)); }
        case 1u: { return normalize(vec3f(-1.0, -p.y, p.x)); }
        case 2u: { return normalize(vec3f(p.x, 1.0, p.y)); }
        case 3u: { return normalize(vec3f(p.x, -1.0, -p.y)); }
        case 4u: { return normalize(vec3f(p.x, -p.y, 1.0)); }
        default: { return normalize(vec3f(-p.x, -p.y, -1.0)); }
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) texel: vec3u) {
    if all(texel.xy < textureDimensions(faces)) {
        textureStore(faces, texel.xy, texel.z, vec4f(min(cube_texel(texel), vec3f(MAX_RADIANCE)), 1.0));
    }
}

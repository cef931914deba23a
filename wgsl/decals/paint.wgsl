// What decals have made of a pixel's surface. All zeros is a pixel that they leave alone.
#import shading/surface

const PAINTED = 1u << 31u;

// Colour has 10 bits for each square root. Emission keeps the upper half of each float.
fn pack_paint(surface: Surface) -> vec4u {
    let color = vec3u(sqrt(saturate(surface.base_color)) * 1023.0 + 0.5);
    let emissive = (bitcast<vec3u>(min(surface.emissive, vec3f(1e38))) + 0x8000u) >> vec3u(16u);
    let finish = pack4x8unorm(vec4f(surface.roughness, surface.metallic, 0.0, 0.0));
    let first = PAINTED | color.r | (color.g << 10u) | (color.b << 20u);
    return vec4u(first, pack_direction(surface.normal), emissive.r | (emissive.g << 16u), finish | (emissive.b << 16u));
}

#if DECALS
@bind var decal_paint: texture_2d<u32>;
#endif

fn with_decals(bare: Surface, pixel: vec2u) -> Surface {
    var surface = bare;
#if DECALS
    let paint = textureLoad(decal_paint, pixel, 0);
    if has(paint.x, PAINTED) {
        let roots = vec3f((paint.xxx >> vec3u(0u, 10u, 20u)) & vec3u(1023u)) / 1023.0;
        surface.base_color = roots * roots;
        surface.normal = unpack_direction(paint.y);
        surface.emissive = bitcast<vec3f>(vec3u(paint.z << 16u, paint.zw & vec2u(0xffff0000u)));
        surface.roughness = unpack4x8unorm(paint.w).x;
        surface.metallic = unpack4x8unorm(paint.w).y;
    }
#endif
    return surface;
}

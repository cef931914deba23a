// Sampling a material's textures out of the shared pages.
#import common/math

@bind var<storage> materials: array<MaterialRecord>;
@bind var material_sampler: sampler;
@bind var page0: texture_2d_array<f32>;
@bind var page1: texture_2d_array<f32>;
@bind var page2: texture_2d_array<f32>;
@bind var page3: texture_2d_array<f32>;
@bind var page4: texture_2d_array<f32>;
@bind var page5: texture_2d_array<f32>;
@bind var page6: texture_2d_array<f32>;
@bind var page7: texture_2d_array<f32>;

// Both sets of texture coordinates, and their change to the next pixel.
struct Footprint {
    at: vec4f,
    dx: vec4f,
    dy: vec4f,
}

fn uv_set(slot: SlotRecord, both: vec4f) -> vec2f {
    return select(both.xy, both.zw, has(slot.sampling, SAMPLE_SECOND_UVS));
}

fn slot_size(slot: SlotRecord) -> vec2f {
    return vec2f(vec2u(slot.size & 0xffffu, slot.size >> 16u));
}

fn slot_transform(slot: SlotRecord, both: vec4f, translation: f32) -> vec2f {
    return vec3f(uv_set(slot, both), translation) * mat2x3f(slot.u_from_uv, slot.v_from_uv);
}

// One repeating sampler serves every slot, so the other modes are made by moving the coordinates.
fn address(slot: SlotRecord, at: vec2f, reach: vec2f) -> vec2f {
    let size = slot_size(slot);
    let modes = vec2u(slot.sampling) >> vec2u(0u, 1u);
    var uv = select(at, 1.0 - abs(1.0 - 2.0 * fract(at * 0.5)), (modes & vec2u(SAMPLE_MIRROR)) != vec2u());
    if has(slot.sampling, SAMPLE_NEAREST) && all(reach * size <= vec2f(1.01)) {
        uv = (floor(uv * size) + 0.5) / size;
    }
    // The filter must not reach around to the opposite edge. Once it is minifying, it also reads a
    // level whose texels are up to twice its footprint.
    let margin = min(max(0.5 / size, select(vec2f(), reach, reach * size > vec2f(1.01))), vec2f(0.5));
    return select(uv, clamp(uv, margin, 1.0 - margin), (modes & vec2u(SAMPLE_CLAMP)) != vec2u());
}

fn is_textured(material: u32, slot: u32) -> bool {
    return has(materials[material].textured, 1u << slot);
}

// White where the slot has no texture.
fn sample_slot(material: u32, index: u32, footprint: Footprint) -> vec4f {
    if !is_textured(material, index) {
        return vec4f(1.0);
    }
    return sample_texture(materials[material].slots[index], footprint);
}

fn sample_texture(slot: SlotRecord, footprint: Footprint) -> vec4f {
    let mipmapped = f32(!has(slot.sampling, SAMPLE_NO_MIPMAPS));
    var dx = slot_transform(slot, footprint.dx, 0.0) * mipmapped;
    var dy = slot_transform(slot, footprint.dy, 0.0) * mipmapped;
    let missing = (slot.sampling >> SAMPLE_MISSING_SHIFT) & 15u;
    if missing != 0u {
        // A round footprint keeps an anisotropic filter out of the missing levels too.
        let size = slot_size(slot);
        let reach = max(max(length(dx * size), length(dy * size)), 1.1 * f32(1u << missing)) / size;
        dx = vec2f(reach.x, 0.0);
        dy = vec2f(0.0, reach.y);
    }
    var uv = slot_transform(slot, footprint.at, 1.0);
    if has(slot.sampling, SAMPLE_NEAREST | SAMPLE_CLAMP | (SAMPLE_CLAMP << 1u)) {
        uv = address(slot, uv, max(abs(dx), abs(dy)));
    }
    let layer = slot.sampling >> SAMPLE_LAYER_SHIFT;
    switch slot.sampling & SAMPLE_PAGE_MASK {
        case 0u: { return textureSampleGrad(page0, material_sampler, uv, layer, dx, dy); }
        case 1u: { return textureSampleGrad(page1, material_sampler, uv, layer, dx, dy); }
        case 2u: { return textureSampleGrad(page2, material_sampler, uv, layer, dx, dy); }
        case 3u: { return textureSampleGrad(page3, material_sampler, uv, layer, dx, dy); }
        case 4u: { return textureSampleGrad(page4, material_sampler, uv, layer, dx, dy); }
        case 5u: { return textureSampleGrad(page5, material_sampler, uv, layer, dx, dy); }
        case 6u: { return textureSampleGrad(page6, material_sampler, uv, layer, dx, dy); }
        default: { return textureSampleGrad(page7, material_sampler, uv, layer, dx, dy); }
    }
}

fn base_color_at(material: u32, footprint: Footprint) -> vec4f {
    return materials[material].base_color * sample_slot(material, SLOT_BASE_COLOR, footprint);
}

fn transmission_at(material: u32, footprint: Footprint) -> f32 {
    return materials[material].transmission * sample_slot(material, SLOT_TRANSMISSION, footprint).r;
}

// The share of a surface that is glass.
fn glassiness_at(material: u32, footprint: Footprint) -> f32 {
    let metallic = materials[material].metallic * sample_slot(material, SLOT_METALLIC_ROUGHNESS, footprint).b;
    return transmission_at(material, footprint) * (1.0 - metallic);
}

// The share of a surface that is there.
fn coverage_of(material: u32, alpha: f32) -> f32 {
    let cutoff = materials[material].alpha_cutoff;
    return select(f32(alpha >= cutoff), alpha, cutoff < 0.0);
}

// What a surface must exceed to be drawn in a pixel. A see-through one takes from none to all of
// each 2×2 texels of a shadow map, which the shadow filter averages.
fn least_opacity(pixel: vec2u) -> f32 {
#if SHADOW
    return (f32(2u * ((pixel.x ^ pixel.y) & 1u) + (pixel.y & 1u)) + 0.5) / 4.0;
#else
    return 0.0;
#endif
}

fn passes_mask(material: u32, footprint: Footprint, vertex_alpha: f32, threshold: f32) -> bool {
    let base = base_color_at(material, footprint);
    var opacity = coverage_of(material, base.a * vertex_alpha);
#if SHADOW
    if materials[material].transmission > 0.0 {
        let tint = base.rgb * exp(-materials[material].extinction * materials[material].thickness);
        // However dark the glass is, its shadow is not solid.
        opacity *= 1.0 - glassiness_at(material, footprint) * max(luminance(tint), 0.25);
    }
#endif
    return opacity > threshold;
}

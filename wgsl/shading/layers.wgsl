// The optional parts of a material, at one point.
#import scene/textures

// A part only counts if its bit is in `kinds`, so all zeros is a plain material.
struct Layers {
    kinds: u32,
    specular: f32,
    specular_color: vec3f,
    coat: f32,
    coat_roughness: f32,
    coat_normal: vec3f,
    sheen_color: vec3f,
    sheen_roughness: f32,
    film: f32,
    film_ior: f32,
    // In nanometres.
    film_thickness: f32,
    anisotropy: f32,
    // The direction in which it is rougher.
    grain: vec3f,
    translucency: f32,
    translucent_color: vec3f,
    // Multiplies 1 - roughness.
    glossiness: f32,
}

// `coat_normal` and `grain` are left in tangent space. `scale` is the instance's.
fn sample_layers(material: u32, footprint: Footprint, scale: f32) -> Layers {
    let it = materials[material].layers;
    var layers = Layers(
        it.kinds, it.specular, it.specular_color, it.coat, it.coat_roughness, vec3f(0.0, 0.0, 1.0), it.sheen_color, it.sheen_roughness,
        it.film, it.film_ior, it.film_thickness.y, it.anisotropy, vec3f(it.anisotropy_turn, 0.0), it.translucency, it.translucent_color, 1.0,
    );
    var thickness = materials[material].thickness * scale;
    // A loop keeps the shader at one more copy of the sampling code.
    for (var left = materials[material].textured >> SLOT_THICKNESS; left != 0u; left &= left - 1u) {
        let slot = SLOT_THICKNESS + firstTrailingBit(left);
        let texel = sample_texture(materials[material].slots[slot], footprint);
        let signed = texel.xyz * 2.0 - 1.0;
        switch slot {
            case SLOT_THICKNESS: { thickness *= texel.g; }
            case SLOT_SPECULAR: { layers.specular *= texel.a; }
            case SLOT_SPECULAR_COLOR: { layers.specular_color *= texel.rgb; }
            case SLOT_GLOSSINESS: { layers.glossiness = texel.a; }
            case SLOT_COAT: { layers.coat *= texel.r; }
            case SLOT_COAT_ROUGHNESS: { layers.coat_roughness *= texel.g; }
            case SLOT_COAT_NORMAL: { layers.coat_normal = vec3f(signed.xy * it.coat_normal_scale, signed.z); }
            case SLOT_SHEEN_COLOR: { layers.sheen_color *= texel.rgb; }
            case SLOT_SHEEN_ROUGHNESS: { layers.sheen_roughness *= texel.a; }
            case SLOT_FILM: { layers.film *= texel.r; }
            case SLOT_FILM_THICKNESS: { layers.film_thickness = mix(it.film_thickness.x, it.film_thickness.y, texel.g); }
            case SLOT_ANISOTROPY: {
                let turn = it.anisotropy_turn;
                layers.grain = vec3f(mat2x2f(turn, vec2f(-turn.y, turn.x)) * signed.xy, 0.0);
                layers.anisotropy *= texel.b;
            }
            case SLOT_TRANSLUCENCY: { layers.translucency *= texel.a; }
            default: { layers.translucent_color *= texel.rgb; }
        }
    }
    layers.translucent_color *= exp(-min(materials[material].extinction * thickness, vec3f(80.0)));
    return layers;
}

// The slot whose coordinates give the tangents of a mesh that has none.
fn tangent_slot(material: u32) -> u32 {
    let other = select(SLOT_ANISOTROPY, SLOT_COAT_NORMAL, is_textured(material, SLOT_COAT_NORMAL));
    return select(other, SLOT_NORMAL, is_textured(material, SLOT_NORMAL));
}

// What the marcher keeps of a pixel, in two layers, so that no other pass needs the caller's code.
#import common/exposure
#import common/shared_exponent
#import shading/surface

// The distance, the two normals, and the motion across the picture.
fn pack_shape(surface: Surface, motion: vec3f) -> vec4u {
    return vec4u(bitcast<u32>(distance_of(surface.position)), pack_direction(surface.face_normal), pack_direction(surface.normal), pack2x16float(motion.xy));
}

// The material, and the motion in depth.
fn pack_look(surface: Surface, motion: vec3f) -> vec4u {
    let rest = pack4x8unorm(vec4f(0.0, 0.0, surface.metallic, surface.occlusion)) | pack2x16float(vec2f(motion.z, 0.0));
    return vec4u(pack_light(surface.base_color), pack2x16float(vec2f(surface.roughness, surface.ior)), rest, pack_light(surface.emissive * exposure.factor));
}

fn unpack_marched(shape: vec4u, look: vec4u, ndc: vec2f) -> Surface {
    var surface = Surface();
    surface.position = position_at(ndc, bitcast<f32>(shape.x));
    surface.to_eye = direction_to_eye(ndc);
    surface.face_normal = unpack_direction(shape.y);
    surface.unmapped_normal = surface.face_normal;
    surface.normal = unpack_direction(shape.z);
    surface.base_color = unpack_light(look.x);
    surface.roughness = unpack2x16float(look.y).x;
    surface.ior = unpack2x16float(look.y).y;
    surface.metallic = unpack4x8unorm(look.z).z;
    surface.occlusion = unpack4x8unorm(look.z).w;
    surface.emissive = unpack_light(look.w) / exposure.factor;
    return surface;
}

fn unpack_marched_motion(shape: vec4u, look: vec4u) -> vec3f {
    return vec3f(unpack2x16float(shape.w), unpack2x16float(look.z & 0xffffu).x);
}

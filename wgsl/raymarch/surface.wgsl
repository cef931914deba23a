// From a point on a distance function's surface to the material there.
#import raymarch/march
#import shading/surface

// From the corners of a tetrahedron, in a loop so that the function is inlined once.
fn gradient_at(hit: Marched, width: f32) -> vec3f {
    let reach = 0.25 * width;
    var sum = vec3f();
    for (var i = 0u; i < 4u; i++) {
        let corner = vec3f((vec3u(9u, 12u, 10u) >> vec3u(i)) & vec3u(1u)) * 2.0 - 1.0;
        sum += corner * user_sdf(hit.point + corner * reach, sdfs[hit.volume].parameters);
    }
    return normalize_or(select(sum, hit.cut, any(hit.cut != vec3f())), vec3f(0.0, 1.0, 0.0));
}

// The directions of U and V, as seen from outside, for a texture projected along an axis.
fn projection_along(axis: u32, normal: vec3f) -> mat2x3f {
    var facing = vec3f();
    facing[axis] = sign_not_zero(normal[axis]);
    let down = select(vec3f(0.0, -1.0, 0.0), vec3f(0.0, 0.0, facing.y), axis == 1u);
    return mat2x3f(cross(facing, down), down);
}

fn marched_surface(hit: Marched, beam: Beam, gradient: vec3f) -> Surface {
    let material = sdfs[hit.volume].material;
    let width = width_in(hit.volume, beam, hit.t) * camera.texture_sharpness;
    var shares = pow(max(abs(gradient), vec3f(1e-6)), vec3f(6.0));
    shares = max(shares / dot(shares, vec3f(1.0)) - 0.01, vec3f());
    shares /= dot(shares, vec3f(1.0));

    var surface = Surface();
    var bump = vec3f();
    for (var axis = 0u; axis < 3u; axis++) {
        let share = shares[axis];
        if share > 0.0 {
            let along = projection_along(axis, gradient);
            let footprint = Footprint((hit.point * along).xyxy, vec4f(width, 0.0, width, 0.0), vec4f(0.0, width, 0.0, width));
            let packed = sample_slot(material, SLOT_METALLIC_ROUGHNESS, footprint);
            surface.base_color += share * base_color_at(material, footprint).rgb;
            surface.metallic += share * materials[material].metallic * packed.b;
            surface.roughness += share * materials[material].roughness * packed.g;
            surface.occlusion += share * mix(1.0, sample_slot(material, SLOT_OCCLUSION, footprint).r, materials[material].occlusion_strength);
            surface.emissive += share * materials[material].emissive * sample_slot(material, SLOT_EMISSIVE, footprint).rgb;
            if is_textured(material, SLOT_NORMAL) {
                let mapped = sample_slot(material, SLOT_NORMAL, footprint).xyz * 2.0 - 1.0;
                bump += along * (mapped.xy * vec2f(share, -share)) * materials[material].normal_scale / max(mapped.z, 0.1);
            }
        }
    }
    let inverse = linear_part(sdfs[hit.volume].inverse);
    surface.ior = materials[material].ior;
    surface.position = beam.origin + beam.direction * hit.t;
    surface.to_eye = -normalize(beam.direction);
    surface.face_normal = normalize_or(gradient * inverse, surface.to_eye);
    surface.normal = turned_to_eye(normalize_or((gradient + bump - gradient * dot(gradient, bump)) * inverse, surface.to_eye), surface.to_eye);
    return surface;
}

// The light that reaches a surface straight from directional, point and spot lights.
#import lights/grid
#import shading/brdf
#import shadows/sample

@bind var<storage> light_grid: array<u32>;

fn receiver_of(surface: Surface) -> Receiver {
    let slack = camera.view.lod_scale * spread_at(length(surface.position));
    return Receiver(surface.position, surface.face_normal, 0.5 * slack);
}

fn sun_light(surface: Surface, lobes: Lobes) -> vec3f {
    var sum = vec3f();
    for (var index = 0u; index < lighting.sun_count; index++) {
        let light = lights[index];
        var visibility = f32(dot(lobes.normal, light.back) > 0.0);
        if light.shadow != 0u && visibility > 0.0 {
            visibility = sun_visibility(light.shadow - 1u, receiver_of(surface), distance_of(surface.position));
        }
        sum += light.color * visibility * reflectance(lobes, light.back);
    }
    return sum;
}

// The direction to a local light, and the lux that arrive for each of its candela.
fn incidence(light: LightRecord, position: vec3f) -> vec4f {
    let offset = light_position(light) - position;
    let squared = max(dot(offset, offset), 1e-20);
    let to_light = offset * inverseSqrt(squared);
    let window = saturate(1.0 - square(squared * square(light.inverse_range)));
    let cone = saturate(dot(to_light, light.back) * light.cone_scale + light.cone_offset);
    return vec4f(to_light, window * cone * cone / squared);
}

fn local_light(light: LightRecord, surface: Surface, lobes: Lobes) -> vec3f {
    var arriving = incidence(light, surface.position);
    if arriving.w <= 0.0 || dot(lobes.normal, arriving.xyz) <= 0.0 {
        return vec3f();
    }
    if light.shadow != 0u {
        arriving.w *= local_visibility(light.shadow - 1u, receiver_of(surface), -arriving.xyz);
    }
    return light.color * arriving.w * reflectance(lobes, arriving.xyz);
}

fn binned_light(cell: u32, surface: Surface, lobes: Lobes) -> vec3f {
    var sum = vec3f();
    for (var summary = 0u; summary < lighting.summary_words; summary++) {
        for (var words = light_grid[grid_index(cell, summary)]; words != 0u; words &= words - 1u) {
            let word = summary * 32u + firstTrailingBit(words);
            for (var bits = light_grid[grid_index(cell, lighting.summary_words + word)]; bits != 0u; bits &= bits - 1u) {
                sum += local_light(lights[lighting.sun_count + word * 32u + firstTrailingBit(bits)], surface, lobes);
            }
        }
    }
    return sum;
}

fn direct_light(pixel: vec2u, surface: Surface, lobes: Lobes) -> vec3f {
    return sun_light(surface, lobes) + binned_light(cell_at(pixel, distance_of(surface.position)), surface, lobes);
}

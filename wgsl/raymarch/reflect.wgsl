// The acceleration structure holds only meshes. This follows each traced ray again, as far as it
// got, and puts a batch's surface in place of what it found if that is in the way.
#import common/exposure
#import environment/sample
#import raymarch/surface
#import reflections/sample
#import shading/direct

@bind var traced_lights: texture_2d<f32>;
@bind var traced_details: texture_2d<u32>;
@bind var sample_lights: texture_storage_2d<rgba16float, write>;
@bind var sample_details: texture_storage_2d<rgba32uint, write>;

fn light_of(surface: Surface) -> vec3f {
    var walk = lights_in(cell_index(world_cell(surface.position)));
    let lobes = lobes_of(surface);
    let around = lobes.diffuse * environment_diffuse(lobes.normal)
        + lobes.gloss.reflectance * environment_specular(lobes.normal, lobes.to_eye, surface.roughness);
    var sum = surface.emissive + around * surface.occlusion;
    for (var index = 0u; index < lighting.sun_count; index++) {
        let light = lights[index];
        sum += light.color * abs(mapped_sun_visibility(light, receiver_of(surface, 1.0))) * reflectance(lobes, light.back);
    }
    while next_light(&walk) {
        sum += local_light(lights[walk.light], surface, lobes);
    }
    return sum;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= params.end) {
        return;
    }
    var light = textureLoad(traced_lights, pixel, 0);
    var details = textureLoad(traced_details, pixel, 0);
    let traced = unpack_sample(light, details);
    let facing = facing_at(pixel);
    let distance = distance_at(pixel);
    if traced.reach > 0.0 {
        let width = pixel_size_at(distance);
        let origin = position_of_pixel(pixel) + facing.face_normal * 0.5 * width;
        let beam = Beam(origin, traced.direction, 0.0, traced.reach * distance, width, select(pixel_size_at(1.0), 0.0, is_orthographic()));
        let hit = march(beam);
        if hit.found {
            var surface = marched_surface(hit, beam, gradient_at(hit, width_in(hit.volume, beam, hit.t)));
            surface.roughness = max(surface.roughness, facing.roughness);
            light = vec4f(without_fireflies(light_of(surface) * exposure.factor, facing.roughness), 0.0);
            let reach = max(hit.t / distance, 1e-4);
            details = pack_details(Sample(traced.direction, reach, light.rgb, 0.0, traced.sky_luminance, vec3f(), vec3f(), surface.normal));
        }
    }
    textureStore(sample_lights, pixel, light);
    textureStore(sample_details, pixel, details);
}

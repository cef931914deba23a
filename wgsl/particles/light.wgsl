// Lights a particle as a ball that scatters all around, a little more of it back to the light.
#import environment/sample
#import shading/direct

// Over all directions of the light, it adds up to 1.
fn scattering(normal: vec3f, to_light: vec3f) -> f32 {
    return (1.0 + 0.6 * dot(normal, to_light)) / (4.0 * PI);
}

// The luminance of a white particle.
fn light_on_particle(position: vec3f, normal: vec3f) -> vec3f {
    let distance = distance_of(position);
    let pixel = vec2u(clamp(screen_position(position), vec2f(), camera.view.size - 1.0));
    var walk = lights_in(cell_at(pixel, distance));
    var sum = mix(environment_diffuse(-normal), environment_diffuse(normal), 0.7);
    for (var index = 0u; index < lighting.sun_count; index++) {
        let light = lights[index];
        var visibility = 1.0;
        if has_shadow_map(light) {
            visibility = sun_visibility(first_shadow_view(light), Receiver(position, light.back, 0.0), distance);
        }
        sum += light.color * visibility * scattering(normal, light.back);
    }
    while next_light(&walk) {
        let light = lights[walk.light];
        var arriving = incidence(light, position);
        if arriving.w > 0.0 && has_shadow_map(light) {
            arriving.w *= local_visibility(first_shadow_view(light), Receiver(position, arriving.xyz, 0.0), -arriving.xyz);
        }
        sum += light.color * arriving.w * scattering(normal, arriving.xyz);
    }
    return sum;
}

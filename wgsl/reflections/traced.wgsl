// Follows reflection rays through the acceleration structure, and shades what they hit.
#import rays/lights
#import reflections/launch
#import shading/surroundings

// A path goes on only while it could change the pixel by more than this share of what it finds.
const WORTH_A_BOUNCE = 0.15;

fn follow(launch: Launch) -> Sample {
    var sample = missed();
    // What is drawn may be a coarser mesh than the one that is traced.
    let slack = camera.view.lod_scale * spread_at(length(launch.position));
    let origin = lifted(launch.position + launch.facing.face_normal * 0.5 * slack, launch.facing.face_normal);
    var ray = Ray(origin, launch.direction, 0.0, FAR, 2.0 * slack / max(dot(launch.direction, launch.facing.face_normal), 0.1));
    // The cone around the ray decides how blurred textures are.
    var width = pixel_size_at(launch.distance);
    var spread = select(pixel_size_at(1.0), 0.0, is_orthographic()) + 0.5 * square(launch.facing.roughness);
    var roughness = launch.facing.roughness;
    // Light counts towards `sample.light` until the path's first diffuse bounce, then `sample.bounce`.
    var bounced = false;
    var throughput = vec3f(1.0);
    var importance = launch.weight;

    for (var depth = 0u; depth <= params.bounces; depth++) {
        let hit = first_visible(ray, width, spread);
        var light = vec3f();
        var next = vec3f();
        var diffuse = false;
        if hit.distance < 0.0 {
            if depth == 0u {
                break;
            }
            light = environment_at(ray.direction, roughness * 0.7);
        } else {
            if depth == 0u {
                sample.reach = hit.distance / launch.distance;
                sample.openness = 0.0;
            }
            width += spread * hit.distance;
            let surface = surface_of(hit, ray, width);
            var lobes = lobes_of(surface);
            // A highlight seen by way of a rough lobe is as wide as that lobe, and would be a firefly.
            lobes.alpha = max(lobes.alpha, square(roughness));
#if LAYERS
            lobes.extra.coat_alpha = max(lobes.extra.coat_alpha, square(roughness));
#endif
            let gloss = over_horizon(surface, lobes);
            let ambient = open_ambient(surface);
            let origin = lifted(surface.position, surface.face_normal);
            light = extra_light(launch.pixel, surface, lobes, ambient) + traced_direct_light(surface, lobes, importance * exposure.factor);

            // The stronger lobe is followed, and the other one is lit by the open environment.
            let random = fract(ray_point(launch.pixel, 6u) + f32(depth) * vec2f(0.38, 0.62));
            diffuse = max3(lobes.diffuse) > max3(gloss.reflectance);
            next = select(gloss.reflectance, lobes.diffuse, diffuse);
            let followed = f32(depth < params.bounces) * saturate(importance * max3(next) / WORTH_A_BOUNCE - 1.0);
            let unfollowed = 1.0 - select(vec2f(0.0, followed), vec2f(followed, 0.0), diffuse);
            let openness = gloss_openness(ambient, gloss, lobes.to_eye);
            light += unfollowed.x * lobes.diffuse * ambient.diffuse;
            light += unfollowed.y * gloss.reflectance * environment_specular(gloss.normal, lobes.to_eye, gloss.roughness) * openness;
            next *= followed;
            roughness = max(roughness, select(gloss.roughness, DIFFUSED, diffuse));
            spread += 0.5 * roughness * roughness;
            let angle = 2.0 * PI * random.y;
            let cosine_lobe = basis_around(lobes.normal) * vec3f(sqrt(random.x) * vec2f(cos(angle), sin(angle)), sqrt(1.0 - random.x));
            let mirrored = scatter(gloss.normal, surface.face_normal, lobes.to_eye, gloss.roughness, random);
            ray = Ray(origin, select(mirrored, above(surface.face_normal, cosine_lobe), diffuse), 0.0, FAR, 0.0);
            sample.bounce_normal = select(lobes.normal, sample.bounce_normal, bounced);
        }

        light = min(light * throughput * exposure.factor, vec3f(select(MAX_RADIANCE, 8.0, bounced)));
        sample.light += select(light, vec3f(), bounced);
        sample.bounce += select(vec3f(), light, bounced);
        if max3(next) == 0.0 {
            break;
        }
        importance *= max3(next);
        throughput *= next;
        if diffuse && !bounced {
            bounced = true;
            sample.bounce_albedo = throughput;
            throughput = vec3f(1.0);
        }
    }
    return sample;
}

#if PIPELINE
@ray_generation
fn main(@builtin(ray_invocation_id) ray: vec3u) {
    send(ray.x);
}
#else
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    send(list_index(thread));
}
#endif

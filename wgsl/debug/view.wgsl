// Paints one of the renderer's inner quantities, as light for a plain linear display.
#import common/random
#import decals/paint
#import shading/ambient
#import shading/direct
#import shading/visible

@bind var picture: texture_storage_2d<rgba16float, write>;

// This many lights reach the end of the scale.
const MOST_LIGHTS = 64.0;

// From blue at 0, through green, to red at 1.
fn heat(value: f32) -> vec3f {
    return saturate(vec3f(4.0 * value - 2.0, 2.0 - abs(4.0 * value - 2.0), 2.0 - 4.0 * value));
}

fn lights_in_cell(cell: u32) -> u32 {
    var count = 0u;
    var walk = lights_in(cell);
    while next_light(&walk) {
        count++;
    }
    return count;
}

// Red, green, blue and yellow, then darker ones, for the strongest sun. Grey is beyond the last.
fn cascade_color(distance: f32) -> vec3f {
    if lighting.sun_count > 0u && has_shadow_map(lights[0]) {
        let first = first_shadow_view(lights[0]);
        for (var index = 0u; index <= shadow_views[first].following; index++) {
            if distance < shadow_views[first + index].ends_at {
                let hue = index % 4u;
                return vec3f(vec3(hue == 0u || hue == 3u, hue == 1u || hue == 3u, hue == 2u)) / f32(1u + 3u * (index / 4u));
            }
        }
    }
    return vec3f(0.2);
}

fn paint(pixel: vec2u) -> vec3f {
    let id = textureLoad(ids, pixel, 0).x;
    if id == NO_TRIANGLE {
        return vec3f(f32(params.view == VIEW_DEPTH || params.view == VIEW_OCCLUSION) + MAX_RADIANCE * f32(params.view == VIEW_REFLECTIONS));
    }
    let surface = with_decals(visible_surface(id, pixel), pixel);
    let distance = distance_of(surface.position);
    let lobes = lobes_of(surface);
    let ambient = ambient_at(pixel, surface, lobes);
    // Keeps shapes readable under flat colours.
    let relief = 0.4 + 0.6 * lobes.n_dot_v;
    switch params.view {
        case VIEW_NORMALS: {
            return 0.5 + 0.5 * surface.normal;
        }
        case VIEW_ROUGHNESS: {
            return vec3f(surface.roughness);
        }
        case VIEW_DEPTH: {
            return vec3f(saturate((distance - params.nearest) / (params.farthest - params.nearest)));
        }
        case VIEW_OCCLUSION: {
            return vec3f(ambient.openness);
        }
        case VIEW_BOUNCE: {
            return ambient.blockers * (1.0 - ambient.openness) * exposure.factor;
        }
        case VIEW_REFLECTIONS: {
            // All other light, which `debug/inspect` takes away from the picture.
            return (extra_light(pixel, surface, lobes, ambient) + direct_light(pixel, surface, lobes) + lobes.diffuse * ambient.diffuse) * exposure.factor;
        }
        case VIEW_CLUSTERS: {
            let color = select(random3(vec3u(draws[id / MAX_CLUSTER_TRIANGLES].header, visible_instance(id), 0u)), vec3f(0.7), id == MARCHED);
            return color * color * relief;
        }
        case VIEW_LIGHTS: {
            let count = f32(lights_in_cell(cell_at(pixel, distance)));
            return select(heat(log2(max(count, 1.0)) / log2(MOST_LIGHTS)), vec3f(0.02), count == 0.0) * relief;
        }
        default: {
            return cascade_color(distance) * relief;
        }
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(picture)) {
        textureStore(picture, thread.xy, vec4f(clamp(paint(thread.xy), vec3f(), vec3f(MAX_RADIANCE)), 1.0));
    }
}

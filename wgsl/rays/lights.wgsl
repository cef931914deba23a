// Direct light at a ray's hit, which may be anywhere. Shadow maps serve where they cover it, as
// they cost less and match what the camera sees; elsewhere a ray decides.
#import rays/scene
#import shading/direct

// Local lights that would add less than this to the pre-exposed pixel get no shadow ray.
const WORTH_A_SHADOW = 0.025;
const MAX_SHADOW_RAYS = 4;

// `importance` is what the result will be multiplied by.
fn traced_direct_light(surface: Surface, lobes: Lobes, importance: f32) -> vec3f {
    var sum = vec3f();
    var rays = 0;
    var walk = lights_in(cell_index(world_cell(surface.position)));
    // Suns and local lights share a loop, so that the shader has one shadow ray in it, not two.
    for (var index = 0u; index < lighting.sun_count + lighting.local_count; index++) {
        let is_sun = index < lighting.sun_count;
        if !is_sun && !next_light(&walk) {
            break;
        }
        let light = lights[select(walk.light, index, is_sun)];
        let arriving = select(incidence(light, surface.position), vec4f(light.back, 1.0), is_sun);
        let reflected = light.color * arriving.w * reflectance(lobes, arriving.xyz);
        if max3(reflected) <= 0.0 {
            continue;
        }
        let receiver = Receiver(surface.position, surface.face_normal * lit_side(lobes, arriving.xyz), 0.0);
        let origin = lifted(receiver.position, receiver.normal);
        var visibility = -1.0;
        if is_sun {
            visibility = mapped_sun_visibility(light, receiver);
        } else if has_shadow_map(light) {
            visibility = local_visibility(first_shadow_view(light), receiver, -arriving.xyz);
        }
        let kind = select(select(SHADOWS_OF_SPOTS, SHADOWS_OF_POINTS, light.cone_scale == 0.0), SHADOWS_OF_SUNS, is_sun);
        let casts = has(light.shadow, LIGHT_CASTS_SHADOWS) && has(params.shadowed_kinds, kind);
        if visibility < 0.0 && casts && rays < MAX_SHADOW_RAYS && (is_sun || max3(reflected) * importance > WORTH_A_SHADOW) {
            let end = select(0.999 * distance(light_position(light), origin), FAR, is_sun);
            visibility = f32(!is_shadowed(Ray(origin, arriving.xyz, 0.0, end, 0.0)));
            rays++;
        }
        sum += reflected * abs(visibility);
    }
    return sum;
}

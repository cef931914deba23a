// What a metal mirrors depends on who looks, so its surfels cannot pass on what the camera saw.
#import ambient/surfel
#import common/exposure
#import environment/sample
#import shading/direct
#import shading/visible

@bind var shown_radiances: texture_2d<f32>;
@bind var radiances: texture_storage_2d<rgba16float, write>;
// What it mirrors of the strongest sun. RGB: exposed lux, times its reflectance. A: its lobe's alpha.
@bind var glints: texture_storage_2d<rgba16float, write>;

// In exposed lux. A sun that is brighter still would leave specks.
const BRIGHTEST_SUN = 24.0;

fn glint_of(surface: Surface) -> vec4f {
    if lighting.sun_count == 0u {
        return vec4f();
    }
    let lobes = lobes_of(surface);
    let lux = lights[0].color * sunlit_share(lights[0], surface, f32(dot(surface.face_normal, lights[0].back) > 0.0)) * exposure.factor;
    return vec4f(min(lux * lobes.f0 * surface.metallic, vec3f(BRIGHTEST_SUN)), max(lobes.alpha, square(DIFFUSED)));
}

// The camera often sees a thing's own image at its foot, but from the thing the same spot of the
// mirror shows what is beyond. That is taken to be the environment, unless the camera sees it darker.
fn seen_from_nearby(metal: Surface, shown: vec3f) -> vec3f {
    let open = (metal.base_color * environment_diffuse(metal.normal) + metal.emissive) * exposure.factor;
    let beyond = open * min(max3(shown) / max(max3(open), 1e-9), 1.0);
    return mix(shown, beyond, metal.metallic * (1.0 - square(metal.roughness)));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if any(thread.xy >= block_count()) {
        return;
    }
    let pixel = pixel_of_block(thread.xy);
    var radiance = textureLoad(shown_radiances, thread.xy, 0);
    var glint = vec4f();
    let id = textureLoad(ids, pixel, 0).x;
    if id != NO_TRIANGLE && (id == MARCHED || materials[instances[visible_instance(id)].material].metallic > 0.0) {
        let metal = visible_surface(id, pixel);
        radiance = vec4f(seen_from_nearby(metal, radiance.rgb / max(radiance.a, 1e-6)), 1.0) * radiance.a;
        glint = glint_of(metal);
    }
    textureStore(radiances, thread.xy, radiance);
    textureStore(glints, thread.xy, glint);
}

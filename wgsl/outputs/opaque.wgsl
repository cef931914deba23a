// What the caller may know of a pixel's opaque surface.
#import decals/paint
#import shading/visible

#if SDFS
@bind var marched_volumes: texture_2d<u32>;
#endif

// What `Scene::identify` takes.
fn item_at(pixel: vec2u) -> u32 {
    let id = textureLoad(ids, pixel, 0).x;
    if id == NO_TRIANGLE {
        return 0u;
    }
#if SDFS
    if id == MARCHED {
        return FIRST_SDF_ID + textureLoad(marched_volumes, pixel, 0).x;
    }
#endif
    return FIRST_OBJECT_ID + visible_instance(id);
}

// With the roughness.
fn normal_at(pixel: vec2u) -> vec4f {
    let id = textureLoad(ids, pixel, 0).x;
    if id == NO_TRIANGLE {
        return vec4f();
    }
    let surface = with_decals(visible_surface(id, pixel), pixel);
    return vec4f(surface.normal, surface.roughness);
}

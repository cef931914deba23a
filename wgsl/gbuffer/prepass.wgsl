// Describes each pixel's surface, its motion, or both, for the screen-space passes.
#import decals/paint
#import gbuffer/format
#import gbuffer/motion
#import shading/brdf
#import shading/visible

#if SURFACES
@bind var distances: texture_storage_2d<r32float, write>;
@bind var facings: texture_storage_2d<rg32uint, write>;
#endif
#if MOTION
@bind var motion: texture_storage_2d<rgba16float, write>;

fn visible_motion(id: u32, pixel: vec2u) -> vec3f {
#if SDFS
    if id == MARCHED {
        return unpack_marched_motion(textureLoad(marched, pixel, 0, 0), textureLoad(marched, pixel, 1, 0));
    }
#endif
    let triangle = visible_triangle(id);
    let weights = visible_weights(triangle, pixel_ndc(pixel)).at;
    let position = point_on(triangle, weights);
    return motion_between(vec4f(position, 1.0), vec4f(last_position(visible_instance(id), triangle, weights), 1.0));
}
#endif

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= textureDimensions(ids)) {
        return;
    }
    let ndc = pixel_ndc(pixel);
    let to_eye = direction_to_eye(ndc);
    let id = textureLoad(ids, pixel, 0).x;
    if id == NO_TRIANGLE {
#if SURFACES
        textureStore(distances, pixel, vec4f(SKY_DISTANCE));
        textureStore(facings, pixel, pack_facing(Facing(to_eye, to_eye, 1.0, 0.0)).xyxy);
#endif
#if MOTION
        // An orthographic camera sees one colour of the sky, which cannot be seen to move.
        let direction = vec4f(-to_eye, 0.0);
        textureStore(motion, pixel, vec4f(select(motion_between(direction, direction).xy, vec2f(), is_orthographic()), 0.0, 0.0));
#endif
        return;
    }
#if SURFACES
    // The compiler drops the parts of the material that are not stored.
    let surface = with_decals(visible_surface(id, pixel), pixel);
    var facing = Facing(surface.normal, surface.face_normal, 1.0, 0.0);
#if ROUGHNESS
    let gloss = lobes_of(surface).gloss;
    facing = Facing(gloss.normal, surface.face_normal, gloss.roughness, max3(gloss.reflectance));
#endif
    textureStore(distances, pixel, vec4f(distance_of(surface.position)));
    textureStore(facings, pixel, pack_facing(facing).xyxy);
#endif
#if MOTION
    textureStore(motion, pixel, vec4f(visible_motion(id, pixel), 0.0));
#endif
}

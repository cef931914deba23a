// The two ways of asking the acceleration structure. All else about rays is shared between them.

@bind var structure: acceleration_structure;

struct Hit {
    // Negative for a miss.
    distance: f32,
    instance: u32,
    triangle: u32,
    is_front: u32,
}

const MISS = Hit(-1.0, 0u, 0u, 0u);
// What `hit_kind` is for the front of a triangle.
const FRONT_FACE = 0xfeu;

#if PIPELINE
enable wgpu_ray_tracing_pipeline;
enable primitive_index;

var<ray_payload> asked: Hit;
var<incoming_ray_payload> answer: Hit;

fn cast_ray(ray: RayDesc) -> Hit {
    traceRay(structure, ray, &asked);
    return asked;
}

@closest_hit @incoming_payload(answer)
fn on_hit(@builtin(ray_t_current_max) distance: f32, @builtin(instance_index) instance: u32, @builtin(primitive_index) triangle: u32, @builtin(hit_kind) kind: u32) {
    answer = Hit(distance, instance, triangle, u32(kind == FRONT_FACE));
}

@miss @incoming_payload(answer)
fn on_miss() {
    answer = MISS;
}
#else
enable wgpu_ray_query;

fn cast_ray(ray: RayDesc) -> Hit {
    var query: ray_query;
    rayQueryInitialize(&query, structure, ray);
    // Every instance is opaque to the structure, so there are no candidates to confirm.
    _ = rayQueryProceed(&query);
    let found = rayQueryGetCommittedIntersection(&query);
    let distance = select(found.t, -1.0, found.kind == RAY_QUERY_INTERSECTION_NONE);
    return Hit(distance, found.instance_index, found.primitive_index, u32(found.front_face));
}
#endif

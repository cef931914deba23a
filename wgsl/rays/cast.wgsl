// The two ways of asking the acceleration structure. All else about rays is shared between them.

@bind var structure: acceleration_structure;

// The flag that stops a ray at any hit, not the nearest.
const ANY_HIT = 4u;

struct Hit {
    // Negative for a miss.
    distance: f32,
    instance: u32,
    triangle: u32,
}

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
fn on_hit(@builtin(ray_t_current_max) distance: f32, @builtin(instance_index) instance: u32, @builtin(primitive_index) triangle: u32) {
    answer = Hit(distance, instance, triangle);
}

@miss @incoming_payload(answer)
fn on_miss() {
    answer = Hit(-1.0, 0u, 0u);
}
#else
enable wgpu_ray_query;

fn cast_ray(ray: RayDesc) -> Hit {
    var query: ray_query;
    rayQueryInitialize(&query, structure, ray);
    // Every instance is opaque to the structure, so there are no candidates to confirm.
    _ = rayQueryProceed(&query);
    let found = rayQueryGetCommittedIntersection(&query);
    return Hit(select(found.t, -1.0, found.kind == RAY_QUERY_INTERSECTION_NONE), found.instance_index, found.primitive_index);
}
#endif

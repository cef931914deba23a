// Rays against the scene as it is drawn. The structure knows nothing of alpha masks, so a ray that
// meets a hole starts again behind it.
#import common/random
#import rays/cast
#import shading/surface

@bind var<storage> mesh_indices: array<u32>;
@bind var<storage> first_indices: array<u32>;

const FAR = 1e18;
// A ray that has passed through this many surfaces counts as a miss.
const MAX_RESTARTS = 12;

// Relative to the camera.
struct Ray {
    origin: vec3f,
    direction: vec3f,
    start: f32,
    end: f32,
    // The back of a surface nearer than this is taken for the one that the ray started in.
    blind: f32,
}

// Far enough off a surface that rounding cannot put it back under.
fn lifted(position: vec3f, normal: vec3f) -> vec3f {
    return position + normal * (4e-6 * (max3(abs(position)) + max3(abs(params.eye))) + params.least_lift);
}

fn describe(ray: Ray, flags: u32, mask: u32) -> RayDesc {
    return RayDesc(flags, mask, ray.start, ray.end, ray.origin + params.eye, ray.direction);
}

fn triangle_of(hit: Hit) -> Triangle {
    let instance = instances[hit.instance];
    let first = first_indices[instance.mesh] + 3u * hit.triangle;
    return load_triangle(instance, vec3u(mesh_indices[first], mesh_indices[first + 1u], mesh_indices[first + 2u]));
}

// The triangle as the ray sees it, which makes the ray a pixel at the origin.
fn corners_along(triangle: Triangle, ray: Ray) -> mat3x3f {
    let local = relative_from_local(triangle.instance.pose, camera.view);
    let around = basis_around(-ray.direction);
    var corners: mat3x3f;
    for (var i = 0; i < 3; i++) {
        corners[i] = vec3f(((transform_point(local, triangle.corners[i]) - ray.origin) * around).xy, 1.0);
    }
    return corners;
}

fn surface_of(hit: Hit, ray: Ray, width: f32) -> Surface {
    let triangle = triangle_of(hit);
    return surface_at(triangle, weights_at(corners_along(triangle, ray), vec2f(), vec2f(width)), -ray.direction);
}

fn is_solid(hit: Hit, ray: Ray, width: f32) -> bool {
    if hit.is_front == 0u && hit.distance < ray.blind {
        return false;
    }
#if MASKS
    if has(instances[hit.instance].flags, INSTANCE_MASKED) {
        let triangle = triangle_of(hit);
        let paint = triangle_paint(triangle.instance, triangle.indices);
        // A blended surface stops as many of the rays as its alpha says, and glass lets its share through.
        var chance = random3(bitcast<vec3u>(ray.direction) + bitcast<u32>(hit.distance)).x;
        let weights = weights_at(corners_along(triangle, ray), vec2f(), vec2f(width));
#if GLASS
        if materials[triangle.instance.material].transmission > 0.0 {
            chance = (chance + 1e-6) / max(1.0 - glassiness_at(triangle.instance.material, footprint_of(paint, weights)), 1e-9);
        }
#endif
        return is_covered(triangle.instance.material, paint, weights, chance);
    }
#endif
    return true;
}

fn first_solid(whole: Ray, mask: u32, width: f32, spread: f32) -> Hit {
    var ray = whole;
    for (var i = 0; i < MAX_RESTARTS; i++) {
        let hit = cast_ray(describe(ray, select(0u, RAY_FLAG_CULL_BACK_FACING, mask == RAY_VISIBLE), mask));
        if hit.distance < 0.0 || is_solid(hit, ray, width + spread * hit.distance) {
            return hit;
        }
        ray.start = min(hit.distance * 1.00001 + params.least_lift, ray.end);
    }
    return MISS;
}

fn first_visible(ray: Ray, width: f32, spread: f32) -> Hit {
    return first_solid(ray, RAY_VISIBLE, width, spread);
}

fn is_shadowed(ray: Ray) -> bool {
    if cast_ray(describe(ray, RAY_FLAG_TERMINATE_ON_FIRST_HIT, RAY_OPAQUE_CASTER)).distance >= 0.0 {
        return true;
    }
#if MASKS
    return first_solid(ray, RAY_MASKED_CASTER, 0.0, 0.0).distance >= 0.0;
#else
    return false;
#endif
}

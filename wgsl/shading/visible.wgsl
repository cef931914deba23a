// From a pixel of the visibility buffer to its triangle, and the place on it.
#import shading/surface

@bind var ids: texture_2d<u32>;
@bind var<storage> draws: array<DrawnCluster>;

fn visible_instance(id: u32) -> u32 {
    return draws[id / MAX_CLUSTER_TRIANGLES].owner & INSTANCE_MASK;
}

fn visible_triangle(id: u32) -> Triangle {
    let header = draws[id / MAX_CLUSTER_TRIANGLES].header;
    return load_triangle(instances[visible_instance(id)], triangle_indices(header, id % MAX_CLUSTER_TRIANGLES));
}

fn point_on(triangle: Triangle, weights: vec3f) -> vec3f {
    return transform_point(relative_from_local(triangle.instance.pose, camera.view), triangle.corners * weights);
}

fn visible_weights(triangle: Triangle, ndc: vec2f) -> Weights {
    let local = relative_from_local(triangle.instance.pose, camera.view);
    let a = clip_position(camera.view, transform_point(local, triangle.corners[0])).xyw;
    let b = clip_position(camera.view, transform_point(local, triangle.corners[1])).xyw;
    let c = clip_position(camera.view, transform_point(local, triangle.corners[2])).xyw;
    return weights_at(mat3x3f(a, b, c), ndc, 2.0 / camera.view.size);
}

#if SDFS
#import raymarch/stored

@bind var marched: texture_2d_array<u32>;
#endif

// Of a pixel that shows something.
fn visible_surface(id: u32, pixel: vec2u) -> Surface {
    let ndc = pixel_ndc(pixel);
#if SDFS
    if id == MARCHED {
        return unpack_marched(textureLoad(marched, pixel, 0, 0), textureLoad(marched, pixel, 1, 0), ndc);
    }
#endif
    let triangle = visible_triangle(id);
    return surface_at(triangle, visible_weights(triangle, ndc), direction_to_eye(ndc));
}

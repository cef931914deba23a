// Interpolating a triangle's texture coordinates and colours.
#import common/barycentrics
#import scene/geometry
#import scene/textures

struct TrianglePaint {
    uvs: mat3x4f,
    colors: mat3x4f,
    tangents: vec3u,
}

fn triangle_paint(instance: Instance, indices: vec3u) -> TrianglePaint {
    let a = vertex_paint(instance, indices.x);
    let b = vertex_paint(instance, indices.y);
    let c = vertex_paint(instance, indices.z);
    return TrianglePaint(mat3x4f(a.uvs, b.uvs, c.uvs), mat3x4f(a.color, b.color, c.color), vec3u(a.tangent, b.tangent, c.tangent));
}

fn footprint_of(paint: TrianglePaint, weights: Weights) -> Footprint {
    // Differences first: coordinates that tile many times would drown a small change.
    let edges = mat2x4f(paint.uvs[1] - paint.uvs[0], paint.uvs[2] - paint.uvs[0]);
    return Footprint(paint.uvs[0] + edges * weights.at.yz, edges * weights.dx.yz, edges * weights.dy.yz);
}

fn is_covered(material: u32, paint: TrianglePaint, weights: Weights, threshold: f32) -> bool {
    return passes_mask(material, footprint_of(paint, weights), (paint.colors * weights.at).a, threshold);
}

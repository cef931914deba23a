// Reading the scene's triangles. `Geometry` in Rust describes the layout.
#import common/math
#import common/view

@bind var<storage> instances: array<Instance>;
@bind var<storage> topology: array<u32>;
@bind var<storage> vertices: array<Vertex>;
@bind var<storage> attributes: array<Attributes>;

fn cluster_triangle_count(header: u32) -> u32 {
    return topology[header] & 0xffu;
}

fn cluster_vertex_count(header: u32) -> u32 {
    return topology[header] >> 8u;
}

// A triangle's corners, numbered within its cluster.
fn cluster_corners(header: u32, triangle: u32) -> vec3u {
    return (vec3u(topology[header + 1u + triangle]) >> vec3u(0u, 8u, 16u)) & vec3u(0xffu);
}

// The number of a cluster's vertex within its mesh.
fn cluster_vertex(header: u32, corner: u32) -> u32 {
    return topology[header - 1u - corner];
}

fn triangle_indices(header: u32, triangle: u32) -> vec3u {
    let corners = cluster_corners(header, triangle);
    return vec3u(cluster_vertex(header, corners.x), cluster_vertex(header, corners.y), cluster_vertex(header, corners.z));
}

fn vertex_clip_position(instance: Instance, view: RasterView, index: u32) -> vec4f {
    let position = vertices[instance.vertices + index].position;
    return clip_position(view, transform_point(relative_from_local(instance.pose, view), position));
}

// A posed vertex's last position and, in place of a normal, its tangent.
fn posed_extras(instance: Instance, index: u32) -> Vertex {
    return vertices[instance.vertices - 1u - index];
}

// What is interpolated across a triangle besides its shape.
struct Paint {
    // Both sets.
    uvs: vec4f,
    color: vec4f,
    tangent: u32,
}

fn vertex_paint(instance: Instance, index: u32) -> Paint {
    let has_second = has(instance.flags, INSTANCE_HAS_SECOND_UVS);
    let at = instance.attributes + select(index, 2u * index, has_second);
    let first = attributes[at];
    var second = first.uv;
    if has_second {
        second = attributes[at + 1u].uv;
    }
    let color = unpack4x8unorm(first.color);
    return Paint(vec4f(first.uv, second), vec4f(color.rgb * color.rgb, color.a), first.tangent);
}

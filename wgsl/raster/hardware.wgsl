// The fixed-function rasteriser: an instance for each cluster, and three vertices for each
// triangle that it could have.
#import cull/lists
#import scene/geometry
#import scene/textures
#if SEE_THROUGH
#import transparent/append
#endif

@bind var<storage> draws: array<DrawnCluster>;

struct Varyings {
    @builtin(position) position: vec4f,
#if !SHADOW
    @location(0) @interpolate(flat) id: u32,
#endif
#if MASKS
    @location(1) uvs: vec4f,
    @location(2) alpha: f32,
    @location(3) @interpolate(flat) material: u32,
    @location(4) @interpolate(flat) flags: u32,
#endif
}

@vertex
fn project(@builtin(vertex_index) vertex: u32, @builtin(instance_index) item: u32) -> Varyings {
    var out = Varyings();
    let list = hardware_list(params.view, params.bin);
    let draw = draw_index(list, item);
    let drawn = draws[draw];
    let triangle = vertex / 3u;
    if item >= list_capacity(list) || triangle >= cluster_triangle_count(drawn.header) {
        out.position = vec4f(2.0, 2.0, 2.0, 1.0);
        return out;
    }
    let instance = instances[drawn.owner & INSTANCE_MASK];
    let corner = select(vertex % 3u, 2u - vertex % 3u, has(instance.flags, INSTANCE_MIRRORED));
    let index = cluster_vertex(drawn.header, cluster_corners(drawn.header, triangle)[corner]);
    out.position = vertex_clip_position(instance, views[params.view], index);
#if !SHADOW
    out.id = draw * MAX_CLUSTER_TRIANGLES + triangle;
#endif
#if MASKS
    let paint = vertex_paint(instance, index);
    out.uvs = paint.uvs;
    out.alpha = paint.color.a;
    out.material = instance.material;
    out.flags = instance.flags;
#endif
    return out;
}

#if MASKS
fn is_masked_out(in: Varyings) -> bool {
    return !passes_mask(in.material, Footprint(in.uvs, dpdx(in.uvs), dpdy(in.uvs)), in.alpha, least_opacity(vec2u(in.position.xy)));
}
#endif

#if SHADOW
#if MASKS
@fragment
fn mask(in: Varyings) {
    if is_masked_out(in) {
        discard;
    }
}
#endif
#else
@fragment
fn identify(in: Varyings, @builtin(front_facing) front: bool) -> @location(0) u32 {
#if MASKS
    if is_masked_out(in) || !(front || has(in.flags, INSTANCE_DOUBLE_SIDED)) {
        discard;
    }
#endif
#if SEE_THROUGH
    let drawn = draws[in.id / MAX_CLUSTER_TRIANGLES];
    append_fragment(vec2u(in.position.xy), Fragment(in.position.z, drawn.owner & INSTANCE_MASK, drawn.header, in.id % MAX_CLUSTER_TRIANGLES, 0u));
#endif
    return in.id;
}
#endif

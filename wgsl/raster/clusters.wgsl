// A workgroup for each cluster: it projects the vertices once, then each thread draws a small
// triangle or queues the tiles of a large one.
#import cull/enqueue
#import raster/plot

@bind var<storage, read_write> tiles: array<Tile>;

var<workgroup> projected: array<vec4f, MAX_CLUSTER_VERTICES>;

fn queue_tiles(id: u32, pixels: vec4i) {
    let grid = vec2u((pixels.zw - pixels.xy) / TILE + 1);
    // A full queue is left alone, so that its count cannot wrap around.
    if atomicLoad(&open_tallies[0].count) > params.tile_capacity {
        return;
    }
    let first = enqueue(0u, grid.x * grid.y, 1u);
    if first + grid.x * grid.y > params.tile_capacity {
        return;
    }
    for (var y = 0u; y < grid.y; y++) {
        for (var x = 0u; x < grid.x; x++) {
            let origin = vec2u(pixels.xy) + vec2u(x, y) * u32(TILE);
            tiles[first + y * grid.x + x] = Tile(id, pack_pixel(origin));
        }
    }
}

fn draw_triangle(source: Source, triangle: u32) {
    let local = cluster_corners(source.header, triangle);
    let corners = mat3x4f(projected[local.x], projected[local.y], projected[local.z]);
    let extent = screen_extent(corners);
    let pixels = pixels_in(extent, source.view);
    let turn = winding(corners);
    if any(pixels.xy > pixels.zw) || !is_drawn(source, turn) {
        return;
    }
    if is_small(corners, extent) {
        // Saying that they are snapped lets the compiler drop the general case.
        let snapped = mat3x4f(vec4f(corners[0].xyz, 1.0), vec4f(corners[1].xyz, 1.0), vec4f(corners[2].xyz, 1.0));
        plot(source, triangle, cover(snapped, turn, pixels.xy), vec2i(), pixels.zw - pixels.xy, 1);
    } else {
        queue_tiles(source.draw * MAX_CLUSTER_TRIANGLES + triangle, pixels);
    }
}

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let count = min(tallies[tally_index(0u)].count, params.compute_capacity);
    for (var item = first_group(group); item < count; item += QUEUE_STRIDE) {
        let source = source_of(draw_index(0u, item));
        for (var corner = thread; corner < cluster_vertex_count(source.header); corner += TEAM) {
            projected[corner] = corner_of(source, cluster_vertex(source.header, corner));
        }
        workgroupBarrier();
        for (var triangle = thread; triangle < cluster_triangle_count(source.header); triangle += TEAM) {
            draw_triangle(source, triangle);
        }
        workgroupBarrier();
    }
}

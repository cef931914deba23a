// A workgroup for each queued tile of a large triangle.
#import raster/plot

@bind var<storage> tiles: array<Tile>;
@bind var<storage> draw_tallies: array<Tally>;

const SIDE = 8;

// Draws the tile that starts at `origin`, or with `whole` every tile, of a large triangle.
fn draw_tiles(id: u32, origin: vec2i, whole: bool, thread: vec2i) {
    let source = source_of(id / MAX_CLUSTER_TRIANGLES);
    let triangle = id % MAX_CLUSTER_TRIANGLES;
    if triangle >= cluster_triangle_count(source.header) {
        return;
    }
    let indices = triangle_indices(source.header, triangle);
    let corners = mat3x4f(corner_of(source, indices.x), corner_of(source, indices.y), corner_of(source, indices.z));
    let extent = screen_extent(corners);
    let turn = winding(corners);
    if whole && (is_small(corners, extent) || !is_drawn(source, turn)) {
        return;
    }
    let pixels = pixels_in(extent, source.view);
    let origins = select(origin.xyxy, pixels, whole);
    for (var y = origins.y; y <= origins.w; y += TILE) {
        for (var x = origins.x; x <= origins.z; x += TILE) {
            let coverage = cover(corners, turn, vec2i(x, y));
            let last = min(pixels.zw - coverage.origin, vec2i(TILE - 1));
            let best = coverage.edges + max(coverage.edges_dx, vec3i()) * last.x + max(coverage.edges_dy, vec3i()) * last.y;
            if all(best >= vec3i()) {
                plot(source, triangle, coverage, thread, last, SIDE);
            }
        }
    }
}

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_id) thread: vec3u) {
    // If the queue overflowed, every triangle is visited instead: slower, but nothing is lost.
    let overflowed = tallies[0].count > params.tile_capacity;
    let clusters = min(draw_tallies[tally_index(0u)].count, params.compute_capacity);
    let count = select(tallies[0].count, clusters * MAX_CLUSTER_TRIANGLES, overflowed);
    for (var item = first_group(group); item < count; item += groups.x * groups.y) {
        var tile = Tile(draw_index(0u, item / MAX_CLUSTER_TRIANGLES) * MAX_CLUSTER_TRIANGLES + item % MAX_CLUSTER_TRIANGLES, 0u);
        if !overflowed {
            tile = tiles[item];
        }
        draw_tiles(tile.id, vec2i(unpack_pixel(tile.origin)), overflowed, vec2i(thread.xy));
    }
}

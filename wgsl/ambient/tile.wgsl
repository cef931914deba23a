// The surfels around a workgroup and a value for each, unpacked once for all its threads.
// The importer sets `TILE_SIDE`, and has 16×16 threads.
#import ambient/atlas

@bind var values: texture_2d<f32>;

var<workgroup> tile_positions: array<vec4f, TILE_SIDE * TILE_SIDE>;
var<workgroup> tile_normals: array<vec2u, TILE_SIDE * TILE_SIDE>;
var<workgroup> tile_values: array<vec2u, TILE_SIDE * TILE_SIDE>;

fn pack_halves(value: vec4f) -> vec2u {
    return vec2u(pack2x16float(value.xy), pack2x16float(value.zw));
}

fn unpack_halves(packed: vec2u) -> vec4f {
    return vec4f(unpack2x16float(packed.x), unpack2x16float(packed.y));
}

// A barrier must follow.
fn fill_tile(first_block: vec2i, thread: u32) {
    for (var cell = thread; cell < TILE_SIDE * TILE_SIDE; cell += 256u) {
        let wanted = first_block + vec2i(vec2u(cell % TILE_SIDE, cell / TILE_SIDE));
        let block = vec2u(clamp(wanted, vec2i(), vec2i(block_count()) - 1));
        let surfel = surfel_near(block, 0u);
        tile_positions[cell] = vec4f(surfel.position, 0.0);
        tile_normals[cell] = pack_halves(vec4f(surfel.normal, 0.0));
        tile_values[cell] = pack_halves(textureLoad(values, block, 0));
    }
}

fn tile_surfel(cell: u32) -> Surfel {
    return flat_surfel(tile_positions[cell].xyz, unpack_halves(tile_normals[cell]).xyz);
}

fn tile_value(cell: u32) -> vec4f {
    return unpack_halves(tile_values[cell]);
}

// The view is cut into tiles and depth slices; for rays, all space is cut into boxes that grow away
// from the camera. Each cell has a bit for every local light, and a summary bit for every word of
// those. That cannot overflow, and lights always add up in one order.
#import common/camera

@bind var<uniform> lighting: Lighting;
@bind var<storage> lights: array<LightRecord>;

fn slice_at(distance: f32) -> u32 {
    let slice = log2(1.0 + max(distance - lighting.slices_start, 0.0) / lighting.first_slice) * f32(SLICES_PER_OCTAVE);
    return u32(min(slice, f32(LIGHT_SLICES - 1u)));
}

fn slice_start(slice: u32) -> f32 {
    return lighting.slices_start + lighting.first_slice * (exp2(f32(slice) / f32(SLICES_PER_OCTAVE)) - 1.0);
}

fn world_cell(position: vec3f) -> vec3u {
    let cells = vec3f(vec3u(lighting.tiles, LIGHT_SLICES));
    let warped = sign(position) * log2(1.0 + abs(position) / lighting.first_slice) / f32(WORLD_OCTAVES);
    return vec3u(clamp((warped * 0.5 + 0.5) * cells, vec3f(), cells - 1.0));
}

fn world_cell_start(cell: vec3u) -> vec3f {
    let warped = vec3f(cell) / vec3f(vec3u(lighting.tiles, LIGHT_SLICES)) * 2.0 - 1.0;
    return sign(warped) * (exp2(abs(warped) * f32(WORLD_OCTAVES)) - 1.0) * lighting.first_slice;
}

fn cell_index(cell: vec3u) -> u32 {
    return (cell.z * lighting.tiles.y + cell.y) * lighting.tiles.x + cell.x;
}

fn cell_at(pixel: vec2u, distance: f32) -> u32 {
    return cell_index(vec3u(pixel / lighting.tile_size, slice_at(distance)));
}

// The summary words come first. Words of one number lie together, as neighbours read the same ones.
fn grid_index(cell: u32, word: u32) -> u32 {
    return word * lighting.tiles.x * lighting.tiles.y * LIGHT_SLICES + cell;
}

fn light_position(light: LightRecord) -> vec3f {
    return relative_position(light.cell, light.offset, camera.view);
}

// Past this distance the light adds less than a tenth of the smallest step of an 8-bit picture, and
// all the lights together less than one step.
fn light_reach(light: LightRecord, exposure: f32) -> f32 {
    let faintest = 1e-3 / max(f32(lighting.local_count), 10.0);
    let visible = sqrt(max(light.color.r, max(light.color.g, light.color.b)) * exposure / faintest);
    return 1.0 / max(light.inverse_range, 1.0 / visible);
}

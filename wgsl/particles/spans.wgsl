// Finds where each cell's entries start and end in the sorted list.
#import particles/blocks

@bind var<storage, read_write> spans: array<u32>;

fn cell_of(index: u32) -> u32 {
    return select(UNSEEN, entries[min(index, binning.length - 1u)].x >> binning.distance_bits, index < binning.length);
}

@compute @workgroup_size(SPRITE_GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let block = block_of(group.x);
    for (var i = block.x + lane; i < block.y; i += SPRITE_GROUP) {
        let cell = cell_of(i);
        if cell_of(i - 1u) != cell {
            spans[2u * cell] = i;
        }
        if cell_of(i + 1u) != cell {
            spans[2u * cell + 1u] = i + 1u;
        }
    }
}

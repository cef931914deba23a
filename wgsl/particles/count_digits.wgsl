// Counts how often each digit comes up in each block.
#import particles/blocks

@bind var<storage, read_write> counts: array<u32>;

var<workgroup> histogram: array<atomic<u32>, SPRITE_GROUP>;

@compute @workgroup_size(SPRITE_GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    atomicStore(&histogram[lane], 0u);
    workgroupBarrier();
    let block = block_of(group.x);
    for (var i = block.x + lane; i < block.y; i += SPRITE_GROUP) {
        atomicAdd(&histogram[digit_of(entries[i])], 1u);
    }
    workgroupBarrier();
    counts[lane * params.columns + group.x] = atomicLoad(&histogram[lane]);
}

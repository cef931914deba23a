// Sums over the threads of a workgroup. They stop at a limit, so that they cannot wrap around.

var<workgroup> running_sums: array<u32, SPRITE_GROUP>;

fn capped_sum(a: u32, b: u32) -> u32 {
    return min(a + b, 0x7fffffffu);
}

// Returns the sum of the threads before this one, and leaves in `running_sums` those that include it.
fn sum_before(lane: u32, value: u32) -> u32 {
    var sum = value;
    running_sums[lane] = sum;
    for (var stride = 1u; stride < SPRITE_GROUP; stride *= 2u) {
        workgroupBarrier();
        sum = capped_sum(sum, select(0u, running_sums[(lane - stride) % SPRITE_GROUP], lane >= stride));
        workgroupBarrier();
        running_sums[lane] = sum;
    }
    workgroupBarrier();
    return select(0u, running_sums[(lane - 1u) % SPRITE_GROUP], lane > 0u);
}

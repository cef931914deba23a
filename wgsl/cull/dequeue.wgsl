// Working off a list that `cull/enqueue` made. Each workgroup starts at `first_group` and steps
// by `QUEUE_STRIDE`, which only the longest lists need.
#import cull/lists

@bind var<storage> tallies: array<Tally>;

const QUEUE_STRIDE = QUEUE_ROW * MAX_QUEUE_ROWS;

fn first_group(group: vec3u) -> u32 {
    return group.y * QUEUE_ROW + group.x;
}

// The threads that share one item. A software driver runs eight at a time, and would set the item up
// again for each eight.
#if SOFTWARE
const TEAM = 8u;
#else
const TEAM = 64u;
#endif

// Appending to a list whose tally doubles as the arguments of the dispatch that works it off.
#import cull/lists

// `Tally`, for writing.
struct OpenTally {
    width: u32,
    rows: atomic<u32>,
    depth: u32,
    count: atomic<u32>,
}

@bind var<storage, read_write> open_tallies: array<OpenTally>;

fn rows_for(count: u32, per_group: u32) -> u32 {
    return min((count + per_group * QUEUE_ROW - 1u) / (per_group * QUEUE_ROW), MAX_QUEUE_ROWS);
}

// Returns the index of the first of `count` new items.
fn enqueue(tally: u32, count: u32, per_group: u32) -> u32 {
    let first = atomicAdd(&open_tallies[tally].count, count);
    if first == 0u {
        open_tallies[tally].width = QUEUE_ROW;
        open_tallies[tally].depth = 1u;
    }
    let rows = rows_for(first + count, per_group);
    if rows > rows_for(first, per_group) {
        atomicMax(&open_tallies[tally].rows, rows);
    }
    return first;
}

// Here the tally is a draw's arguments, with an instance for each cluster.
fn enqueue_instance(tally: u32) -> u32 {
    let index = atomicAdd(&open_tallies[tally].rows, 1u);
    if index == 0u {
        open_tallies[tally].width = 3u * MAX_CLUSTER_TRIANGLES;
    }
    return index;
}

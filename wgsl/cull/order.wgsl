// Sorts the camera's draw lists, with a workgroup for each. Culling fills them in no fixed order,
// and between surfaces at one depth it is the order that decides.
#import cull/lists

@bind var<storage> tallies: array<Tally>;
@bind var<storage, read_write> draws: array<DrawnCluster>;

const THREADS = 256u;

fn list_length(list: u32, tally: u32) -> u32 {
    return min(select(tallies[tally].rows, tallies[tally].count, list == 0u), list_capacity(list));
}

fn order_pair(first: u32, second: u32) {
    let a = draws[first];
    let b = draws[second];
    if select(a.owner > b.owner, a.header > b.header, a.owner == b.owner) {
        draws[first] = b;
        draws[second] = a;
    }
}

// A bitonic network whose comparisons all point one way, so that it takes a list of any length.
@compute @workgroup_size(1, THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let list = group.x;
    let taken = params.phase * list_length(list, list);
    let count = min(list_length(list, tally_index(list)), list_capacity(list) - taken);
    for (var run = 1u; run < count; run *= 2u) {
        for (var gap = run; gap > 0u; gap /= 2u) {
            for (var pair = thread; pair + (pair & ~(gap - 1u)) < count; pair += THREADS) {
                let item = pair + (pair & ~(gap - 1u));
                let other = item ^ select(gap, 2u * gap - 1u, gap == run);
                if other < count {
                    order_pair(draw_index(list, item), draw_index(list, other));
                }
            }
            storageBarrier();
        }
    }
}

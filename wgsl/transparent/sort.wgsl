// Sorts each pixel's list from front to back, by merging runs of 1, 2, 4 and so on in place.
#import transparent/list

@bind var<storage, read_write> overflow: vec3u;

// Fragments arrive in no fixed order, so even equal depths must have one.
fn precedes(a: Fragment, b: Fragment) -> bool {
    let within_instance = select(a.header > b.header, a.triangle > b.triangle, a.header == b.header);
    return select(a.depth > b.depth, select(a.instance > b.instance, within_instance, a.instance == b.instance), a.depth == b.depth);
}

fn point_to(link: u32, node: u32) {
    fragments[link] = node * LINK_STEP + fragments[link] % LINK_STEP;
}

// Returns how many runs are left.
fn merge_runs(pixel: vec2u, run: u32) -> u32 {
    var link = first_link(pixel);
    var left = first_node(pixel);
    var runs = 0u;
    while left != 0u {
        var right = left;
        var counts = vec2u(0u, run);
        for (; counts.x < run && right != 0u; counts.x++) {
            right = fragment_at(right).next;
        }
        while counts.x > 0u || (counts.y > 0u && right != 0u) {
            let a = fragment_at(left);
            let b = fragment_at(right);
            let takes_left = counts.x > 0u && (counts.y == 0u || right == 0u || precedes(a, b));
            let node = select(right, left, takes_left);
            left = select(left, a.next, takes_left);
            right = select(b.next, right, takes_left);
            counts -= vec2u(u32(takes_left), u32(!takes_left));
            point_to(link, node);
            link = 4u * node + 3u;
        }
        left = right;
        runs++;
    }
    point_to(link, 0u);
    return runs;
}

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= vec2u(fragment_layout.width, fragment_layout.height)) {
        return;
    }
    if all(pixel == vec2u()) {
        overflow.z = fragments[0];
    }
    let first = first_node(pixel);
    var unsorted = first != 0u && fragment_at(first).next != 0u;
    for (var run = 1u; unsorted; run *= 2u) {
        unsorted = merge_runs(pixel, run) > 1u;
    }
}

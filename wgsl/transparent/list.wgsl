// Walking the lists.
#import transparent/fragment

#if SORTING
@bind var<storage, read_write> fragments: array<u32>;
#else
@bind var<storage> fragments: array<u32>;
#endif

fn first_node(pixel: vec2u) -> u32 {
    return fragments[first_link(pixel)] / LINK_STEP;
}

fn fragment_at(node: u32) -> Fragment {
    let link = fragments[4u * node + 3u];
    return Fragment(bitcast<f32>(fragments[4u * node]), fragments[4u * node + 1u], fragments[4u * node + 2u], link % LINK_STEP, link / LINK_STEP);
}

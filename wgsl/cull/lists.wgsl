// The work lists between culling and drawing; `DrawLists` in Rust sizes them.

@bind var<uniform> views: array<RasterView, MAX_VIEWS>;

// A list is worked off by a dispatch of rows of this many workgroups.
const QUEUE_ROW = 32u;
const MAX_QUEUE_ROWS = 65535u;

// List 0 is for the compute rasteriser. The others are for the fixed-function one.
fn hardware_list(view: u32, bin: u32) -> u32 {
    return 1u + view * BINS + bin;
}

fn tally_index(list: u32) -> u32 {
    return params.phase * hardware_list(params.view_count, 0u) + list;
}

fn list_capacity(list: u32) -> u32 {
    return select(params.bin_capacities[(list + BINS - 1u) % BINS], params.compute_capacity, list == 0u);
}

// Where an item of a list is in `draws`. The second phase fills the list from its other end, as
// the two together hold each cluster at most once.
fn draw_index(list: u32, item: u32) -> u32 {
    var start = 0u;
    if list > 0u {
        let sizes = params.bin_capacities;
        let before = vec3u(0u, sizes.x, sizes.x + sizes.y);
        start = params.compute_capacity + (list - 1u) / BINS * (before.z + sizes.z) + before[(list - 1u) % BINS];
    }
    return start + select(item, list_capacity(list) - 1u - item, params.phase == 1u);
}

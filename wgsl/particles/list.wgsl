// Lists each sprite under every cell that it touches, with the smallest cells for which the list
// has room. The largest cover the whole screen, so some always do.
#import particles/cells
#import particles/prefix

@bind var<storage> sprites: array<Sprite>;
@bind var<storage> counts: array<u32>;
@bind var<storage> totals: array<u32>;
@bind var<storage> depth_range: vec2u;
@bind var<storage, read_write> entries: array<vec2u>;
@bind var<storage, read_write> binning: Binning;

// Of each sprite: its pixels, and its part of the key.
var<workgroup> listed: array<vec3u, SPRITE_GROUP>;

fn bits_for(largest: u32) -> u32 {
    return 32u - countLeadingZeros(largest);
}

@compute @workgroup_size(SPRITE_GROUP)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) lane: u32) {
    var level = 0u;
    while level + 1u < SPRITE_LEVELS && totals[level] > params.capacity {
        level++;
    }
    let distance_bits = 32u - bits_for(params.tiles.x * params.tiles.y);
    let index = list_index(thread);
    if index == 0u {
        binning = Binning(totals[level], level, distance_bits);
    }
    var mine = vec3u(UNSEEN);
    if index < params.sprite_count {
        let nearest = ~depth_range.x;
        let surplus = max(bits_for(depth_range.y - nearest), distance_bits) - distance_bits;
        mine = vec3u(sprites[index].pixels, (ordered_bits(sprites[index].distance) - nearest) >> surplus);
    }
    listed[lane] = mine;
    let own_cells = cells_under(mine.xy, level);
    _ = sum_before(lane, own_cells.z * own_cells.w);

    // The threads share the entries evenly, as one sprite may have thousands.
    let start = counts[level * params.columns + min(index / SPRITE_GROUP, params.columns - 1u)];
    for (var entry = lane; entry < running_sums[SPRITE_GROUP - 1u]; entry += SPRITE_GROUP) {
        var owner = 0u;
        for (var stride = SPRITE_GROUP / 2u; stride > 0u; stride /= 2u) {
            owner += select(0u, stride, running_sums[owner + stride - 1u] <= entry);
        }
        let cells = cells_under(listed[owner].xy, level);
        let rank = running_sums[owner] - 1u - entry;
        let cell = cells.xy + vec2u(rank % cells.z, rank / cells.z);
        let key = ((cell.y * params.tiles.x + cell.x) << distance_bits) | listed[owner].z;
        entries[start + entry] = vec2u(key, index - lane + owner);
    }
}

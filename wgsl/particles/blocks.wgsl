// The list, cut into a block for each workgroup.
#import particles/cells

@bind var<uniform> binning: Binning;
@bind var<storage> entries: array<vec2u>;

// Where a block starts and ends.
fn block_of(group: u32) -> vec2u {
    let rounds = (binning.length + params.columns * SPRITE_GROUP - 1u) / (params.columns * SPRITE_GROUP);
    return min(vec2u(group, group + 1u) * rounds * SPRITE_GROUP, vec2u(binning.length));
}

fn digit_of(entry: vec2u) -> u32 {
    return (entry.x >> params.shift) % SPRITE_GROUP;
}

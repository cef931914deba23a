// Replaces each count by the sum of those before it in its row. A workgroup takes a row.
#import particles/prefix

@bind var<storage, read_write> counts: array<u32>;
@bind var<storage, read_write> totals: array<u32>;

@compute @workgroup_size(SPRITE_GROUP)
fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) lane: u32) {
    let each = (params.columns + SPRITE_GROUP - 1u) / SPRITE_GROUP;
    let mine = row.x * params.columns + min(vec2u(lane, lane + 1u) * each, vec2u(params.columns));
    var sum = 0u;
    for (var i = mine.x; i < mine.y; i++) {
        sum = capped_sum(sum, counts[i]);
    }
    sum = sum_before(lane, sum);
    for (var i = mine.x; i < mine.y; i++) {
        let count = counts[i];
        counts[i] = sum;
        sum = capped_sum(sum, count);
    }
    if lane == SPRITE_GROUP - 1u {
        totals[row.x] = sum;
    }
}

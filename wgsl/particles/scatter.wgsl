// Moves each entry to its place by one digit, keeping the order of those that share it.
#import particles/blocks
#import particles/prefix

@bind var<storage> counts: array<u32>;
@bind var<storage> totals: array<u32>;
@bind var<storage, read_write> sorted: array<vec2u>;

const WORDS = SPRITE_GROUP / 32u;

// For each digit: where its next entry goes, and a bit for each thread that holds it.
var<workgroup> places: array<u32, SPRITE_GROUP>;
var<workgroup> holders: array<array<atomic<u32>, SPRITE_GROUP>, WORDS>;

@compute @workgroup_size(SPRITE_GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let block = block_of(group.x);
    if block.x == block.y {
        return;
    }
    var next_place = sum_before(lane, totals[lane]) + counts[lane * params.columns + group.x];
    for (var word = 0u; word < WORDS; word++) {
        atomicStore(&holders[word][lane], 0u);
    }
    for (var start = block.x; start < block.y; start += SPRITE_GROUP) {
        places[lane] = next_place;
        workgroupBarrier();
        let holds = start + lane < block.y;
        let entry = entries[min(start + lane, block.y - 1u)];
        let digit = digit_of(entry);
        let bit = 1u << (lane % 32u);
        if holds {
            atomicOr(&holders[lane / 32u][digit], bit);
        }
        workgroupBarrier();
        if holds {
            var place = places[digit] + countOneBits(atomicLoad(&holders[lane / 32u][digit]) & (bit - 1u));
            for (var word = 0u; word < lane / 32u; word++) {
                place += countOneBits(atomicLoad(&holders[word][digit]));
            }
            sorted[place] = entry;
        }
        workgroupBarrier();
        for (var word = 0u; word < WORDS; word++) {
            next_place += countOneBits(atomicExchange(&holders[word][lane], 0u));
        }
    }
}

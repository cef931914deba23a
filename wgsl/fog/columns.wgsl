// Finds the farthest pixel that will read each column, and the volumes that the column crosses.
#import fog/medium

@bind var own: texture_2d<u32>;
@bind var farthest: texture_storage_2d<rg32uint, write>;
@bind var<storage, read_write> masks: array<u32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let column = thread.xy;
    if any(column >= fog_layout.columns) {
        return;
    }
    var best = textureLoad(own, column, 0);
    for (var i = 0; i < 9; i++) {
        let other = textureLoad(own, clamp(vec2i(column) + vec2i(i % 3, i / 3) - 1, vec2i(), vec2i(fog_layout.columns) - 1), 0);
        best = select(best, other, bitcast<f32>(other.x) > bitcast<f32>(best.x));
    }
    textureStore(farthest, column, best);
#if VOLUMES
    let sight = column_sight(column);
    let seen = vec2f(fog_layout.slices.start, bitcast<f32>(best.x));
    for (var first = 0u; first < fog_layout.volume_count; first += 32u) {
        var bits = 0u;
        for (var index = first; index < min(first + 32u, fog_layout.volume_count); index++) {
            let inside = crossing(fog_volumes[index], sight, seen);
            bits |= u32(inside.x < inside.y) << (index - first);
        }
        masks[mask_index(column, first)] = bits;
    }
#endif
}

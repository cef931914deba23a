// Makes six levels at once: each thread the first two, then the workgroup the other four.
#import hiz/levels

@bind var depth: texture_2d<f32>;
@bind var<storage, read_write> pyramid: array<f32>;

var<workgroup> tile: array<array<f32, 16>, 16>;

fn reduce(a: f32, b: f32, c: f32, d: f32) -> f32 {
    return select(min(min(a, b), min(c, d)), max(max(a, b), max(c, d)), params.keeps_nearest != 0u);
}

fn load(texel: vec2u) -> f32 {
    if params.first_level == 0u {
        return textureLoad(depth, min(texel, params.size - 1u), 0).x;
    }
    let level = pyramid_level(params.size, params.first_level - 1u);
    return pyramid[pyramid_index(level, min(texel, level.size - 1u))];
}

fn store(step: u32, texel: vec2u, value: f32) {
    let level = pyramid_level(params.size, params.first_level + step);
    if all(texel < level.size) {
        pyramid[pyramid_index(level, texel)] = value;
    }
}

fn first_step(texel: vec2u) -> f32 {
    let at = 2u * texel;
    let value = reduce(load(at), load(at + vec2u(1u, 0u)), load(at + vec2u(0u, 1u)), load(at + 1u));
    store(0u, texel, value);
    return value;
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let at = 2u * thread.xy;
    var value = reduce(first_step(at), first_step(at + vec2u(1u, 0u)), first_step(at + vec2u(0u, 1u)), first_step(at + 1u));
    store(1u, thread.xy, value);
    tile[local.y][local.x] = value;
    for (var step = 0u; step < 4u; step++) {
        workgroupBarrier();
        let gap = 1u << step;
        if ((local.x | local.y) & (2u * gap - 1u)) == 0u {
            value = reduce(value, tile[local.y][local.x + gap], tile[local.y + gap][local.x], tile[local.y + gap][local.x + gap]);
            tile[local.y][local.x] = value;
            store(2u + step, thread.xy >> vec2u(step + 1u), value);
        }
    }
}

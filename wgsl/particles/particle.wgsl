// What follows from a particle's place in the list, and from its seed.
#import common/camera
#import common/math
#import common/random

@bind var<storage> runs: array<ParticleRun>;
@bind var<storage> emitters: array<EmitterRecord>;

// The age of a particle that has ended, and waits for its turn to leave the list.
const ENDED = 1e30;

fn run_of(index: u32) -> ParticleRun {
    var found = 0u;
    for (var stride = 1u << firstLeadingBit(params.run_count); stride > 0u; stride >>= 1u) {
        let next = min(found + stride, params.run_count - 1u);
        found = select(found, next, runs[next].first <= index);
    }
    return runs[found];
}

fn origin_of(run: ParticleRun) -> vec3f {
    return vec3f(run.rows[0].w, run.rows[1].w, run.rows[2].w);
}

struct Traits {
    lifetime: f32,
    scale: f32,
    spin: f32,
    first_angle: f32,
}

fn traits_of(emitter: u32, seed: u32) -> Traits {
    let random = random3(vec3u(seed, 0u, 0u));
    let lifetime = emitters[emitter].lifetime;
    let spin = emitters[emitter].spin;
    let scale = 1.0 - emitters[emitter].size_variation * random.y;
    return Traits(mix(lifetime.x, lifetime.y, random.x), scale, mix(spin.x, spin.y, random.z), f32(seed >> 16u) * (PI / 32768.0));
}

// The two keys around a point of a particle's life, and how far it is from the first to the second.
struct Between {
    first: u32,
    second: u32,
    share: f32,
}

fn between_keys(last_key: u32, life: f32) -> Between {
    let at = saturate(life) * f32(last_key);
    return Between(u32(at), min(u32(at) + 1u, last_key), fract(at));
}

fn width_at(emitter: u32, traits: Traits, age: f32) -> f32 {
    let keys = between_keys(emitters[emitter].last_keys.z, age / traits.lifetime);
    return traits.scale * mix(emitters[emitter].emissive[keys.first].w, emitters[emitter].emissive[keys.second].w, keys.share);
}

// In pixels.
fn screen_position(position: vec3f) -> vec2f {
    return uv_of(position) * camera.view.size;
}

// The R2 sequence's step, in units of 2^-32 so that it never loses precision.
const R2 = vec2u(3242174889u, 2447445414u);

// Three well-mixed words from three (pcg3d, Jarzynski and Olano 2020).
fn hash3(seed: vec3u) -> vec3u {
    var v = seed * 1664525u + 1013904223u;
    v.x += v.y * v.z;
    v.y += v.z * v.x;
    v.z += v.x * v.y;
    v ^= v >> vec3u(16u);
    v.x += v.y * v.z;
    v.y += v.z * v.x;
    v.z += v.x * v.y;
    return v;
}

fn random3(seed: vec3u) -> vec3f {
    return vec3f(hash3(seed) >> vec3u(8u)) / 16777216.0;
}

// Point `index` of `count` that cover the unit square evenly.
fn hammersley(index: u32, count: u32) -> vec2f {
    return vec2f((f32(index) + 0.5) / f32(count), f32(reverseBits(index) >> 8u) / 16777216.0);
}

// Small functions that need no binding.

const PI = 3.14159265;
// The largest value that an rgba16float texture is given.
const MAX_RADIANCE = 60000.0;

fn square(x: f32) -> f32 {
    return x * x;
}

fn max3(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn min3(v: vec3f) -> f32 {
    return min(v.x, min(v.y, v.z));
}

fn cross2(a: vec2f, b: vec2f) -> f32 {
    return a.x * b.y - a.y * b.x;
}

fn sign_not_zero(x: f32) -> f32 {
    return select(1.0, -1.0, x < 0.0);
}

// Works at any magnitude, where squaring would underflow or overflow.
fn normalize_or(v: vec3f, fallback: vec3f) -> vec3f {
    let largest = max3(abs(v));
    return select(fallback, normalize(v / max(largest, 1e-36)), largest > 1e-36);
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3f(0.2126, 0.7152, 0.0722));
}

// Black for infinity and NaN, which a filter would spread, and for negative light.
fn finite(color: vec4f) -> vec4f {
    return select(vec4f(), color, bitcast<vec4u>(color) < vec4u(0x7f800000u));
}

// An orthonormal basis whose third column is `n` (Duff et al. 2017).
fn basis_around(n: vec3f) -> mat3x3f {
    let s = sign_not_zero(n.z);
    let a = -1.0 / (s + n.z);
    let b = n.x * n.y * a;
    return mat3x3f(vec3f(1.0 + s * n.x * n.x * a, s * b, -s * n.x), vec3f(b, s + n.y * n.y * a, -n.y), n);
}

// The inverse transpose but for a positive factor: what normals are transformed by.
fn normal_matrix(m: mat3x3f) -> mat3x3f {
    let x = cross(m[1], m[2]);
    return mat3x3f(x, cross(m[2], m[0]), cross(m[0], m[1])) * sign_not_zero(dot(m[0], x));
}

fn unpack_direction(packed: u32) -> vec3f {
    let p = unpack2x16snorm(packed);
    let z = 1.0 - abs(p.x) - abs(p.y);
    let fold = max(-z, 0.0);
    return normalize(vec3f(p + select(vec2f(fold), vec2f(-fold), p >= vec2f(0.0)), z));
}

fn pack_direction(direction: vec3f) -> u32 {
    let n = direction / (abs(direction.x) + abs(direction.y) + abs(direction.z));
    let folded = (1.0 - abs(n.yx)) * select(vec2f(-1.0), vec2f(1.0), n.xy >= vec2f(0.0));
    return pack2x16snorm(select(n.xy, folded, n.z < 0.0));
}

// Two coordinates of 16 bits in one word.
fn pack_pixel(pixel: vec2u) -> u32 {
    return pixel.x | (pixel.y << 16u);
}

fn unpack_pixel(packed: u32) -> vec2u {
    return vec2u(packed & 0xffffu, packed >> 16u);
}

// One of 2×2 places, in reading order.
fn quad_corner(index: u32) -> vec2u {
    return vec2u(index & 1u, index >> 1u);
}

// The item of a thread in a dispatch made by `dispatch_list`.
fn list_index(thread: vec3u) -> u32 {
    return thread.y * LIST_ROW + thread.x;
}

fn has(flags: u32, flag: u32) -> bool {
    return (flags & flag) != 0u;
}

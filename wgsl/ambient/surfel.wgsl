// Light is gathered for one pixel of each 2×2 block, and each frame takes another. A surfel stands
// for the surface there: a piece of its plane, with a guess at how deep the object is behind it.
#import common/camera
#import gbuffer/format

// In view space.
struct Surfel {
    position: vec3f,
    normal: vec3f,
    // About how wide the object is, and the share of that by which it is deep.
    width: f32,
    fullness: f32,
}

// Width is stored as a logarithm, in pixels, up to 2 to this power.
const WIDTH_OCTAVES = 16.0;
// The last bits of the distance hold the root of the fullness.
const FULLNESS_MASK = 15u;

fn block_count() -> vec2u {
    return (vec2u(camera.view.size) + 1u) / 2u;
}

fn block_phase() -> vec2u {
    return vec2u(camera.frame, camera.frame ^ (camera.frame >> 1u)) & vec2u(1u);
}

fn pixel_of_block(block: vec2u) -> vec2u {
    return min(2u * block + block_phase(), vec2u(camera.view.size) - 1u);
}

// Each level keeps every second surfel of the one before, so that distant reads stay in the cache.
// They lie side by side in one texture, which lets one dispatch write them all.
fn surfel_texel(block: vec2u, level: u32, atlas_width: u32) -> vec2u {
    return (block >> vec2u(level)) + vec2u(atlas_width - (atlas_width >> level), 0u);
}

fn pack_surfel(distance: f32, normal: vec3f, width_in_pixels: f32, fullness: f32) -> vec2u {
    let root = u32(ceil(sqrt(saturate(fullness)) * f32(FULLNESS_MASK)));
    return vec2u((bitcast<u32>(distance) & ~FULLNESS_MASK) | root, pack4x8snorm(vec4f(normal, log2(width_in_pixels) / WIDTH_OCTAVES)));
}

fn unpack_surfel(packed: vec2u, pixel: vec2u) -> Surfel {
    let distance = bitcast<f32>(packed.x);
    let rest = unpack4x8snorm(packed.y);
    let width = exp2(rest.w * WIDTH_OCTAVES) * pixel_size_at(distance);
    let fullness = square(f32(packed.x & FULLNESS_MASK) / f32(FULLNESS_MASK));
    return Surfel(view_position_at(pixel_ndc(pixel), distance), rest.xyz, width, fullness);
}

// For where only its plane matters.
fn flat_surfel(position: vec3f, normal: vec3f) -> Surfel {
    return Surfel(position, normal, 0.0, 0.0);
}

fn is_sky(surfel: Surfel) -> bool {
    return surfel.position.z <= -SKY_DISTANCE;
}

fn perspective() -> f32 {
    return f32(!is_orthographic());
}

// The line of sight through a point, scaled to one metre of distance.
fn sight_line(position: vec3f) -> vec3f {
    return vec3f(position.xy * (perspective() / -min(position.z, -1e-20)), -1.0);
}

// By how much its plane recedes for each step to the right and up, where it lies.
fn slope_of(surfel: Surfel) -> vec2f {
    return surfel.normal.xy / max(-dot(surfel.normal, sight_line(surfel.position)), 0.01);
}

// How much farther a plane is elsewhere on the screen. `lean` is its slope times the step there,
// for a spread of 1.
fn recession(distance: f32, lean: f32) -> f32 {
    return spread_at(distance) * lean / max(1.0 - perspective() * lean, 0.05);
}

// From 1 for a neighbour on the same plane to 0 for one whose light says nothing about `here`.
fn kinship(here: Surfel, there: Surfel) -> f32 {
    let tolerance = 5.0 * pixel_size_at(-here.position.z);
    let height = min(abs(dot(here.normal, there.position - here.position)), tolerance);
    return saturate(1.0 - height * (1.0 / tolerance)) * square(square(saturate(dot(here.normal, there.normal))));
}

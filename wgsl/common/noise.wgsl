// Sample points that are spread evenly both among neighbouring pixels and over frames, so that
// spatial and temporal filters remove their error quickly.
#import common/camera
#import common/random

// The steps from frame to frame: the fractions of the golden ratio and of the roots of 2, 3, 7, 11,
// 13, 19 and 29. With R2's own step, a pixel would only repeat its neighbour's samples.
const FRAME_STEPS = array(
    vec2u(2654435769u, 1779033703u),
    vec2u(3144134277u, 2773480762u),
    vec2u(1359893119u, 2600822924u),
    vec2u(1541459225u, 1654270250u),
);

// The place of a pixel on a Hilbert curve through its 64×64 block.
fn hilbert_index(pixel: vec2u) -> u32 {
    var at = pixel % 64u;
    var index = 0u;
    for (var half = 32u; half > 0u; half >>= 1u) {
        let upper = (at & vec2u(half)) != vec2u();
        index += half * half * ((3u * u32(upper.x)) ^ u32(upper.y));
        at = select(select(at, 63u - at, upper.x).yx, at, upper.y);
    }
    return index;
}

// A point in the unit square. Uses that must not be correlated take different `stream`s. Taken are:
// 0 and 1 for ambient light and for froxels, 3 for fog, 4 to 6 for reflections, 7 for glass, and
// 9 and 10 for the environment.
fn sample_point(pixel: vec2u, stream: u32) -> vec2f {
    let place = hilbert_index(pixel + stream * vec2u(23u, 41u));
    let point = R2 * place + FRAME_STEPS[stream % 4u] * camera.frame;
    return vec2f(point >> vec2u(8u)) / 16777216.0;
}

// Sphere-traces a batch of volumes. `user_sdf` is the caller's function.
#import common/math
#import common/view

@bind var<storage> sdfs: array<SdfRecord>;
@bind var<storage> batch: array<u32>;

const MAX_STEPS = 256;
// A ray has arrived when it is within this share of its width of the surface.
const ARRIVED = 0.01;

// The points `origin + t * direction` from `start` to `end`, and the cone around them.
struct Beam {
    origin: vec3f,
    direction: vec3f,
    start: f32,
    end: f32,
    width: f32,
    spread: f32,
}

struct Marched {
    found: bool,
    t: f32,
    volume: u32,
    // In the volume's space.
    point: vec3f,
    // The normal of the box, where that cuts the solid. Otherwise zero.
    cut: vec3f,
}

// Its `t` is the distance along the view's axis.
fn beam_through(pixel: vec2u) -> Beam {
    let ndc = ndc_from_uv((vec2f(pixel) + 0.5) / params.view.size) - params.jitter;
    let aside = params.right * ndc.x + params.up * ndc.y;
    let width = 2.0 * length(params.up) / params.view.size.y;
    if params.view.orthographic != 0u {
        return Beam(aside, -params.view.back, params.near, params.far, width, 0.0);
    }
    return Beam(vec3f(), aside - params.view.back, params.near, min(params.far, 1e18), 0.0, width);
}

fn depth_of(t: f32) -> f32 {
    return select(params.near / t, (params.far - t) / (params.far - params.near), params.view.orthographic != 0u);
}

// In the volume's space, and never so small that a float could not tell that it has arrived.
fn width_in(volume: u32, beam: Beam, t: f32) -> f32 {
    return max((beam.width + beam.spread * t) / sdfs[volume].scale, 2e-4 * max3(sdfs[volume].half_size));
}

fn march_volume(volume: u32, beam: Beam) -> Marched {
    let inverse = linear_part(sdfs[volume].inverse);
    let origin = inverse * (beam.origin - relative_from_local(sdfs[volume].pose, params.view)[3]);
    let direction = inverse * beam.direction;
    let speed = length(direction);
    let slopes = select(direction, vec3f(1e-12 * speed), abs(direction) < vec3f(1e-12 * speed));
    let reach = sdfs[volume].half_size / abs(slopes);
    let entries = -origin / slopes - reach;
    let start = max(max3(entries), beam.start);
    let span = min(min3(reach - origin / slopes), beam.end) - start;
    let from_outside = start > beam.start;

    // Counted from the box, so that steps keep their precision far from the eye.
    let first = origin + direction * start;
    var travelled = 0.0;
    // A ray that starts in the solid sees out of it, as it would out of a mesh.
    var escaping = !from_outside;
    var arrived = false;
    var is_cut = false;
    for (var step = 0; step < MAX_STEPS && travelled < span && !arrived; step++) {
        let gap = user_sdf(first + direction * travelled, sdfs[volume].parameters);
        let enough = ARRIVED * width_in(volume, beam, start + travelled);
        escaping = escaping && gap < enough;
        is_cut = step == 0 && gap < -enough;
        // A ray that runs out of steps is creeping along the surface.
        arrived = !escaping && (abs(gap) < enough || is_cut || step == MAX_STEPS - 1);
        // A step too far is taken back, as the gap is then negative.
        travelled = max(travelled + select(gap, max(-gap, 4.0 * enough), escaping) / speed, 0.0);
    }
    let face = select(vec3f(), -sign(slopes), vec3(is_cut) & (entries == vec3f(start)));
    return Marched(arrived && start + travelled < beam.end, start + travelled, volume, first + direction * travelled, face);
}

fn march(whole: Beam) -> Marched {
    var beam = whole;
    var nearest = Marched();
    for (var index = 0u; index < params.volume_count; index++) {
        let hit = march_volume(batch[index], beam);
        if hit.found {
            nearest = hit;
            beam.end = hit.t;
        }
    }
    return nearest;
}

// What a pixel sees, gathered from the front. That equals blending from the back, and can stop
// once nothing more shows through.
#import fog/sample
#import transparent/backdrop
#import transparent/layer

struct Gaze {
    // Pre-exposed.
    light: vec3f,
    // The shares of the light from farther back that come through holes, and through glass or water.
    straight: vec3f,
    refracted: vec3f,
    beam: Beam,
    // What to add to the beam for blue light, and to take from it for red.
    fringe: Crossing,
    canopy: Canopy,
    // The water that the beam is in, if its depth is above 0.
    immersion: Immersion,
}

// The last glass that the beam has crossed, as something that keeps light from what is behind it.
struct Canopy {
    area: f32,
    position: vec3f,
    absorbed: vec3f,
}

// Ambient occlusion does not see glass. It is taken for a disc that faces the backdrop, and can take
// away no more light than the environment gives.
fn under_canopy(backdrop: Backdrop, canopy: Canopy, back: vec3f) -> vec3f {
    let gap = min(distance(backdrop.position, canopy.position), 1e15);
    let covered = canopy.area / max(canopy.area + PI * gap * gap, 1e-30);
    return backdrop.light - min(backdrop.light, environment_diffuse(back) * exposure.factor) * covered * canopy.absorbed;
}

struct Immersion {
    // A point of the surface, or above the eye if that is in the water.
    surface: vec3f,
    up: vec3f,
    depth: f32,
    // Light travels this far for each metre that it sinks; 0 if the eye is in the water.
    slant: f32,
    // Then this is the distance at which the water ends.
    end: f32,
    travelled: f32,
    extinction: vec3f,
    // What endless water looks like, with the fog in front of it.
    glow: vec3f,
}

// The share of the light that a medium lets through.
fn beer_lambert(optical_depth: vec3f) -> vec3f {
    return exp(-min(optical_depth, vec3f(80.0)));
}

fn showing_through(gaze: Gaze) -> vec3f {
    return gaze.straight + gaze.refracted;
}

fn depth_in(water: Immersion, position: vec3f) -> f32 {
    return clamp(dot(water.surface - position, water.up), 0.0, water.depth);
}

// Lets the water absorb and scatter, on the way to `position`.
fn wade(gaze: ptr<function, Gaze>, position: vec3f, ndc: vec2f) {
    let water = (*gaze).immersion;
    if water.depth > 0.0 {
        let from_eye = min(distance(position, position_at(ndc, 0.0)), water.end / distance_of(-direction_to_eye(ndc)));
        let path = max(select(depth_in(water, position) * water.slant, from_eye, water.slant == 0.0), water.travelled);
        let through = beer_lambert(water.extinction * (path - water.travelled));
        (*gaze).light += (*gaze).refracted * (1.0 - through) * water.glow;
        (*gaze).refracted *= through;
        (*gaze).immersion.travelled = path;
    }
}

// Moves the beam on to the distance of a surface, and widens it by that surface's roughness.
fn reach_surface(beam: Beam, layer: Layer) -> Beam {
    let surface = layer.surface;
    var moved = beam;
    let travel = max(distance_of(surface.position - beam.origin), 0.0) / max(distance_of(beam.direction), 0.2);
    moved.origin = select(surface.position, beam.origin + beam.direction * travel, beam.is_bent);
    moved.width += beam.spread * travel;
    // A facet turns light by its slope times (ior - 1), and there are two sides to cross.
    moved.spread = length(vec2f(beam.spread, 1.4 * square(surface.roughness) * min(surface.ior - 1.0, 1.5)));
    if !beam.is_bent {
        moved.entry = surface.position;
        moved.entry_normal = surface.face_normal;
    }
    return moved;
}

struct Crossing {
    direction: vec3f,
    // From where it enters to where it leaves.
    path: vec3f,
}

// Exact for a slab, and for a ball whose thickness is its diameter.
fn cross_solid(direction: vec3f, layer: Layer) -> Crossing {
    let normal = turned_to_eye(layer.surface.normal, -direction);
    let inside = refract(direction, normal, 1.0 / layer.surface.ior);
    let cosine = -dot(inside, normal);
    let far_normal = normalize_or(mix(-normal, reflect(normal, inside), layer.roundness), inside);
    let outside = normalize_or(refract(inside, -far_normal, layer.surface.ior), direction);
    return Crossing(outside, inside * layer.thickness * mix(1.0 / max(cosine, 0.1), cosine, layer.roundness));
}

// Between the blue and the red end, the index changes by (ior - 1) over the Abbe number.
fn dispersed(gaze: Gaze, layer: Layer, green: Crossing) -> Crossing {
    if layer.dispersion == 0.0 {
        return gaze.fringe;
    }
    var denser = layer;
    denser.surface.ior += (layer.surface.ior - 1.0) * 0.025 * layer.dispersion;
    let blue = cross_solid(gaze.beam.direction, denser);
    return Crossing(gaze.fringe.direction + blue.direction - green.direction, gaze.fringe.path + blue.path - green.path);
}

fn backdrop_through(gaze: Gaze, pixel: vec2u) -> Backdrop {
    let is_in_water = gaze.immersion.depth != 0.0;
#if LAYERS
    // Green comes first, and stands for all three unless they have parted.
    let have_parted = any(gaze.fringe.direction != vec3f()) || any(gaze.fringe.path != vec3f());
    var backdrop = Backdrop();
    for (var i = 0u; i < select(1u, 3u, have_parted); i++) {
        let channel = (i + 1u) % 3u;
        var beam = gaze.beam;
        beam.origin += (f32(channel) - 1.0) * gaze.fringe.path;
        beam.direction = normalize(beam.direction + (f32(channel) - 1.0) * gaze.fringe.direction);
        let found = backdrop_of(beam, pixel, is_in_water);
        if i == 0u {
            backdrop = found;
        }
        backdrop.light = select(backdrop.light, found.light, vec3u(0u, 1u, 2u) == vec3u(channel));
    }
    return backdrop;
#else
    return backdrop_of(gaze.beam, pixel, is_in_water);
#endif
}

// Only the waves turn the beam. The level surface would too, towards what the picture does not hold.
fn turned_by_waves(direction: vec3f, surface: Surface) -> vec3f {
    let wavy = refract(direction, turned_to_eye(surface.normal, -direction), 1.0 / WATER_IOR);
    let level = refract(direction, turned_to_eye(surface.face_normal, -direction), 1.0 / WATER_IOR);
    // Seen at a slant, a small turn would slide far along the bed.
    return normalize(direction + (wavy - level) * abs(dot(direction, surface.face_normal)));
}

// Walks from each surfel to the edges of the screen, and finds which directions are blocked and by
// what. `shading/ambient.wgsl` describes the results.
#import ambient/atlas
#import ambient/fan
#import common/exposure
#import common/noise
#import environment/sample
#import gbuffer/read
#import shading/ggx

@bind var occlusion: texture_storage_2d<rgba16float, write>;
#if BOUNCE
@bind var glints: texture_2d<f32>;
@bind var<storage> lights: array<LightRecord>;
@bind var radiances: texture_2d<f32>;
@bind var bounce: texture_storage_2d<rgba16float, write>;
#endif

// Steps grow geometrically from this many pixels.
const FIRST_STEP = 2.0;
const STEPS = 7u;
// The sine of the angle by which a surfel must rise above the surface. Stored normals are coarse.
const LEAST_RISE = 0.02;
// The environment is looked up in this many parts of a fan, blurred to about their size.
const SKY_PARTS = 3u;
const SKY_ROUGHNESS = 0.4;

// The surface that is being lit, in view space.
struct Origin {
    pixel: vec2f,
    position: vec3f,
    face_normal: vec3f,
    to_eye: vec3f,
}

// A fan's ray on the screen.
struct Walk {
    direction: vec2f,
    // What one pixel along it, and one metre of distance, add to a point in the fan's plane. The
    // first is for a spread of 1.
    per_pixel: vec2f,
    per_metre: f32,
}

// The sectors that a surfel blocks. Up to the angle with the cosine `face_end` it does so with the
// face that the camera sees.
struct Cover {
    sectors: u32,
    face_end: f32,
}

// Sums over the sectors, each by its weight.
struct Gathered {
    all: f32,
    blocked: f32,
    sky: vec3f,
    blocked_sky: vec3f,
    // The radiance of surfels, for the sectors behind their faces and behind their hidden sides.
    faces: vec4f,
    hidden: vec4f,
}

var<private> gathered: Gathered;

fn walk_towards(origin: Origin, outward: vec3f) -> Walk {
    let sight = sight_line(origin.position);
    let across = vec3f(normalize(outward.xy + sight.xy * outward.z), 0.0);
    let per_pixel = vec2f(dot(across, outward), dot(across, origin.to_eye)) * pixel_size_at(1.0);
    return Walk(across.xy * vec2f(1.0, -1.0), per_pixel, -length(sight));
}

// Of the angle to the point that is `pixels` along the walk and at `distance` from the camera.
fn cosine_to(origin: Origin, walk: Walk, pixels: f32, distance: f32) -> f32 {
    let point = walk.per_pixel * (pixels * spread_at(distance)) + vec2f(0.0, walk.per_metre * (distance + origin.position.z));
    return point.y * inverseSqrt(max(dot(point, point), 1e-36));
}

fn faces(surfel: Surfel, origin: Origin) -> bool {
    return dot(origin.position - surfel.position, surfel.normal) > 0.0;
}

// The surfel stands for the whole step, from `span.x` to `span.y` pixels. So steps join without
// gaps on a wall, and a thin thing, which is seldom met, counts for as much as it should.
fn cover_of(origin: Origin, walk: Walk, fan: Fan, surfel: Surfel, span: vec2f) -> Cover {
    let distance = -surfel.position.z;
    // The plane of a face that is turned away would overhang the origin.
    let slope = slope_of(surfel) * f32(faces(surfel, origin));
    let aside = origin.position.xy / spread_at(-origin.position.z) - surfel.position.xy / spread_at(distance);
    let lean = dot(slope, aside) + span * (dot(slope, walk.direction * vec2f(1.0, -1.0)) * pixel_size_at(1.0));
    let deeper = vec2f(recession(distance, lean.x), recession(distance, lean.y));
    let front = distance + clamp(deeper, vec2f(-surfel.width), vec2f(surfel.width));
    let back = front + surfel.width * surfel.fullness;
    let face = vec2f(cosine_to(origin, walk, span.x, front.x), cosine_to(origin, walk, span.y, front.y));
    let last = min(cosine_to(origin, walk, span.x, back.x), cosine_to(origin, walk, span.y, back.y));
    let sectors = sectors_up_to(fan, last) & ~sectors_up_to(fan, max(face.x, face.y));
    return Cover(sectors, min(face.x, face.y));
}

#if BOUNCE
// The sunlight that a surfel mirrors in a direction.
fn glint_towards(block: vec2u, normal: vec3f, direction: vec3f) -> vec4f {
    let glint = textureLoad(glints, block, 0);
    if glint.a > 0.0 {
        let to_sun = lights[0].back * world_from_view();
        let cosines = clamp(vec2f(dot(normal, direction), dot(normal, to_sun)), vec2f(0.01), vec2f(1.0));
        let facets = ggx_distribution(dot(normal, normalize_or(to_sun + direction, normal)), glint.a);
        return vec4f(glint.rgb * facets * ggx_visibility(cosines.x, cosines.y, glint.a) * cosines.y, 0.0);
    }
    return vec4f();
}
#endif

fn blocked_sectors(origin: Origin, walk: Walk, fan: Fan, jitter: f32) -> u32 {
    let room = select(origin.pixel, camera.view.size - origin.pixel, walk.direction > vec2f()) / max(abs(walk.direction), vec2f(1e-6));
    let to_edge = min(room.x, room.y);
    let pixel_size = pixel_size_at(-origin.position.z);
    let reach = min(to_edge, 2.0 * params.radius / pixel_size);
    let growth = pow(max(reach / FIRST_STEP, 1.0), 1.0 / f32(STEPS - 1u));
    // Varying the radius fades occlusion out, where a fixed one would draw a line.
    let radius = params.radius * (0.75 + 0.5 * fan.dither);
    var blocked = 0u;
    var start = 0.5 * FIRST_STEP;
    var next = FIRST_STEP * pow(growth, jitter);
    for (var step = 0u; step < STEPS && start < reach; step++) {
        var span = vec2f(start, min(next, reach));
        start = next;
        next *= growth;
        let pixels = 0.5 * (span.x + span.y);
        let at = origin.pixel + walk.direction * pixels;
        let block = min(vec2u(max(0.5 * (at - vec2f(block_phase()) + 0.5), vec2f())), block_count() - 1u);
        let surfel = surfel_near(block, min(firstLeadingBit((u32(pixels) >> 5u) | 1u), LAST_SURFEL_LEVEL));
        if is_sky(surfel) {
            continue;
        }
        let offset = surfel.position - origin.position;
        let gap = length(offset);
        // At the screen's edge a walk meets its own surfel, a rounding error away in any direction.
        if dot(offset, origin.face_normal) <= LEAST_RISE * max(gap, pixel_size) || gap > radius {
            continue;
        }
        let faces_origin = faces(surfel, origin);
        // In a crease the other side comes closer than surfels can tell.
        if faces_origin && step < 2u && blocked == 0u {
            span.x = 0.0;
        }
        // What the edge of the screen cuts off most likely goes on.
        if span.y >= to_edge {
            span.y += surfel.width / pixel_size_at(-surfel.position.z);
        }
        let cover = cover_of(origin, walk, fan, surfel, span);
        let fresh = cover.sectors & ~blocked;
        blocked |= fresh;
#if BOUNCE
        if fresh != 0u {
            let face = select(0u, sectors_up_to(fan, cover.face_end), faces_origin);
            let radiance = textureLoad(radiances, block, 0);
            gathered.faces += (radiance + glint_towards(block, surfel.normal, -offset / gap)) * weight_of_sectors(fan, fresh & face);
            gathered.hidden += radiance * weight_of_sectors(fan, fresh & ~face);
        }
#endif
    }
    return blocked;
}

fn gather_fan(origin: Origin, normal: vec3f, outward: vec3f, random: vec2f) {
    let fan = fan_of(vec2f(dot(normal, outward), max(dot(normal, origin.to_eye), 1e-3)), random.y);
    let blocked = blocked_sectors(origin, walk_towards(origin, outward), fan, random.x);
    gathered.all += fan.weight;
    gathered.blocked += weight_of_sectors(fan, blocked);

    let world_from_fan = world_from_view() * mat2x3f(outward, origin.to_eye);
    let part_angle = fan.end / f32(SKY_PARTS);
    var done = 0u;
    for (var part = 1u; part <= SKY_PARTS; part++) {
        let sectors = select(sectors_up_to(fan, cos(f32(part) * part_angle)), 0xffffffffu, part == SKY_PARTS) & ~done;
        done |= sectors;
        let angle = (f32(part) - 0.5) * part_angle;
        let sky = environment_at(world_from_fan * vec2f(sin(angle), cos(angle)), SKY_ROUGHNESS);
        gathered.sky += sky * weight_of_sectors(fan, sectors);
        gathered.blocked_sky += sky * weight_of_sectors(fan, sectors & blocked);
    }
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let block = thread.xy;
    if any(block >= block_count()) {
        return;
    }
    let pixel = pixel_of_block(block);
    let here = surfel_near(block, 0u);
    let facing = facing_at(pixel);
    if !is_sky(here) {
        let to_eye = -normalize(sight_line(here.position));
        let origin = Origin(vec2f(pixel) + 0.5, here.position, facing.face_normal * world_from_view(), to_eye);
        let around = basis_around(to_eye);
        let random = vec3f(sample_point(block, 0u), sample_point(block, 1u).x);
        for (var index = 0u; index < params.directions; index++) {
            let turn = 2.0 * PI * (f32(index) + random.x) / f32(params.directions);
            let jitter = fract(random.yz + f32(index) / f32(params.directions));
            gather_fan(origin, facing.normal * world_from_view(), around * vec3f(cos(turn), sin(turn), 0.0), jitter);
        }
    }
    let mean = 1.0 / max(gathered.all, 1e-6);
    let blocked = gathered.blocked * mean;
    // Relative to the light on the open surface, the sky fits in half floats at any exposure.
    let open = environment_diffuse(facing.normal);
    let brightness = max(luminance(open), 1e-20);
    let sky = min(vec2f(luminance(gathered.blocked_sky), luminance(gathered.sky)) * mean / brightness, vec2f(100.0));
    textureStore(occlusion, block, vec4f(blocked, sky, 0.0));
#if BOUNCE
    // Occlusion only dims the environment. That the part left open has another hue is added here.
    let surplus = (blocked * gathered.sky - gathered.blocked_sky) * mean;
    let hue = (surplus - open * (luminance(surplus) / brightness)) * exposure.factor;
    // A hidden side has the colour of the visible one, but the tighter the gap, the less of its light.
    let known = (gathered.faces + gathered.hidden * min(1.0 - blocked, 0.5)) * mean;
    let light = clamp(known.rgb * params.bounce_intensity + hue, vec3f(-MAX_RADIANCE), vec3f(MAX_RADIANCE));
    textureStore(bounce, block, vec4f(light, max(blocked - known.a, 0.0)));
#endif
}

// The first half of the denoiser: each pixel pools the rays of its neighbours, weighted by its own
// lobe (Stachowiak 2015), and then blends in its history.
#import common/exposure
#import gbuffer/reproject
#import reflections/blur

@bind var specular_weights: texture_2d<f32>;
@bind var sample_lights: texture_2d<f32>;
@bind var sample_details: texture_2d<u32>;
@bind var last_reflections: texture_2d<f32>;
@bind var last_guides: texture_2d<f32>;
// RGB: light from hits. A: the share of the lobe that reaches the environment.
@bind var reflections: texture_storage_2d<rgba16float, write>;
// X: the frames in the average. Y: their mean closeness. ZW: the motion of the reflected image.
@bind var guides: texture_storage_2d<rgba16float, write>;

const MOVING_FRAMES = 24.0;
// Half floats cannot take in a smaller share.
const STILL_FRAMES = 96.0;

struct Pooled {
    mean: vec4f,
    deviation: vec4f,
    closeness: f32,
}

struct PooledRay {
    value: vec4f,
    origin: vec3f,
    // One over the density of its own pixel's lobe in its direction; 0 if there is no ray.
    rarity: f32,
    to_hit: vec3f,
    closeness: f32,
    bounce: vec3f,
    sky_luminance: f32,
    bounce_albedo: vec3f,
}

const SIDE = 16u;
const QUADS = SIDE / 2u + 2u;

// The rays of the workgroup's quads and of those around them.
var<workgroup> leaders: array<array<PooledRay, QUADS>, QUADS>;

fn sample_at(pixel: vec2u) -> Sample {
    return unpack_sample(textureLoad(sample_lights, pixel, 0), textureLoad(sample_details, pixel, 0));
}

fn lobe_density(facing: Facing, to_eye: vec3f, direction: vec3f) -> f32 {
    let halfway = to_eye + direction;
    let n_dot_h = dot(facing.normal, halfway) * inverseSqrt(max(dot(halfway, halfway), 1e-12));
    return ggx_distribution(max(n_dot_h, 1e-3), max(square(facing.roughness), 0.004));
}

// A mirror has its own ray, and takes from its neighbours only the diffuse light at their hits.
fn pool_smooth(pixel: vec2u) -> Pooled {
    let own = sample_at(pixel);
    let last = vec2i(textureDimensions(reflections)) - 1;
    var bounce = vec4f(own.bounce, 1.0);
    var sum = vec4f();
    var squares = vec4f();
    let reach = select(1, 2, max3(own.bounce_albedo) > 0.0);
    var count = 0.0;
    for (var y = -reach; y <= reach; y++) {
        for (var x = -reach; x <= reach; x++) {
            let other = sample_at(vec2u(clamp(vec2i(pixel) + vec2i(x, y), vec2i(), last)));
            if other.reach == 0.0 {
                continue;
            }
            let near = abs(other.reach - own.reach) < 0.1 * own.reach + 0.02;
            let alike = near && max3(other.bounce_albedo) > 0.0 && dot(other.bounce_normal, own.bounce_normal) > 0.8;
            bounce += vec4f(other.bounce, 1.0) * f32(alike) * exp2(-0.2 * f32(x * x + y * y));
            if max(abs(x), abs(y)) <= 1 {
                let value = vec4f(other.light + other.bounce * other.bounce_albedo, other.openness);
                sum += value;
                squares += value * value;
                count += 1.0;
            }
        }
    }
    let mean = vec4f(own.light + own.bounce_albedo * bounce.rgb / bounce.a, own.openness);
    let variance = squares / max(count, 1.0) - sum * sum / max(count * count, 1.0);
    return Pooled(mean, sqrt(max(variance, vec4f())), closeness_of(own.reach));
}

fn ray_of(pixel: vec2u) -> PooledRay {
    let sample = sample_at(pixel);
    if sample.reach == 0.0 {
        return PooledRay();
    }
    let origin = position_of_pixel(pixel);
    let density = lobe_density(facing_at(pixel), direction_to_eye(pixel_ndc(pixel)), sample.direction);
    let to_hit = sample.direction * sample.reach * distance_at(pixel);
    return PooledRay(
        vec4f(sample.light, sample.openness), origin, 1.0 / max(density, 1e-6), to_hit,
        closeness_of(sample.reach), sample.bounce, sample.sky_luminance, sample.bounce_albedo,
    );
}

// `quad` is the pixel's, counted in `leaders`.
fn pool_rough(pixel: vec2u, quad: vec2u, facing: Facing) -> Pooled {
    let position = position_of_pixel(pixel);
    let to_eye = direction_to_eye(pixel_ndc(pixel));
    let pixel_size = pixel_size_at(distance_at(pixel));
    let to_leader = vec2f(leader_of(pixel / 2u)) - vec2f(pixel);
    // At rest there is time to gather rays, so a nearly sharp reflection can do with fewer neighbours.
    let falloff = 0.2 + 0.5 * saturate(f32(camera.still_frames) / 8.0) * saturate(2.0 - 8.0 * facing.roughness);
    var sum = vec4f();
    var squares = vec4f();
    var total = 0.0;
    var closeness = 0.0;
    // Openness counts each ray by how bright the environment is behind it.
    var sky = vec2f();
    // The diffuse light at the hits changes slowly, so all rays count for it, likely or not.
    var bounce = vec4f();
    var albedo = vec3f();
    var direct = vec3f();
    for (var i = 0u; i < 9u; i++) {
        let step = vec2u(i % 3u, i / 3u);
        var ray = leaders[quad.y + step.y - 1u][quad.x + step.x - 1u];
        var offset = to_leader + 2.0 * (vec2f(step) - 1.0);
        if i == 4u && any(to_leader != vec2f()) && textureLoad(sample_details, pixel, 0).y != 0u {
            ray = ray_of(pixel);
            offset = vec2f();
        }
        let apart = ray.origin - position;
        let to_hit = apart + ray.to_hit;
        let likelihood = lobe_density(facing, to_eye, to_hit * inverseSqrt(max(dot(to_hit, to_hit), 1e-30))) * ray.rarity;
        // The ray of its own quad always counts a little, so that no pixel is left without one.
        let kinship = on_same_surface(facing, pixel_size, apart);
        let weight = min(likelihood, 2.0) * kinship * exp2(-falloff * dot(offset, offset)) + 1e-3 * f32(i == 4u);
        let value = ray.value + vec4f(ray.bounce * ray.bounce_albedo, 0.0);
        sum += weight * value;
        squares += weight * value * value;
        direct += weight * ray.value.rgb;
        bounce += (kinship + 1e-3) * max3(ray.bounce_albedo) * vec4f(ray.bounce, 1.0);
        albedo += weight * ray.bounce_albedo;
        sky += weight * ray.sky_luminance * vec2f(ray.value.a, 1.0);
        closeness += weight * ray.closeness;
        total += weight;
    }
    let mean = sum / max(total, 1e-9);
    let deviation = sqrt(max(squares / max(total, 1e-9) - mean * mean, vec4f()));
    let light = (direct + albedo * bounce.rgb / max(bounce.a, 1e-9)) / max(total, 1e-9);
    return Pooled(vec4f(light, sky.x / max(sky.y, 1e-12)), deviation, closeness / max(total, 1e-9));
}

// The angle by which the normal turns for each metre. The gentler side is not across an edge.
fn curvature_at(pixel: vec2u, normal: vec3f) -> f32 {
    let before = max(pixel, vec2u(1u)) - 1u;
    let after = min(pixel + 1u, textureDimensions(reflections) - 1u);
    let across = min(distance(normal, facing_at(vec2u(before.x, pixel.y)).normal), distance(normal, facing_at(vec2u(after.x, pixel.y)).normal));
    let down = min(distance(normal, facing_at(vec2u(pixel.x, before.y)).normal), distance(normal, facing_at(vec2u(pixel.x, after.y)).normal));
    return max(across, down) / pixel_size_at(distance_at(pixel));
}

fn camera_motion(position: vec3f) -> vec2f {
    let here = camera.steady_clip_from_relative * vec4f(position, 1.0);
    let there = camera.last_clip_from_relative * vec4f(position, 1.0);
    return (there.xy / max(there.w, 1e-20) - here.xy / here.w) * vec2f(0.5, -0.5);
}

// A reflection moves like an object behind the mirror: as far behind as its hit is in front if the
// mirror is flat and smooth, and ever closer to the surface as it curves or roughens.
fn parallax(pixel: vec2u, facing: Facing, closeness: f32) -> vec2f {
    let position = position_of_pixel(pixel);
    let hit_distance = reach_of(closeness) * distance_at(pixel);
    let sharp = square(saturate(1.0 - 1.4 * facing.roughness));
    let behind = sharp * hit_distance / (1.0 + 2.0 * curvature_at(pixel, facing.normal) * hit_distance);
    let image = position - direction_to_eye(pixel_ndc(pixel)) * behind;
    return clamp(camera_motion(image) - camera_motion(position), vec2f(-1.0), vec2f(1.0));
}

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) index: u32) {
    let pixel = thread.xy;
    if index < QUADS * QUADS {
        let place = vec2u(index % QUADS, index / QUADS);
        // Past the left and top edges this wraps around, to beyond the other two.
        let leader = leader_of(pixel / SIDE * (SIDE / 2u) + place - 1u);
        leaders[place.y][place.x] = PooledRay();
        if all(leader < textureDimensions(reflections)) {
            leaders[place.y][place.x] = ray_of(leader);
        }
    }
    workgroupBarrier();
    if any(pixel >= textureDimensions(reflections)) {
        return;
    }
    if max3(textureLoad(specular_weights, pixel, 0).rgb) == 0.0 {
        textureStore(guides, pixel, vec4f());
        return;
    }
    let facing = facing_at(pixel);
    var pooled: Pooled;
    if is_smooth(facing) {
        pooled = pool_smooth(pixel);
    } else {
        pooled = pool_rough(pixel, pixel % SIDE / 2u + 1u, facing);
    }

    let moved = textureLoad(motion, pixel, 0).xyz;
    let shift = parallax(pixel, facing, pooled.closeness);
    let distance = distance_at(pixel);
    // The image was seen through another part of the mirror, which may be nearer or farther.
    let slack = distance_slack(pixel, distance, facing.face_normal) * (1.0 + length(shift * camera.view.size));
    let taps = taps_at((vec2f(pixel) + 0.5) / camera.view.size + moved.xy + shift, distance * exp2(moved.z), slack, facing.face_normal);
    var history = vec4f();
    var guide = vec2f();
    var found = 0.0;
    for (var i = 0u; i < 4u; i++) {
        if taps.weights[i] > 0.0 && params.has_history != 0u {
            let last_guide = textureLoad(last_guides, tap_pixel(taps, i), 0).xy;
            if last_guide.x > 0.0 {
                history += taps.weights[i] * textureLoad(last_reflections, tap_pixel(taps, i), 0);
                guide += taps.weights[i] * last_guide;
                found += taps.weights[i];
            }
        }
    }
    history *= vec4f(vec3f(history_gain()), 1.0) * f32(found > 0.0) / max(found, 1e-6);
    guide /= max(found, 1e-6);

    // A sharp reflection has little noise to remove, and history would only smear it.
    let blur = blur_in_pixels(pixel, facing, mix(pooled.closeness, guide.y, 0.75 * found));
    var most = clamp(8.0 * blur, select(8.0, 1.0, is_smooth(facing)), MOVING_FRAMES);
    if camera.still_frames > 0u {
        most = min(most + f32(camera.still_frames) * saturate((most - 1.0) / 7.0), STILL_FRAMES);
    } else {
        let margin = 1.25 * pooled.deviation + 0.02 * pooled.mean;
        history = clamp(history, pooled.mean - margin, pooled.mean + margin);
    }
    let frames = min(guide.x * saturate(2.0 * found) + 1.0, most);
    textureStore(reflections, pixel, min(mix(history, pooled.mean, 1.0 / frames), vec4f(MAX_RADIANCE)));
    textureStore(guides, pixel, vec4f(frames, mix(guide.y, pooled.closeness, 1.0 / frames), moved.xy + shift));
}

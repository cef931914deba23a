// The finished opaque picture, as a bent and widened ray sees it.
#import common/camera
#import common/exposure
#import common/noise
#import environment/sample
#import fog/sample

@bind var opaque_color: texture_2d<f32>;
@bind var opaque_depth: texture_2d<f32>;
// Its first level is half the size.
@bind var blurred: texture_2d<f32>;

const MARCH_STEPS = 10;
const REFINEMENTS = 5;

// The light that glass and water have let through so far, as a cone.
struct Beam {
    origin: vec3f,
    direction: vec3f,
    // Its radius at the origin, and by how much that grows in a metre.
    width: f32,
    spread: f32,
    is_bent: bool,
    // The first surface that bent it. Nothing in front of that can be seen through it.
    entry: vec3f,
    entry_normal: vec3f,
}

fn depth_under(uv: vec2f) -> f32 {
    return textureLoad(opaque_depth, vec2u(clamp(uv * camera.view.size, vec2f(), camera.view.size - 1.0)), 0).x;
}

fn opaque_position(uv: vec2f) -> vec3f {
    return position_at(ndc_from_uv(uv), distance_from_depth(depth_under(uv)));
}

fn is_beyond_entry(beam: Beam, position: vec3f) -> bool {
    return distance_of(position) > distance_of(beam.entry) || dot(position - beam.entry, beam.entry_normal) < 0.0;
}

fn has_arrived(beam: Beam, travel: f32) -> bool {
    let point = beam.origin + beam.direction * travel;
    let uv = uv_of(point);
    let opaque = opaque_position(uv);
    return depth_under(uv) > 0.0 && distance_of(opaque) <= distance_of(point) && is_beyond_entry(beam, opaque);
}

// How far the beam goes, or -1 if it meets nothing. The steps are finest at about `guess`.
fn march(beam: Beam, guess: f32) -> f32 {
    var bounds = vec2f(0.0, -1.0);
    for (var i = 1; i <= MARCH_STEPS && bounds.y < 0.0; i++) {
        let travel = guess * f32(i) / (f32(MARCH_STEPS - i) + 0.3);
        bounds = select(vec2f(travel, -1.0), vec2f(bounds.x, travel), has_arrived(beam, travel));
    }
    for (var i = 0; i < REFINEMENTS && bounds.y >= 0.0; i++) {
        let middle = 0.5 * (bounds.x + bounds.y);
        bounds = select(vec2f(middle, bounds.y), vec2f(bounds.x, middle), has_arrived(beam, middle));
    }
    // The last step takes what was found to face the camera, which leaves no terraces.
    let found = opaque_position(uv_of(beam.origin + beam.direction * bounds.y));
    let exact = distance_of(found - beam.origin) / max(distance_of(beam.direction), 1e-3);
    return select(clamp(exact, bounds.x, max(bounds.y, bounds.x)), -1.0, bounds.y < 0.0);
}

// About a Gaussian, whose deviation is in pixels.
fn blurred_at(uv: vec2f, deviation: f32) -> vec4f {
    let sharp = textureSampleLevel(opaque_color, linear_sampler, uv, 0.0);
    if deviation < 0.05 {
        return sharp;
    }
    // Four taps hide the texels of a level, and make up half of the variance.
    let level = log2(max(deviation, 1e-3) / 1.6);
    let reach = 0.7 * deviation / camera.view.size;
    var sum = vec4f();
    for (var i = 0u; i < 4u; i++) {
        let corner = select(vec2f(-1.0), vec2f(1.0), vec2(has(i, 1u), has(i, 2u)));
        sum += textureSampleLevel(blurred, linear_sampler, uv + corner * reach, max(level, 0.0));
    }
    return mix(sharp, 0.25 * sum, saturate(square(deviation / 1.4)));
}

struct Backdrop {
    light: vec3f,
    // How much of it is the environment where the background is transparent.
    emptiness: f32,
    position: vec3f,
}

// One blurred lookup cannot tell that a wide beam meets near and far things. Where frames are
// averaged, each follows another part of the beam.
fn narrowed(whole: Beam, pixel: vec2u) -> Beam {
    var beam = whole;
    if params.is_temporal != 0u && beam.spread > 0.01 {
        let random = sample_point(pixel, 7u);
        let angle = 2.0 * PI * random.y;
        let aside = sqrt(random.x) * beam.spread * vec2f(cos(angle), sin(angle));
        beam.direction = normalize(basis_around(beam.direction) * vec3f(aside, 1.0));
        beam.spread *= 0.7;
        beam.is_bent = true;
    }
    return beam;
}

fn backdrop_of(whole: Beam, pixel: vec2u, is_in_water: bool) -> Backdrop {
    // A part of a grazing beam would leave water by its surface, and meet the sky undimmed.
    var beam = whole;
    if !is_in_water {
        beam = narrowed(whole, pixel);
    }
    var uv = (vec2f(pixel) + 0.5) / camera.view.size;
    let remote = 1e3 * (abs(distance_of(beam.origin)) + pixel_size_at(1.0));
    let is_open = depth_under(uv) == 0.0;
    var travel = select(distance(opaque_position(uv), beam.origin), remote, is_open);
    var on_screen = 1.0;
    if beam.is_bent {
        let found = march(beam, select(travel, 1e-3 * remote, is_open));
        let bent = uv_of(beam.origin + beam.direction * select(found, remote, found < 0.0));
        // What a beam ends behind is hidden, and what is straight ahead is the best guess at it.
        if distance_of(beam.direction) <= 0.0 {
            on_screen = 0.0;
        } else if found >= 0.0 || depth_under(bent) == 0.0 {
            let outside = distance(bent, saturate(bent));
            on_screen = select(1.0, saturate(1.0 - 20.0 * outside), found < 0.0);
            travel = select(found, remote, found < 0.0);
            uv = bent;
        }
    }
    let position = beam.origin + beam.direction * travel;
    let radius = (beam.width + beam.spread * travel) / pixel_size_at(max(distance_of(position), 1e-20));
    let deviation = min(radius, camera.view.size.y);
    // GGX has a narrow peak and long tails.
    let seen = mix(blurred_at(uv, 0.6 * deviation), blurred_at(uv, 2.0 * deviation), 0.35) * on_screen;
    var sky = environment_at(beam.direction, saturate(sqrt(0.5 * beam.spread))) * exposure.factor;
    if params.shows_environment != 0u {
        // The nearest part of the picture tells how much fog hides the sky off the screen.
        sky = fogged(vec4f(sky, 1.0), fog_at(saturate(uv) * camera.view.size, remote)).rgb;
    }
    // A lens shows another part of the surroundings, which no compositor could put there.
    let is_straight = saturate(2.0 - 20.0 * distance(whole.direction, -direction_to_eye(pixel_ndc(pixel))));
    return Backdrop(seen.rgb + (1.0 - seen.a) * sky, (1.0 - seen.a) * is_straight * f32(params.shows_environment == 0u), position);
}

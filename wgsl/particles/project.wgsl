// Turns each particle into a lit sprite, and counts the cells that a workgroup's sprites touch.
#import common/exposure
#import common/shared_exponent
#import fog/sample
#import particles/cells
#import particles/particle
#if LIT
#import particles/light
#endif

@bind var<storage> particles: array<Particle>;
@bind var<storage, read_write> sprites: array<Sprite>;
// A row for each level, with a count for each workgroup.
@bind var<storage, read_write> counts: array<u32>;
// The bits of the least distance, inverted, and those of the greatest.
@bind var<storage, read_write> depth_range: array<atomic<u32>, 2>;

var<workgroup> group_counts: array<atomic<u32>, SPRITE_LEVELS>;
var<workgroup> group_range: array<atomic<u32>, 2>;

// In pixels. A smaller sprite would fall between them, so it is drawn this large, and fainter.
const LEAST_RADIUS = 1.0;
// A larger sprite is lit at four points.
const SHADED_RADIUS = 6.0;
const EVEN_SHADING = 0x40404040u;

// The direction on the screen of a sprite's right, and half its width and height in pixels.
fn outline(emitter: u32, particle: Particle, traits: Traits, position: vec3f, radius: f32) -> vec4f {
    let stretch = emitters[emitter].stretch;
    if stretch > 0.0 {
        let here = clip_position(camera.view, position);
        let change = camera.view.clip_from_relative * vec4f(particle.velocity * stretch, 0.0);
        let streak = (change.xy - here.xy * (change.w / here.w)) / here.w * vec2f(0.5, -0.5) * camera.view.size;
        let up = normalize_or(vec3f(streak, 0.0), vec3f(0.0, -1.0, 0.0));
        return vec4f(-up.y, up.x, radius, radius + 0.5 * length(streak));
    }
    let angle = select(0.0, traits.first_angle + traits.spin * particle.age, has(emitters[emitter].flags, EMITTER_SPINS));
    return vec4f(cos(angle), -sin(angle), radius, radius);
}

#if LIT
struct Glow {
    mean: vec3f,
    shading: u32,
}

// `axes` lead from the centre to the sprite's right and bottom, in pixels.
fn light_sprite(position: vec3f, axes: mat2x2f, pixel_size: f32, radius: f32) -> Glow {
    let is_large = radius > SHADED_RADIUS;
    let points = select(1u, 4u, is_large);
    let to_eye = select(normalize_or(-position, camera.view.back), camera.view.back, is_orthographic());
    var sum = vec3f();
    var brightness = vec4f();
    for (var i = 0u; i < points; i++) {
        let offset = axes * (vec2f(quad_corner(i)) - 0.5) * f32(is_large);
        let aside = camera.right * offset.x - camera.up * offset.y;
        let light = light_on_particle(position + aside * pixel_size, normalize(to_eye * 0.7 + normalize_or(aside, vec3f()) * 0.7));
        sum += light;
        brightness[i] = luminance(light);
    }
    return Glow(sum / f32(points), select(EVEN_SHADING, pack4x8unorm(brightness / max(luminance(sum), 1e-20)), is_large));
}
#endif

fn sprite_of(index: u32) -> Sprite {
    var sprite = Sprite();
    sprite.pixels = vec2u(UNSEEN);
    let run = run_of(index);
    let emitter = run.emitter;
    let particle = particles[index];
    let position = origin_of(run) + particle.position;
    let distance = distance_of(position);
    if !(particle.age < ENDED && distance > params.nearest && distance < params.farthest) {
        return sprite;
    }
    let traits = traits_of(emitter, particle.seed);
    let width = width_at(emitter, traits, particle.age);
    let pixel_size = pixel_size_at(distance);
    let shape = outline(emitter, particle, traits, position, min(0.5 * width / pixel_size, 1e6));
    let radii = max(shape.zw, vec2f(LEAST_RADIUS));
    let right = shape.xy;
    let down = vec2f(-right.y, right.x);
    let axes = mat2x2f(right * radii.x, down * radii.y);
    // A disc needs less room than a square.
    let is_square = has(emitters[emitter].flags, EMITTER_TEXTURED);
    let reach = select(sqrt(axes[0] * axes[0] + axes[1] * axes[1]), abs(axes[0]) + abs(axes[1]), is_square);
    sprite.center = screen_position(position);
    let first = max(ceil(sprite.center - reach - 0.5), vec2f());
    let last = min(floor(sprite.center + reach - 0.5), camera.view.size - 1.0);

    sprite.life = particle.age / traits.lifetime;
    sprite.hardness = 1.0 / max(emitters[emitter].softness * width, 1e-3 * pixel_size);
    let keys = between_keys(emitters[emitter].last_keys.x, sprite.life);
    let color = mix(emitters[emitter].colors[keys.first], emitters[emitter].colors[keys.second], keys.share);
    let coverage = shape.z / radii.x * shape.w / radii.y;
    let opacity = color.a * coverage * saturate((distance - params.nearest) * sprite.hardness);
    if !(all(first <= last) && opacity > 0.0) {
        return sprite;
    }
    let glows = between_keys(emitters[emitter].last_keys.y, sprite.life);
    var light = mix(emitters[emitter].emissive[glows.first].rgb, emitters[emitter].emissive[glows.second].rgb, glows.share);
    sprite.shading = EVEN_SHADING;
#if LIT
    if has(emitters[emitter].flags, EMITTER_LIT) {
        let glow = light_sprite(position, axes, pixel_size, radii.x);
        let scattered = color.rgb * glow.mean;
        light += scattered;
        sprite.shading = pack4x8unorm(mix(unpack4x8unorm(EVEN_SHADING), unpack4x8unorm(glow.shading), luminance(scattered) / max(luminance(light), 1e-20)));
    }
#endif
    let hiding = opacity * f32(!has(emitters[emitter].flags, EMITTER_ADDITIVE));
    let fog = fog_at(clamp(sprite.center, vec2f(), camera.view.size), distance);
    sprite.haze = pack_light(fog.light);
    light = min(light * (exposure.factor * opacity * fog.transmittance), vec3f(MAX_RADIANCE));
    sprite.color = vec2u(pack2x16float(light.rg), pack2x16float(vec2f(light.b, hiding)));
    sprite.pixels = vec2u(pack_pixel(vec2u(first)), pack_pixel(vec2u(last)));
    sprite.axes = vec4f(right / radii.x, down / radii.y);
    sprite.distance = distance;
    sprite.emitter = emitter;
    return sprite;
}

@compute @workgroup_size(SPRITE_GROUP)
fn main(@builtin(global_invocation_id) thread: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane < SPRITE_LEVELS {
        atomicStore(&group_counts[lane], 0u);
        atomicStore(&group_range[lane % 2u], 0u);
    }
    workgroupBarrier();
    let index = list_index(thread);
    if index < params.count {
        let sprite = sprite_of(index);
        sprites[index] = sprite;
        if sprite.pixels.x != UNSEEN {
            for (var level = 0u; level < SPRITE_LEVELS; level++) {
                let cells = cells_under(sprite.pixels, level);
                atomicAdd(&group_counts[level], cells.z * cells.w);
            }
            atomicMax(&group_range[0], ~ordered_bits(sprite.distance));
            atomicMax(&group_range[1], ordered_bits(sprite.distance));
        }
    }
    workgroupBarrier();
    let columns = (params.count + SPRITE_GROUP - 1u) / SPRITE_GROUP;
    if lane < SPRITE_LEVELS && index / SPRITE_GROUP < columns {
        counts[lane * columns + index / SPRITE_GROUP] = atomicLoad(&group_counts[lane]);
    }
    if lane < 2u {
        atomicMax(&depth_range[lane], atomicLoad(&group_range[lane]));
    }
}

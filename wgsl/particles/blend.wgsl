// Blends a tile's sprites from front to back, a batch at a time. Each sprite of a batch sets its
// bit in the rows and columns that it covers, so a pixel visits only its own.
#import common/camera
#import common/shared_exponent
#import particles/cells
#if TEXTURED
#import scene/textures
#endif

@bind var<storage> emitters: array<EmitterRecord>;
@bind var<storage> sprites: array<Sprite>;
@bind var<storage> entries: array<vec2u>;
@bind var<storage> spans: array<vec2u>;
@bind var<uniform> binning: Binning;
@bind var depth: texture_2d<f32>;
@bind var below: texture_2d<f32>;
@bind var reactive_below: texture_2d<f32>;
@bind var color: texture_storage_2d<rgba16float, write>;
@bind var reactive: texture_storage_2d<r32float, write>;

const WORDS = SPRITE_GROUP / 32u;
// Behind this little transmittance, even the brightest light that can be stored is lost.
const CLOSED = 1e-7;

var<workgroup> span: vec2u;
var<workgroup> batch: array<u32, SPRITE_GROUP>;
// The words of the columns, then those of the rows.
var<workgroup> covered: array<atomic<u32>, 2u * WORDS * SPRITE_TILE>;

fn mask_index(axis: u32, word: u32, line: u32) -> u32 {
    return (axis * WORDS + word) * SPRITE_TILE + line;
}

fn announce(lane: u32, index: u32, corner: vec2u) {
    batch[lane] = index;
    let pixels = sprites[index].pixels;
    let first = max(unpack_pixel(pixels.x), corner);
    let last = min(unpack_pixel(pixels.y), corner + SPRITE_TILE - 1u);
    for (var axis = 0u; axis < 2u && all(first <= last); axis++) {
        for (var line = first[axis]; line <= last[axis]; line++) {
            atomicOr(&covered[mask_index(axis, lane / 32u, line % SPRITE_TILE)], 1u << (lane % 32u));
        }
    }
}

#if TEXTURED
// Fades from each picture of the flipbook to the next. The result is premultiplied.
fn flipbook_texel(sprite: Sprite, at: vec2f) -> vec4f {
    let grid = emitters[sprite.emitter].flipbook;
    let slot = emitters[sprite.emitter].texture;
    let page = sprite.life * f32(grid.x * grid.y - 1u);
    let scale = 0.5 / vec2f(grid);
    let dx = (sprite.axes.xz * scale).xyxy;
    let dy = (sprite.axes.yw * scale).xyxy;
    var sum = vec4f();
    for (var next = 0u; next <= u32(fract(page) > 0.0); next++) {
        let picture = u32(page) + next;
        let uv = (vec2f(vec2u(picture % grid.x, picture / grid.x)) * 2.0 + 1.0 + at) * scale;
        let texel = sample_texture(slot, Footprint(uv.xyxy, dx, dy));
        sum += vec4f(texel.rgb * texel.a, texel.a) * select(1.0 - fract(page), fract(page), next == 1u);
    }
    return sum * f32(all(abs(at) < vec2f(1.0)));
}
#endif

// Premultiplied.
fn sprite_color(sprite: Sprite, pixel: vec2u, surface_distance: f32) -> vec4f {
    let at = (vec2f(pixel) + 0.5 - sprite.center) * mat2x2f(sprite.axes.xy, sprite.axes.zw);
    var texel = vec4f(square(saturate(1.0 - dot(at, at))));
#if TEXTURED
    if has(emitters[sprite.emitter].flags, EMITTER_TEXTURED) {
        texel = flipbook_texel(sprite, at);
    }
#endif
    let quarters = unpack4x8unorm(sprite.shading) * (255.0 / 64.0);
    let share = smoothstep(vec2f(-0.8), vec2f(0.8), at);
    let across = mix(quarters.xz, quarters.yw, share.x);
    let own = vec4f(unpack2x16float(sprite.color.x), unpack2x16float(sprite.color.y)) * texel;
    let light = own.rgb * mix(across.x, across.y, share.y) + unpack_light(sprite.haze) * own.a;
    return vec4f(light, own.a) * saturate(min(surface_distance - sprite.distance, 2.0 / sprite.hardness) * sprite.hardness);
}

@compute @workgroup_size(SPRITE_TILE, SPRITE_TILE)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) local: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        span = spans[(tile.y >> binning.level) * params.tiles.x + (tile.x >> binning.level)];
    }
    let range = workgroupUniformLoad(&span);
    let corner = tile.xy * SPRITE_TILE;
    let pixel = min(corner + local.xy, textureDimensions(color) - 1u);
    let surface_depth = textureLoad(depth, pixel, 0).x;
    let surface_distance = select(distance_from_depth(surface_depth), 1e30, surface_depth == 0.0);

    var light = vec3f();
    var transmittance = 1.0;
    for (var start = range.x; start < range.y; start += SPRITE_GROUP) {
        atomicStore(&covered[lane], 0u);
        workgroupBarrier();
        if start + lane < range.y {
            announce(lane, entries[start + lane].y, corner);
        }
        workgroupBarrier();
        // One loop rather than two keeps pixels whose sprites are in different words in step.
        var word = 0u;
        var bits = 0u;
        while (bits != 0u || word < WORDS) && transmittance > CLOSED {
            if bits == 0u {
                bits = atomicLoad(&covered[mask_index(0u, word, local.x)]) & atomicLoad(&covered[mask_index(1u, word, local.y)]);
                word++;
            }
            if bits != 0u {
                let layer = sprite_color(sprites[batch[(word - 1u) * 32u + firstTrailingBit(bits)]], pixel, surface_distance);
                light += layer.rgb * transmittance;
                transmittance *= 1.0 - layer.a;
                bits &= bits - 1u;
            }
        }
        workgroupBarrier();
    }

    let behind = textureLoad(below, pixel, 0) * transmittance;
    // The share of the pixel that is particles, by cover or by light. In a still frame they are as
    // still as all else.
    let share = max(1.0 - transmittance, luminance(light) / max(luminance(light + behind.rgb), 1e-9));
    let reactivity = mix(textureLoad(reactive_below, pixel, 0).x * params.reactivity, 1.0, share * f32(camera.still_frames == 0u));
    if all(pixel == corner + local.xy) {
        textureStore(color, pixel, vec4f(min(light + behind.rgb, vec3f(MAX_RADIANCE)), 1.0 - transmittance + behind.a));
        textureStore(reactive, pixel, vec4f(reactivity));
    }
}

// Turns what the strokes left into premultiplied colours, and clears it for the next frame.
#import composite/tone_map
#import lines/hiding

@bind var<storage, read_write> fronts: array<u32>;
@bind var<storage, read_write> cores: array<u32>;
@bind var<storage, read_write> fringes: array<u32>;
@bind var last_layer: texture_2d<f32>;
@bind var layer: texture_storage_2d<rgba16float, write>;

fn premultiplied(paint: u32) -> vec4f {
    let color = unpack4x8unorm(paint);
    return vec4f(linear_from_srgb(color.rgb), 1.0) * color.a;
}

@compute @workgroup_size(32, 4)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let size = textureDimensions(layer);
    if any(thread.xy >= size) {
        return;
    }
    let index = thread.y * size.x + thread.x;
    let paints = vec2u(fringes[index], cores[index]);
    var color = vec4f();
    if any(paints != vec2u()) {
        let fringe = premultiplied(paints.x);
        color = fringe + premultiplied(paints.y) * (1.0 - fringe.a);
        fronts[index] = 0u;
        cores[index] = 0u;
        fringes[index] = 0u;
    }
    // Jitter makes an outline hide a pixel in some frames only. Their mean is its true share.
    if params.steadying > 0.0 && camera.has_history != 0u {
        let last = textureLoad(last_layer, thread.xy, 0);
        if abs(last.a - color.a) > 0.002 && is_on_outline((vec2f(thread.xy) + 0.5) / vec2f(size)) {
            color = mix(color, last, params.steadying);
        }
    }
    textureStore(layer, thread.xy, color);
}

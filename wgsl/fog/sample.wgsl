// The fog between the camera and a point that nothing opaque hides. Without `FOG` there is none.

struct FogEffect {
    // Pre-exposed, scattered towards the eye.
    light: vec3f,
    transmittance: f32,
}

// A layer with premultiplied, pre-exposed colour, as it looks through fog. It is to be blended over
// a picture that has its own fog already. Additive light has an alpha of 0, and is only dimmed.
fn fogged(color: vec4f, effect: FogEffect) -> vec4f {
    return vec4f(color.rgb * effect.transmittance + effect.light * color.a, color.a);
}

#if FOG
#import common/samplers
#import fog/layout

@bind var fog_sums: texture_3d<f32>;

fn fog_layer(place: vec2f, layer: f32) -> vec4f {
    let uv = (place - jitter_in_pixels()) / vec2f(fog_layout.columns * fog_layout.column_width);
    return textureSampleLevel(fog_sums, linear_sampler, vec3f(uv, (layer + 0.5) / f32(FAR_LIGHT_LAYER + 1u)), 0.0);
}

// `place` is in rendered pixels, whose centres are at halves. `distance` is along the camera's axis.
fn fog_at(place: vec2f, distance: f32) -> FogEffect {
    let slice = floor(min(fog_slice_at(fog_layout.slices, distance), f32(FOG_SLICES)));
    let before = fog_layer(place, slice);
    let after = fog_layer(place, slice + 1.0);
    let start = fog_slice_start(slice);
    if slice == f32(FOG_SLICES) {
        let through = exp(-min(height_fog_between(sight_through(place), start, distance), 80.0));
        return FogEffect(before.rgb + before.a * (1.0 - through) * after.rgb, before.a * through);
    }
    // Within a slice the fog is even, so light falls off exponentially.
    let share = saturate((distance - start) / (fog_slice_start(slice + 1.0) - start));
    let whole = clamp(after.a / max(before.a, 1e-9), 1e-9, 1.0);
    let through = pow(whole, share);
    let gathered = select((1.0 - through) / max(1.0 - whole, 1e-3), share, whole > 0.99);
    return FogEffect(mix(before.rgb, after.rgb, gathered), before.a * through);
}
#else
fn fog_at(place: vec2f, distance: f32) -> FogEffect {
    return FogEffect(vec3f(), 1.0);
}
#endif

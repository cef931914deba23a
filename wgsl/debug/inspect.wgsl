// The views that read one of the frame's own textures. On the web, `debug/view` has no room for it.
#import common/camera

// The motion for its view, and the lit colour for that of reflections.
@bind var inspected: texture_2d<f32>;
@bind var painted: texture_2d<f32>;
@bind var picture: texture_storage_2d<rgba16float, write>;

// Motion of this many pixels reaches the end of the scale.
const FASTEST = 16.0;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if all(thread.xy < textureDimensions(picture)) {
        let value = textureLoad(inspected, thread.xy, 0).rgb;
        let motion = saturate(0.5 + 0.5 * vec3f(value.xy * camera.view.size * vec2f(-1.0, 1.0) / FASTEST, 0.0));
        // Whichever pass has added them, they are what the other kinds of light leave over.
        let reflections = max(value - textureLoad(painted, thread.xy, 0).rgb, vec3f());
        textureStore(picture, thread.xy, vec4f(select(reflections, motion, params.view == VIEW_MOTION), 1.0));
    }
}

// How much of a uniform light GGX reflects, by the root of n·v and by roughness: the part that
// scales with F0, and the part that does not. Then the same for sheen.
#import common/random
#import shading/ggx
#import shading/sheen

@bind var table: texture_storage_2d<rgba16float, write>;

const SAMPLES = 512u;

// Halfway vectors are drawn from the distribution itself.
fn sheen_sample(to_eye: vec3f, alpha: f32, random: vec2f) -> f32 {
    let sine = pow(random.x, alpha / (2.0 * alpha + 1.0));
    let angle = PI * random.y;
    let halfway = vec3f(sine * vec2f(cos(angle), sin(angle)), sqrt(max(1.0 - sine * sine, 1e-8)));
    let n_dot_l = saturate(reflect(-to_eye, halfway).z);
    return sheen_visibility(to_eye.z, n_dot_l, alpha) * 4.0 * saturate(dot(to_eye, halfway)) / halfway.z;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let at = vec2f(thread.xy) / f32(ALBEDO_TABLE_SIZE - 1u);
    let n_dot_v = max(at.x * at.x, 1e-4);
    let alpha = max(at.y * at.y, 1e-5);
    let to_eye = vec3f(sqrt(1.0 - n_dot_v * n_dot_v), 0.0, n_dot_v);
    var sum = vec2f();
    var sheen = 0.0;
    for (var i = 0u; i < SAMPLES; i++) {
        let halfway = sample_visible_normal(to_eye, alpha, hammersley(i, SAMPLES));
        let n_dot_l = max(reflect(-to_eye, halfway).z, 0.0);
        let fresnel = schlick_weight(dot(to_eye, halfway));
        sum += vec2f(1.0 - fresnel, fresnel) * visible_normal_weight(n_dot_v, n_dot_l, alpha);
        sheen += sheen_sample(to_eye, sheen_alpha(at.y), hammersley(i, SAMPLES));
    }
    textureStore(table, thread.xy, vec4f(vec3f(sum, sheen) / f32(SAMPLES), 1.0));
}

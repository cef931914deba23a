// Fills a buffer with zeros.
#import common/math

@bind var<storage, read_write> cleared: array<vec4u>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    if list_index(thread) < params.count {
        cleared[list_index(thread)] = vec4u();
    }
}

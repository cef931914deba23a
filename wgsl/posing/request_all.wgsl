// Queues all the vertices of some objects.
#import common/math
#import posing/request

@bind var<storage> numbers: array<u32>;
@bind var<storage> pose_jobs: array<PoseJob>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = list_index(thread);
    if index < params.instance_count {
        request_vertices(numbers[index], pose_jobs[numbers[index]].vertex_count);
    }
}

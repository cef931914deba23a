// Takes in new poses, with a few threads for each. None of their vertices is posed yet.
#import common/math

@bind var<storage> new_jobs: array<PoseJob>;
@bind var<storage> new_rows: array<vec4f>;
@bind var<storage, read_write> pose_jobs: array<PoseJob>;
@bind var<storage, read_write> pose_data: array<vec4f>;
@bind var<storage, read_write> pose_progress: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = list_index(thread) / THREADS_PER_POSE;
    let lane = list_index(thread) % THREADS_PER_POSE;
    if index >= params.count {
        return;
    }
    var job = new_jobs[index];
    for (var row = lane; row < job.end_weight - job.first_joint; row += THREADS_PER_POSE) {
        pose_data[job.first_joint + row] = new_rows[job.first_new_row + row];
    }
    if lane == 0u {
        job.remembered = min(job.remembered, pose_progress[job.number] * POSE_RUN);
        pose_jobs[job.number] = job;
        pose_progress[job.number] = 0u;
    }
}

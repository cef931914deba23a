// Queues those of an object's first vertices that are not in its current pose yet.
#import cull/enqueue

@bind var<storage, read_write> pose_progress: array<atomic<u32>>;
// An object's number, and a run of its vertices.
@bind var<storage, read_write> pose_queue: array<vec2u>;

fn request_vertices(number: u32, count: u32) {
    let wanted = (count + POSE_RUN - 1u) / POSE_RUN;
    let done = atomicMax(&pose_progress[number], wanted);
    if wanted > done {
        let first = enqueue(POSE_TALLY + params.phase, wanted - done, 1u);
        for (var run = done; run < wanted; run++) {
            pose_queue[first + run - done] = vec2u(number, run);
        }
    }
}

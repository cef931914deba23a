// Puts changed instance records in their slots, and remembers where they were.
#import common/math

@bind var<storage> slots: array<u32>;
@bind var<storage> records: array<Instance>;
@bind var<storage, read_write> instances: array<Instance>;
@bind var<storage, read_write> last_poses: array<Pose>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = list_index(thread);
    if index >= params.count {
        return;
    }
    let slot = slots[index];
    let record = records[index];
    if has(record.flags, INSTANCE_NEW) {
        last_poses[slot] = record.pose;
    } else {
        last_poses[slot] = instances[slot].pose;
    }
    instances[slot] = record;
}

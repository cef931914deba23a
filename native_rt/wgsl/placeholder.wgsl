// Points inactive records at a BLAS that no ray can hit.

@group(0) @binding(0) var<uniform> placeholder: vec2<u32>;
@group(0) @binding(1) var<storage, read_write> records: array<TlasRecord>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let identity = mat4x3(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0), vec3(0.0));
    for (var index = id.x; index < arrayLength(&records); index += 64u * groups.x) {
        if all(records[index].blas == vec2(0u)) {
            // A mask of zero would make the record inactive again.
            records[index] = tlas_record(identity, 0u, 1u, 0u, placeholder);
        }
    }
}

// VkAccelerationStructureInstanceKHR: 64 bytes.
struct TlasRecord {
    transform_rows: mat3x4<f32>,
    custom_index_and_mask: u32,
    hit_group_and_flags: u32,
    blas: vec2<u32>,
}

fn tlas_pack_record(transform: mat4x3<f32>, custom_index: u32, mask: u32, flags: u32, blas: vec2<u32>) -> TlasRecord {
    return TlasRecord(transpose(transform), custom_index | (mask << 24u), flags << 24u, blas);
}

// MTLIndirectAccelerationStructureInstanceDescriptor: 72 bytes.
struct TlasRecord {
    transform_columns: array<f32, 12>,
    flags: u32,
    mask: u32,
    intersection_function: u32,
    custom_index: u32,
    blas: vec2<u32>,
}

fn tlas_pack_record(transform: mat4x3<f32>, custom_index: u32, mask: u32, flags: u32, blas: vec2<u32>) -> TlasRecord {
    let columns = array<f32, 12>(
        transform[0].x, transform[0].y, transform[0].z,
        transform[1].x, transform[1].y, transform[1].z,
        transform[2].x, transform[2].y, transform[2].z,
        transform[3].x, transform[3].y, transform[3].z,
    );
    return TlasRecord(columns, flags, mask, 0u, custom_index, blas);
}

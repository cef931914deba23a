// Instance flags. Vulkan and Metal give them the same values.

// Ray flags that cull by facing do not apply to the instance.
const TLAS_TWO_SIDED: u32 = 1u;
// Front and back faces are swapped.
const TLAS_FLIP_FACING: u32 = 2u;
// Every hit is accepted, which is also the default.
const TLAS_FORCE_OPAQUE: u32 = 4u;
// Hits are candidates that a ray query must confirm, as for an alpha mask.
const TLAS_FORCE_NON_OPAQUE: u32 = 8u;

// The record of an empty or hidden instance slot.
fn tlas_inactive_record() -> TlasRecord {
    return TlasRecord();
}

// The record of one instance. `custom_index` has 24 bits and `mask` has 8; `blas` is an entry of the address table.
// An instance without a BLAS or a mask, or whose transform cannot be inverted, is inactive.
fn tlas_record(world_from_object: mat4x3<f32>, custom_index: u32, mask: u32, flags: u32, blas: vec2<u32>) -> TlasRecord {
    let volume = dot(world_from_object[0], cross(world_from_object[1], world_from_object[2]));
    // Finiteness is tested on the bits, because compilers may assume that no float is a NaN.
    let exponent_bits = vec4(0x7f800000u);
    let finite = all((bitcast<vec4<u32>>(vec4(world_from_object[3], volume)) & exponent_bits) != exponent_bits);
    if !finite || volume == 0.0 || (mask & 0xffu) == 0u || all(blas == vec2(0u)) {
        return tlas_inactive_record();
    }
    return tlas_pack_record(world_from_object, custom_index & 0xffffffu, mask & 0xffu, flags & 0xfu, blas);
}

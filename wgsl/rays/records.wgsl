// Writes the records that the top-level structure is built from: one for each instance slot.
#import common/math
#import common/view
#import native_rt/record

@bind var<storage> instances: array<Instance>;
@bind var<storage> materials: array<MaterialRecord>;
@bind var<storage> blas_addresses: array<vec2u>;
@bind var<storage, read_write> records: array<TlasRecord>;

fn is_all_glass(material: u32) -> bool {
    let is_even = !has(materials[material].textured, 1u << SLOT_TRANSMISSION);
    return is_even && materials[material].transmission == 1.0 && materials[material].metallic == 0.0;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let slot = list_index(thread);
    if slot >= params.count {
        return;
    }
    let instance = instances[slot];
    let posed = has(instance.flags, INSTANCE_POSED);
    let geometry = select(2u * instance.mesh, 2u * (instance.flags >> INSTANCE_POSE_SHIFT) + 1u, posed);
    let stops_some = has(instance.flags, INSTANCE_SEE_THROUGH) && !is_all_glass(instance.material);
    if !(has(instance.flags, INSTANCE_SHOWN) || stops_some) || geometry >= arrayLength(&blas_addresses) || (posed && params.with_posed == 0u) {
        records[slot] = tlas_inactive_record();
        return;
    }
    var anchor = RasterView();
    anchor.cell = params.cell;
    anchor.offset = params.offset;
    let caster = select(RAY_OPAQUE_CASTER, RAY_MASKED_CASTER, has(instance.flags, INSTANCE_MASKED));
    let mask = RAY_VISIBLE | select(0u, caster, has(instance.flags, INSTANCE_CASTS_SHADOWS));
    let transform = invertible(relative_from_local(instance.pose, anchor));
    // Facing is decided in the mesh's space, where only a skeleton can have mirrored it.
    let inside_out = has(instance.flags, INSTANCE_MIRRORED) != (determinant(linear_part(instance.pose.rows) * (1.0 / instance.scale)) < 0.0);
    let sides = select(0u, TLAS_TWO_SIDED, has(instance.flags, INSTANCE_DOUBLE_SIDED)) | select(0u, TLAS_FLIP_FACING, inside_out);
    records[slot] = tlas_record(transform, slot, mask, TLAS_FORCE_OPAQUE | sides, blas_addresses[geometry]);
}

// An object squashed flat still draws, but rays need to be taken into its space.
fn invertible(transform: mat4x3f) -> mat4x3f {
    let size = max3(abs(transform[0]) + abs(transform[1]) + abs(transform[2]));
    let unit = mat3x3f(transform[0], transform[1], transform[2]) * (1.0 / size);
    // If the axes lie in a plane, the two that span it best give its normal, and the third leans out.
    let normals = mat3x3f(cross(unit[1], unit[2]), cross(unit[2], unit[0]), cross(unit[0], unit[1]));
    let areas = vec3f(length(normals[0]), length(normals[1]), length(normals[2]));
    let axis = select(select(2, 1, areas.y >= areas.z), 0, areas.x >= max(areas.y, areas.z));
    var thick = transform;
    if abs(dot(unit[axis], normals[axis])) < 1e-6 * areas[axis] {
        thick[axis] += normals[axis] * (1e-4 * size / areas[axis]);
    }
    return thick;
}

// Morphs and then skins vertices. Each workgroup serves one queued run.
#import common/math
#import common/view
#import cull/dequeue

@bind var<storage> pose_queue: array<vec2u>;
@bind var<storage> pose_jobs: array<PoseJob>;
@bind var<storage> pose_data: array<vec4f>;
@bind var<storage> deformation: array<u32>;
@bind var<storage> attributes: array<Attributes>;
@bind var<storage, read_write> vertices: array<Vertex>;

// The rows of the weighted sum of the vertex's joint matrices.
fn skin_rows(job: PoseJob, index: u32) -> mat3x4f {
    var rows = mat3x4f();
    for (var group = 0u; group < job.influence_sets; group++) {
        let at = job.influences + (index * job.influence_sets + group) * INFLUENCE_WORDS;
        let joints = (vec2u(deformation[at], deformation[at + 1u]).xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu);
        let weights = vec4f(unpack2x16unorm(deformation[at + 2u]), unpack2x16unorm(deformation[at + 3u]));
        for (var i = 0; i < 4; i++) {
            if weights[i] > 0.0 {
                let row = job.first_joint + 3u * joints[i];
                rows += mat3x4f(pose_data[row], pose_data[row + 1u], pose_data[row + 2u]) * weights[i];
            }
        }
    }
    return rows;
}

fn pose_vertex(job: PoseJob, index: u32) {
    let rest = vertices[job.source + index];
    let rest_tangent = attributes[job.attributes + index * job.attribute_stride].tangent;
    var position = rest.position;
    var normal = unpack_direction(rest.normal);
    var tangent = unpack_direction(rest_tangent);
    for (var i = job.first_weight; i < job.end_weight; i++) {
        let at = job.morph_targets + (u32(pose_data[i].x) * job.vertex_count + index) * MORPH_WORDS;
        let weight = pose_data[i].y;
        let middle = unpack2x16float(deformation[at + 4u]);
        position += weight * bitcast<vec3f>(vec3u(deformation[at], deformation[at + 1u], deformation[at + 2u]));
        normal += weight * vec3f(unpack2x16float(deformation[at + 3u]), middle.x);
        tangent += weight * vec3f(middle.y, unpack2x16float(deformation[at + 5u]));
    }
    if job.influence_sets > 0u {
        let rows = skin_rows(job, index);
        let linear = linear_part(array(rows[0], rows[1], rows[2]));
        position = vec4f(position, 1.0) * rows;
        normal = normal_matrix(linear) * normal;
        tangent = linear * tangent;
    }

    // Acceleration structures must never be given a NaN, which an overflowing joint would make. The
    // bits are tested because compilers may assume that there is none.
    let exponents = bitcast<vec3u>(position) & vec3u(0x7f800000u);
    position = select(position, rest.position, any(exponents == vec3u(0x7f800000u)));

    let posed = job.destination + index;
    let last_position = select(position, vertices[posed].position, index < job.remembered);
    let packed_tangent = (pack_direction(normalize_or(tangent, vec3f(1.0, 0.0, 0.0))) & ~1u) | (rest_tangent & 1u);
    vertices[posed] = Vertex(position, pack_direction(normalize_or(normal, vec3f(0.0, 1.0, 0.0))));
    vertices[job.destination - 1u - index] = Vertex(last_position, packed_tangent);
}

@compute @workgroup_size(TEAM)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var item = first_group(group); item < tallies[POSE_TALLY + params.phase].count; item += QUEUE_STRIDE) {
        let run = pose_queue[item];
        let job = pose_jobs[run.x];
        let end = min((run.y + 1u) * POSE_RUN, job.vertex_count);
        for (var index = run.y * POSE_RUN + lane; index < end; index += TEAM) {
            pose_vertex(job, index);
        }
    }
}

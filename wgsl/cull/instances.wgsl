// A thread for each instance in each view. Those that may be seen become jobs of a few clusters.
#import cull/enqueue
#import cull/sight
#if POSES
#import posing/request
#endif
#if RECEIVERS
#import shadows/receivers
#endif

@bind var<storage> instances: array<Instance>;
@bind var<storage> meshes: array<MeshRecord>;
@bind var<storage, read_write> jobs: array<Job>;

// The clusters of all levels of detail that could be chosen from here.
fn candidates(view: RasterView, instance: Instance) -> vec2u {
    let mesh = instance.mesh;
    if view.lod_scale == 0.0 {
        return vec2u(meshes[mesh].levels[0].first_cluster, meshes[mesh].levels[0].end_cluster);
    }
    let distances = lod_distances(view, instance, meshes[mesh].lod_sphere);
    let least = allowed_error(view, instance, distances.x) * 0.999;
    let most = allowed_error(view, instance, distances.y) * 1.001;
    var range = vec2u(0xffffffffu, 0u);
    for (var i = 0u; i < meshes[mesh].level_count; i++) {
        let level = meshes[mesh].levels[i];
        if visible_error(level.least_error, instance) <= most && visible_error(level.most_parent_error, instance) > least {
            range = vec2u(min(range.x, level.first_cluster), level.end_cluster);
        }
    }
    return vec2u(min(range.x, range.y), range.y);
}

#if POSES
// It looks a little ahead, so that a vertex has a last position by the time that it is drawn.
fn vertices_needed(view: RasterView, instance: Instance) -> u32 {
    let least = 0.85 * allowed_error(view, instance, lod_distances(view, instance, vec4f()).x);
    var count = 0u;
    for (var i = 0u; i < meshes[instance.mesh].level_count; i++) {
        let level = meshes[instance.mesh].levels[i];
        count = max(count, select(0u, level.vertex_count, visible_error(level.most_parent_error, instance) >= least));
    }
    return count;
}
#endif

fn survives(slot: u32, instance: Instance, view: RasterView) -> bool {
    if !is_in_view(sight(view, instance.pose, instance.center, instance.half_size)) {
        return false;
    }
#if OCCLUSION
    if is_occluded(instance.pose, instance.center, instance.half_size) {
        atomicStore(&deferred[slot], 1u);
        return false;
    }
#endif
    return true;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let slot = list_index(thread);
    if slot >= params.instance_count {
        return;
    }
#if OCCLUSION
    if params.phase == 0u {
        atomicStore(&deferred[slot], 0u);
    } else if atomicLoad(&deferred[slot]) == 0u {
        return;
    }
#endif
    if (instances[slot].flags & params.examined_flags) != params.required_flags {
        return;
    }
    let instance = instances[slot];
    let view = views[thread.z];
    if !survives(slot, instance, view) {
        return;
    }
#if RECEIVERS
    if !may_shade_receivers(thread.z, view, instance) {
        return;
    }
#endif
#if POSES
    if has(instance.flags, INSTANCE_POSED) {
        request_vertices(instance.flags >> INSTANCE_POSE_SHIFT, vertices_needed(view, instance));
    }
#endif
    let range = candidates(view, instance);
    let count = (range.y - range.x + CLUSTERS_PER_JOB - 1u) / CLUSTERS_PER_JOB;
    let first = enqueue(0u, count, JOBS_PER_GROUP);
    for (var i = 0u; i < count && first + i < params.job_capacity; i++) {
        let first_cluster = range.x + i * CLUSTERS_PER_JOB;
        let clusters = min(range.y - first_cluster, CLUSTERS_PER_JOB);
        jobs[first + i] = Job(slot | (thread.z << VIEW_SHIFT), first_cluster * CLUSTERS_PER_JOB + clusters - 1u);
#if OCCLUSION
        atomicStore(&deferred[params.instance_count + first + i], params.phase * 0xffu);
#endif
    }
}

// A thread for each cluster of each job. Those that may be seen join a rasteriser's list.
#import cull/dequeue
#import cull/enqueue
#import cull/sight

@bind var<storage> instances: array<Instance>;
@bind var<storage> clusters: array<Cluster>;
@bind var<storage> jobs: array<Job>;
@bind var<storage, read_write> draws: array<DrawnCluster>;

fn has_right_detail(view: RasterView, instance: Instance, cluster: Cluster) -> bool {
    let own = allowed_error(view, instance, lod_distances(view, instance, cluster.lod_sphere).x);
    let parents = allowed_error(view, instance, lod_distances(view, instance, cluster.parent_sphere).x);
    return view.lod_scale == 0.0 || (visible_error(cluster.error, instance) <= own && visible_error(cluster.parent_error, instance) > parents);
}

// Only for the camera: both sides of a surface cast shadows.
fn faces_away(view: RasterView, instance: Instance, cluster: Cluster) -> bool {
    let rigid = (instance.flags & (INSTANCE_CONFORMAL | INSTANCE_DOUBLE_SIDED | INSTANCE_POSED)) == INSTANCE_CONFORMAL;
    let cone = unpack4x8snorm(cluster.cone);
    if has(params.required_flags, INSTANCE_CASTS_SHADOWS) || !rigid || cone.w >= 1.0 {
        return false;
    }
    let local = relative_from_local(instance.pose, view);
    let axis = local * vec4f(cone.xyz, 0.0) / instance.scale;
    if view.orthographic != 0u {
        return dot(-view.back, axis) >= cone.w;
    }
    let center = transform_point(local, cluster.center);
    return dot(center, axis) >= cone.w * length(center) + length(cluster.half_size) * instance.scale;
}

fn cull(job_index: u32, lane: u32) {
    let job = jobs[job_index];
    if lane > job.clusters % CLUSTERS_PER_JOB {
        return;
    }
#if OCCLUSION
    let mask = params.instance_count + job_index;
    if params.phase == 1u && !has(atomicLoad(&deferred[mask]), 1u << lane) {
        return;
    }
#endif
    let view_index = job.owner >> VIEW_SHIFT;
    let view = views[view_index];
    let instance = instances[job.owner & INSTANCE_MASK];
    let cluster = clusters[job.clusters / CLUSTERS_PER_JOB + lane];
    if !has_right_detail(view, instance, cluster) || faces_away(view, instance, cluster) {
        return;
    }
    let posed = has(instance.flags, INSTANCE_POSED);
    let center = select(cluster.center, instance.center, posed);
    let half_size = select(cluster.half_size, instance.half_size, posed);
    let seen = sight(view, instance.pose, center, half_size);
    if !is_in_view(seen) {
        return;
    }
#if OCCLUSION
    if is_occluded(instance.pose, center, half_size) {
        atomicOr(&deferred[mask], 1u << lane);
        return;
    }
#endif

    let share = length(cluster.half_size) / length(half_size);
    var list = 0u;
    var item = 0u;
    if seen.width * share < view.hardware_from {
        item = enqueue(tally_index(list), 1u, 1u);
    } else {
        list = hardware_list(view_index, (instance.flags >> INSTANCE_BIN_SHIFT) & 3u);
        item = enqueue_instance(tally_index(list));
    }
    // The first phase has finished by the second, and has the other end of the list.
    let taken = params.phase * select(atomicLoad(&open_tallies[list].rows), atomicLoad(&open_tallies[list].count), list == 0u);
    if taken + item < list_capacity(list) {
        draws[draw_index(list, item)] = DrawnCluster(job.owner, cluster.topology);
    }
}

@compute @workgroup_size(JOBS_PER_GROUP * CLUSTERS_PER_JOB)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let count = min(tallies[0].count, params.job_capacity);
    let first = first_group(group) * JOBS_PER_GROUP + thread / CLUSTERS_PER_JOB;
    for (var job = first; job < count; job += QUEUE_STRIDE * JOBS_PER_GROUP) {
        cull(job, thread % CLUSTERS_PER_JOB);
    }
}

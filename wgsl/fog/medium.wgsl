// Mixing media, and how much of a volume lies along a line of sight.
#import fog/layout
#import scene/boxes

@bind var<storage> fog_volumes: array<FogVolumeRecord>;

// Each column has a bit for every volume.
fn mask_index(column: vec2u, volume: u32) -> u32 {
    return (volume / 32u * fog_layout.columns.y + column.y) * fog_layout.columns.x + column.x;
}

// Here `density` holds an optical depth, which weighs the other properties.
fn mixed_in(all: MediumRecord, added: MediumRecord, optical_depth: f32) -> MediumRecord {
    var mixed = all;
    mixed.density += optical_depth;
    let share = optical_depth / max(mixed.density, 1e-30);
    mixed.albedo = mix(all.albedo, added.albedo, share);
    mixed.emissive = mix(all.emissive, added.emissive, share);
    mixed.anisotropy = mix(all.anisotropy, added.anisotropy, share);
    mixed.ambient = mix(all.ambient, added.ambient, share);
    return mixed;
}

// The part of a span of distances that is inside the volume. If there is none, x is not below y.
fn crossing(volume: FogVolumeRecord, sight: Sight, span: vec2f) -> vec2f {
    let origin = box_point(volume.frame, sight.origin);
    let step = box_direction(volume.frame, sight.step);
    var inside: vec2f;
    if volume.is_round != 0u {
        let middle = -dot(origin, step) / dot(step, step);
        let closest = origin + step * middle;
        inside = middle + vec2f(-1.0, 1.0) * sqrt(max(1.0 - dot(closest, closest), 0.0) / dot(step, step));
    } else {
        let reach = 1.0 / max(abs(step), vec3f(1e-6 * max3(abs(step))));
        let middle = -origin * select(reach, -reach, step < vec3f());
        inside = vec2f(max3(middle - reach), min3(middle + reach));
    }
    return vec2f(max(inside.x, span.x), min(inside.y, span.y));
}

fn volume_between(volume: FogVolumeRecord, sight: Sight, span: vec2f) -> f32 {
    let inside = crossing(volume, sight, span);
    if inside.x >= inside.y {
        return 0.0;
    }
    let origin = box_point(volume.frame, sight.origin);
    let step = box_direction(volume.frame, sight.step);
    var mean = 0.0;
    for (var share = 0.125; share < 1.0; share += 0.25) {
        let point = origin + step * mix(inside.x, inside.y, share);
        let inward = 1.0 - select(abs(point), vec3f(length(point), 0.0, 0.0), volume.is_round != 0u);
        let fades = smoothstep(vec3f(), vec3f(1.0), inward / max(volume.softness, 1e-6));
        mean += 0.25 * fades.x * fades.y * fades.z;
    }
    return volume.medium.density * mean * (inside.y - inside.x) * length(sight.step);
}

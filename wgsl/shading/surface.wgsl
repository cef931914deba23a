// From a point on a triangle to the material there. Everything that shades a mesh starts here.
#import common/camera
#import scene/paint
#if LAYERS
#import shading/layers
#endif

struct Triangle {
    instance: Instance,
    indices: vec3u,
    // In the mesh's space.
    corners: mat3x3f,
    normals: vec3u,
}

struct Surface {
    position: vec3f,
    to_eye: vec3f,
    // Of the triangle itself, on the side that is seen.
    face_normal: vec3f,
    // Without the normal texture. It may be left as zero.
    unmapped_normal: vec3f,
    normal: vec3f,
    base_color: vec3f,
    metallic: f32,
    roughness: f32,
    // Variance of the normal that is not in `roughness`. A still view's samples find it in what is
    // mirrored, but would miss the highlight of a point-sized light.
    glint_variance: f32,
    // 0 stands for glTF's default, 1.5.
    ior: f32,
    occlusion: f32,
    emissive: vec3f,
#if LAYERS
    layers: Layers,
#endif
}

fn load_triangle(instance: Instance, indices: vec3u) -> Triangle {
    let a = vertices[instance.vertices + indices.x];
    let b = vertices[instance.vertices + indices.y];
    let c = vertices[instance.vertices + indices.z];
    return Triangle(instance, indices, mat3x3f(a.position, b.position, c.position), vec3u(a.normal, b.normal, c.normal));
}

fn unpack_directions(packed: vec3u) -> mat3x3f {
    return mat3x3f(unpack_direction(packed.x), unpack_direction(packed.y), unpack_direction(packed.z));
}

// A stretch changes the corners' directions by different lengths, which must not weigh them.
fn unit_columns(m: mat3x3f) -> mat3x3f {
    let scales = inverseSqrt(max(vec3f(dot(m[0], m[0]), dot(m[1], m[1]), dot(m[2], m[2])), vec3f(1e-30)));
    return mat3x3f(m[0] * scales.x, m[1] * scales.y, m[2] * scales.z);
}

// The direction of growing U, and on which side of it V shrinks. Without tangents in the mesh, the
// triangle's own texture coordinates give them.
fn tangent_at(triangle: Triangle, paint: TrianglePaint, weights: vec3f, linear: mat3x3f, edges: mat2x3f, normal: vec3f) -> vec4f {
    let instance = triangle.instance;
    if has(instance.flags, INSTANCE_HAS_TANGENTS) {
        var packed = paint.tangents;
        if has(instance.flags, INSTANCE_POSED) {
            let at = triangle.indices;
            packed = vec3u(posed_extras(instance, at.x).normal, posed_extras(instance, at.y).normal, posed_extras(instance, at.z).normal);
        }
        let flipped = has(packed.x, 1u) != has(instance.flags, INSTANCE_MIRRORED);
        return vec4f(unit_columns(linear * unpack_directions(packed)) * weights, select(1.0, -1.0, flipped));
    }
#if LAYERS
    let slot = materials[instance.material].slots[tangent_slot(instance.material)];
#else
    let slot = materials[instance.material].slots[SLOT_NORMAL];
#endif
    let first = uv_set(slot, paint.uvs[1] - paint.uvs[0]);
    let second = uv_set(slot, paint.uvs[2] - paint.uvs[0]);
    let turn = sign_not_zero(cross2(first, second));
    let along_u = edges * vec2f(second.y, -first.y) * turn;
    let along_v = edges * vec2f(-second.x, first.x) * turn;
    return vec4f(along_u, sign_not_zero(dot(cross(along_u, normal), along_v)));
}

fn tangent_frame(along: vec4f, normal: vec3f) -> mat3x3f {
    let tangent = normalize_or(along.xyz - normal * dot(normal, along.xyz), vec3f());
    return mat3x3f(tangent, cross(normal, tangent) * along.w, normal);
}

// Interpolated and mapped normals can face away from the eye, which no visible surface does.
fn turned_to_eye(normal: vec3f, to_eye: vec3f) -> vec3f {
    return normalize(normal + to_eye * max(0.01 - dot(normal, to_eye), 0.0));
}

fn widened_alpha(alpha: f32, variance: f32) -> f32 {
    return sqrt(saturate(alpha * alpha + min(2.0 * variance, 0.18)));
}

fn widened_roughness(alpha: f32, variance: f32) -> f32 {
    return sqrt(widened_alpha(alpha, variance));
}

// Mipmaps shorten a normal where its neighbours disagree, which is their variance (Toksvig 2005).
fn mapped_variance(material: u32, mapped: vec3f, footprint: Footprint) -> f32 {
    let slot = materials[material].slots[SLOT_NORMAL];
    let reach = max(abs(slot_transform(slot, footprint.dx, 0.0)), abs(slot_transform(slot, footprint.dy, 0.0))) * slot_size(slot);
    let minified = saturate(max(reach.x, reach.y) - 1.0);
    // Rounding to 8 bits alone shortens it this much.
    let shortfall = max(1.0 - length(mapped) - 0.005, 0.0);
    return minified * shortfall * square(materials[material].normal_scale);
}

fn sample_footprint(paint: TrianglePaint, weights: Weights) -> Footprint {
    let sharpness = camera.texture_sharpness;
    return footprint_of(paint, Weights(weights.at, weights.dx * sharpness, weights.dy * sharpness));
}

fn surface_at(triangle: Triangle, weights: Weights, to_eye: vec3f) -> Surface {
    let instance = triangle.instance;
    let material = instance.material;
    let local = relative_from_local(instance.pose, camera.view);
    let linear = mat3x3f(local[0], local[1], local[2]) * (1.0 / instance.scale);
    let edges = linear * mat2x3f(triangle.corners[1] - triangle.corners[0], triangle.corners[2] - triangle.corners[0]);
    let front = normalize_or(cross(edges[0], edges[1]), to_eye) * select(1.0, -1.0, has(instance.flags, INSTANCE_MIRRORED));
    let side = sign_not_zero(dot(front, to_eye));

    var normal = front;
    // How much the normal turns within the pixel. It widens highlights that would otherwise sparkle.
    var variance = 0.0;
    if has(instance.flags, INSTANCE_HAS_NORMALS) {
        let normals = unit_columns(normal_matrix(linear) * unpack_directions(triangle.normals));
        let sum = normals * weights.at;
        normal = normalize_or(sum, front);
        let dx = cross(normals * weights.dx, normal);
        let dy = cross(normals * weights.dy, normal);
        variance = camera.pixel_variance * (dot(dx, dx) + dot(dy, dy)) / max(dot(sum, sum), 1e-30);
    }

    let paint = triangle_paint(instance, triangle.indices);
    let footprint = sample_footprint(paint, weights);
    let unmapped_normal = normal;
    let glint_variance = variance * settledness();
    variance -= glint_variance;
    let unmapped_variance = variance;
    if is_textured(material, SLOT_NORMAL) {
        let mapped = sample_slot(material, SLOT_NORMAL, footprint).xyz * 2.0 - 1.0;
        let frame = tangent_frame(tangent_at(triangle, paint, weights.at, linear, edges, normal), normal);
        normal = normalize_or(frame * vec3f(mapped.xy * materials[material].normal_scale, mapped.z), normal);
        variance += mapped_variance(material, mapped, footprint);
    }
    // Only a double-sided surface shows its back, but for rounding at a silhouette and for rays.
    let flip = select(1.0, side, has(instance.flags, INSTANCE_DOUBLE_SIDED) || dot(front, to_eye) < -0.05);

    let packed = sample_slot(material, SLOT_METALLIC_ROUGHNESS, footprint);
    let alpha = square(materials[material].roughness * packed.g);
    var surface: Surface;
    surface.position = transform_point(local, triangle.corners * weights.at);
    surface.to_eye = to_eye;
    surface.face_normal = front * side;
    surface.unmapped_normal = unmapped_normal * flip;
    surface.normal = turned_to_eye(normal * flip, to_eye);
    surface.base_color = base_color_at(material, footprint).rgb * (paint.colors * weights.at).rgb;
    surface.metallic = materials[material].metallic * packed.b;
    surface.roughness = widened_roughness(alpha, variance);
    surface.glint_variance = glint_variance;
    surface.ior = materials[material].ior;
    surface.occlusion = mix(1.0, sample_slot(material, SLOT_OCCLUSION, footprint).r, materials[material].occlusion_strength);
    surface.emissive = materials[material].emissive * sample_slot(material, SLOT_EMISSIVE, footprint).rgb;
#if LAYERS
    if materials[material].layers.kinds != 0u {
        var layers = sample_layers(material, footprint, instance.scale);
        let frame = tangent_frame(tangent_at(triangle, paint, weights.at, linear, edges, unmapped_normal), unmapped_normal);
        layers.coat_normal = turned_to_eye(normalize_or(frame * layers.coat_normal, unmapped_normal) * flip, to_eye);
        layers.coat_roughness = widened_roughness(square(layers.coat_roughness), unmapped_variance);
        layers.grain = frame * layers.grain;
        surface.layers = layers;
        surface.roughness = widened_roughness(square(mix(1.0, sqrt(alpha), layers.glossiness)), variance);
        surface.emissive *= 1.0 - layers.coat * mix(0.04, 1.0, pow(1.0 - min(dot(layers.coat_normal, to_eye), 0.999), 5.0));
    }
#endif
    return surface;
}

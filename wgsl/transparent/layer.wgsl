// From a fragment to the surface there, and what it does to the light that goes through.
#import shading/visible
#import transparent/list
#import transparent/waves

const WATER_IOR = 1.333;

struct Layer {
    surface: Surface,
    coverage: f32,
    transmission: f32,
    // In metres, and 0 for a thin wall.
    thickness: f32,
    // The far side of a solid is taken to be parallel at 0, and that of a ball at 1.
    roundness: f32,
    extinction: vec3f,
    dispersion: f32,
    // Of the largest face of the object's box, in square metres.
    area: f32,
}

fn triangle_of_fragment(fragment: Fragment) -> Triangle {
    return load_triangle(instances[fragment.instance], triangle_indices(fragment.header, fragment.triangle));
}

fn water_position(fragment: Fragment, ndc: vec2f) -> vec3f {
    return position_at(ndc, bitcast<f32>(fragment.header));
}

// A mesh is ball-like where it is curved, and as thick as it is wide.
fn roundness_of(triangle: Triangle, thickness: f32) -> f32 {
    let normals = unpack_directions(triangle.normals);
    let corners = triangle.corners;
    let turn = distance(normals[0], normals[1]) + distance(normals[0], normals[2]);
    let curvature = turn / max(distance(corners[0], corners[1]) + distance(corners[0], corners[2]), 1e-30);
    let is_curved = saturate(4.0 * curvature * thickness) * f32(has(triangle.instance.flags, INSTANCE_HAS_NORMALS));
    return is_curved * saturate(thickness / max(2.0 * min3(triangle.instance.half_size), 1e-30));
}

fn mesh_layer(fragment: Fragment, ndc: vec2f) -> Layer {
    let triangle = triangle_of_fragment(fragment);
    let material = triangle.instance.material;
    let weights = visible_weights(triangle, ndc);
    let paint = triangle_paint(triangle.instance, triangle.indices);
    let footprint = sample_footprint(paint, weights);
    var layer = Layer();
    layer.surface = surface_at(triangle, weights, direction_to_eye(ndc));
    layer.coverage = coverage_of(material, base_color_at(material, footprint).a * (paint.colors * weights.at).a);
#if REFRACTION
    layer.transmission = transmission_at(material, footprint);
#if LAYERS
    // Glass takes its share of both diffuse lobes, though shading takes it from the near one alone.
    layer.surface.layers.translucency *= 1.0 - layer.transmission;
    layer.transmission /= max(1.0 - layer.surface.layers.translucency, 1e-6);
#endif
    let thickness = materials[material].thickness * sample_slot(material, SLOT_THICKNESS, footprint).g;
    let linear = linear_part(triangle.instance.pose.rows);
    let largest = max3(vec3f(length(linear[0]), length(linear[1]), length(linear[2])));
    layer.thickness = thickness * triangle.instance.scale * length(layer.surface.face_normal * linear) / largest;
    layer.roundness = roundness_of(triangle, thickness);
    layer.extinction = materials[material].extinction;
    layer.dispersion = materials[material].layers.dispersion;
    let size = 2.0 * triangle.instance.half_size * vec3f(length(linear[0]), length(linear[1]), length(linear[2])) * (triangle.instance.scale / largest);
    layer.area = max3(size * size.yzx);
#endif
    return layer;
}

// How far a point of a level surface moves from this pixel to the one at `other`.
fn step_on_water(water: u32, position: vec3f, other: vec2f) -> vec2f {
    let up = waters[water].up;
    let ray = direction_to_eye(other);
    let offset = position_at(other, distance_of(position)) - position;
    let rise = sign_not_zero(dot(ray, up)) * max(abs(dot(ray, up)), 1e-3);
    return ((offset - ray * dot(offset, up) / rise) * water_axes(water)).xz;
}

// `below` is how deep what is behind it lies.
fn water_layer(fragment: Fragment, ndc: vec2f, below: f32) -> Layer {
    let water = fragment.instance % MAX_WATERS;
    let axes = water_axes(water);
    let position = water_position(fragment, ndc);
    let pixel = 2.0 * sqrt(camera.texture_sharpness) / camera.view.size;
    let steps = mat2x2f(step_on_water(water, position, ndc + vec2f(pixel.x, 0.0)), step_on_water(water, position, ndc + vec2f(0.0, pixel.y)));
    let ripples = ripples_at(water, (position * axes).xz, steps);
    let side = sign_not_zero(height_above(water, position_at(ndc, 0.0) * axes));
    let normal = side * normalize(axes * vec3f(-ripples.slope.x, 1.0, -ripples.slope.y));

    var layer = Layer();
    layer.surface.position = position;
    layer.surface.to_eye = direction_to_eye(ndc);
    layer.surface.face_normal = side * axes[1];
    layer.surface.normal = turned_to_eye(normal, layer.surface.to_eye);
    layer.surface.base_color = vec3f(1.0);
    layer.surface.roughness = widened_roughness(square(waters[water].roughness), 0.25 * ripples.variance);
    layer.surface.occlusion = 1.0;
    layer.surface.ior = WATER_IOR;
    layer.coverage = select(smoothstep(0.0, 1.0, below / waters[water].shore), 1.0, side < 0.0);
    layer.transmission = 1.0;
    return layer;
}

// Lays the decals of each pixel's cell over its surface, from the lowest up.
#import decals/paint
#import scene/boxes
#import shading/direct
#import shading/visible

@bind var depth: texture_2d<f32>;
@bind var<storage> decals: array<DecalRecord>;
@bind var output: texture_storage_2d<rgba32uint, write>;

// How the point on the surface's plane moves from this pixel to the next, to the right and down.
fn pixel_steps(surface: Surface) -> mat2x3f {
    let size = pixel_size_at(distance_of(surface.position)) * camera.texture_sharpness;
    let normal = surface.face_normal;
    let slide = surface.to_eye / max(dot(normal, surface.to_eye), 1e-3);
    return mat2x3f(camera.right - slide * dot(normal, camera.right), slide * dot(normal, camera.up) - camera.up) * size;
}

// A decal's material at one point.
fn coat_of(decal: DecalRecord, footprint: Footprint, base_color: vec3f, bare: Surface) -> Surface {
    let material = decal.material;
    let packed = sample_slot(material, SLOT_METALLIC_ROUGHNESS, footprint);
    var coat = bare;
    coat.base_color = base_color;
    coat.metallic = materials[material].metallic * packed.b;
    coat.roughness = materials[material].roughness * packed.g;
    coat.emissive = materials[material].emissive * sample_slot(material, SLOT_EMISSIVE, footprint).rgb;
    coat.normal = normalize_or(bare.unmapped_normal, bare.normal);
    if decal.weights.y > 0.0 && is_textured(material, SLOT_NORMAL) {
        let mapped = sample_slot(material, SLOT_NORMAL, footprint).xyz * 2.0 - 1.0;
        let right = normalize_or(cross(decal.frame.rows[1].xyz, coat.normal), vec3f());
        let up = normalize_or(cross(coat.normal, decal.frame.rows[0].xyz), vec3f());
        let turn = sign_not_zero(dot(right, decal.frame.rows[0].xyz));
        let frame = mat3x3f(right * turn, up * turn, coat.normal);
        coat.normal = normalize_or(frame * vec3f(mapped.xy * materials[material].normal_scale, mapped.z), coat.normal);
        coat.roughness = widened_roughness(square(coat.roughness), mapped_variance(material, mapped, footprint));
    }
    return coat;
}

fn painted(under: Surface, decal: DecalRecord, steps: mat2x3f) -> Surface {
    let point = box_point(decal.frame, under.position);
    let dx = box_direction(decal.frame, steps[0]).xy;
    let dy = box_direction(decal.frame, steps[1]).xy;
    let facing = dot(normalize_or(under.unmapped_normal, under.normal), normalize_or(decal.frame.rows[2].xyz, vec3f()));
    var cover = smoothstep(decal.fade_cosines.x, decal.fade_cosines.y, facing) * saturate((1.0 - abs(point.z)) / decal.depth_fade);
    var surface = under;
    if cover > 0.0 {
        let footprint = Footprint(uv_from_ndc(point.xy).xyxy, (dx * vec2f(0.5, -0.5)).xyxy, (dy * vec2f(0.5, -0.5)).xyxy);
        let base = materials[decal.material].base_color * sample_slot(decal.material, SLOT_BASE_COLOR, footprint);
        let shares = decal.weights * (cover * base.a);
        if base.a > 0.0 {
            let coat = coat_of(decal, footprint, base.rgb, under);
            surface.base_color = mix(under.base_color, coat.base_color, shares.x);
            surface.metallic = mix(under.metallic, coat.metallic, shares.x);
            surface.normal = turned_to_eye(normalize_or(mix(under.normal, coat.normal, shares.y), coat.normal), under.to_eye);
            surface.roughness = mix(under.roughness, coat.roughness, shares.z);
            surface.emissive = mix(under.emissive, coat.emissive, shares.w);
        }
    }
    return surface;
}

// Moves on to the next decal whose box holds the position.
fn next_decal(walk: ptr<function, LightWalk>, position: vec3f) -> bool {
    var found = false;
    while !found && next_light(walk) {
        found = max3(abs(box_point(decals[(*walk).light].frame, position))) < 1.0;
    }
    return found;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = min(thread.xy, textureDimensions(output) - 1u);
    let ndc = pixel_ndc(pixel);
    let id = textureLoad(ids, pixel, 0).x;
    let distance = distance_from_depth(textureLoad(depth, pixel, 0).x);
    let position = position_at(ndc, distance);
    var walk = lights_in(cell_at(pixel, distance));
    var paint = vec4u();
    // Most pixels have no decal, and never look at their material.
    if id != NO_TRIANGLE && next_decal(&walk, position) {
        var surface = visible_surface(id, pixel);
        let steps = pixel_steps(surface);
        for (var more = true; more; more = next_decal(&walk, position)) {
            surface = painted(surface, decals[walk.light], steps);
        }
        paint = pack_paint(surface);
    }
    if all(pixel == thread.xy) {
        textureStore(output, pixel, paint);
    }
}

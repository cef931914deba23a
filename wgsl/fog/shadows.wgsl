// Shadows in mid-air, where there is no surface to bias by and samples are averaged anyway.
#import shadows/sample

// -1 outside the map. The point is moved a texel towards the eye, where there is sure to be open
// air, and one away from the light. So light never shows on the dark side of a thin wall.
fn open_to(maps: ShadowMaps, view: ShadowView, position: vec3f, forward: vec3f) -> f32 {
    let size = f32(textureDimensions(maps).x);
    let perspective = view.depth_offset == 0.0;
    let texel = 2.0 * select(1.0, abs(in_light_space(view, position).z), perspective) / (view.zoom * size);
    let local = in_light_space(view, position - forward * texel);
    let spread = select(1.0, max(-local.z, 1e-20), perspective);
    let ndc = local.xy * view.zoom / spread;
    if any(abs(ndc) > vec2f(1.0)) {
        return -1.0;
    }
    let depth = select((local.z - texel) * view.depth_scale + view.depth_offset, view.depth_scale / (spread + texel), perspective);
    let open = gather_depths(maps, uv_from_ndc(ndc), view.layer) <= vec4f(max(depth, 0.0));
    return dot(vec4f(open), vec4f(0.25));
}

// From the finest cascade that covers the point. As on surfaces, the last fades into full light.
fn sun_in_air(first_view: u32, position: vec3f, forward: vec3f) -> f32 {
    let distance = distance_of(position);
    let last = first_view + shadow_views[first_view].following;
    var open = -1.0;
    for (var index = first_view; index <= last && open < 0.0; index++) {
        if distance < shadow_views[index].ends_at {
            open = open_to(sun_shadows, shadow_views[index], position, forward);
        }
    }
    return mix(1.0, abs(open), saturate((shadow_views[last].ends_at - distance) / shadow_views[last].fade));
}

fn local_light_in_air(first_view: u32, position: vec3f, forward: vec3f, from_light: vec3f) -> f32 {
    let view = local_view(first_view, from_light);
    return mix(1.0, abs(open_to(local_shadows, view, position, forward)), view.fade);
}

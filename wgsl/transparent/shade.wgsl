// Lights each pixel's see-through surfaces in their order, over the opaque picture.
#import reflections/share
#import shading/ambient
#import shading/direct
#import transparent/front
#import transparent/gaze

@bind var color: texture_storage_2d<rgba16float, write>;
@bind var fronts: texture_storage_2d<rgba32uint, write>;
#if REFLECTIONS
@bind var specular_weights: texture_storage_2d<rgba16float, write>;
#endif

// Surfaces are left out once less than this shows of them.
const FAINTEST = 0.0005;

// The one reflection in a pixel that is traced.
struct Mirror {
    weight: vec3f,
    // What the environment gives in its place.
    sky: vec3f,
}

var<private> gaze: Gaze;
var<private> mirror: Mirror;
var<private> front: Front;

// What a layer sends to the eye, and what it lets through.
struct Response {
    light: vec3f,
    gloss: Gloss,
    // The environment as `gloss` sees it.
    sky: vec3f,
    through: vec3f,
    // The light that water scatters.
    glow: vec3f,
}

// A lobe through a thin wall is the mirror image of the one that it reflects.
fn lobes_behind(lobes: Lobes, through: vec3f, ior: f32) -> Lobes {
    return simple_lobes(-lobes.normal, reflect(lobes.to_eye, lobes.normal), lobes.alpha * saturate(ior - 1.0), through, vec3f());
}

fn lobes_within(water: u32) -> Lobes {
    return simple_lobes(waters[water].up, waters[water].up, 1.0, vec3f(), waters[water].color);
}

fn respond(pixel: vec2u, fragment: Fragment, layer: Layer, path: f32) -> Response {
    var surface = layer.surface;
    var lobes = lobes_of(surface);
    var response = Response(vec3f(), over_horizon(surface, lobes), main_sky(pixel, lobes), lobes.diffuse * layer.transmission, vec3f());
    lobes.diffuse -= response.through;
    if layer.thickness > 0.0 {
        // The far side reflects as much again, and light is tinted once more where it leaves.
        let absorbed = beer_lambert(layer.extinction * path);
        let returned = lobes.gloss.reflectance * (1.0 - surface.metallic);
        response.gloss.reflectance += response.through * absorbed * absorbed * returned * surface.base_color;
        response.through *= absorbed * (1.0 - returned) * surface.base_color;
        // Facets steeper than the critical angle turn light back, and a tinted solid loses some of that.
        let steepness = min(square(lobes.alpha) * (square(surface.ior) - 1.0), 100.0);
        response.through /= 1.0 + steepness * (1.0 - luminance(absorbed * surface.base_color));
    }
    let ambient = ambient_at(pixel, surface, lobes);
    response.light = extra_light(pixel, surface, lobes, ambient) + lobes.diffuse * ambient.diffuse;
    let openness = gloss_openness(ambient, lobes.gloss, lobes.to_eye);
    response.light += response.gloss.reflectance * (1.0 - openness) * ambient.blockers;
    response.gloss.reflectance *= openness;

    // Lights shine on the near side, and through rough glass or into water. The loop keeps the
    // shader at one copy of the lighting code.
    let is_frosted = layer.transmission > 0.0 && surface.roughness > 0.05 && surface.ior > 1.0;
    for (var side = 0; side < 1 + i32(is_frosted || is_water(fragment)); side++) {
        let light = direct_light(pixel, surface, lobes);
        if side == 1 && is_water(fragment) {
            response.glow = light + lobes.diffuse * environment_diffuse(lobes.normal);
        } else {
            response.light += light;
        }
        lobes = lobes_behind(lobes, response.through, surface.ior);
        surface.face_normal = -surface.face_normal;
#if WATER
        if is_water(fragment) {
            lobes = lobes_within(fragment.instance % MAX_WATERS);
            surface.face_normal = lobes.normal;
        }
#endif
    }
    return response;
}

// The strongest reflection is traced, and a nearer one keeps that place unless it is much weaker.
fn add_reflection(node: u32, surface: Surface, response: Response, weight: vec3f) {
    let gloss = response.gloss;
    let sky = response.sky * exposure.factor;
    gaze.light += weight * gloss.reflectance * sky;
#if REFLECTIONS
    let traced = weight * gloss.reflectance * traced_share(gloss.roughness, max3(gloss.reflectance));
    if max3(traced) > 2.0 * max3(mirror.weight) {
        mirror = Mirror(traced, sky);
        front.mirror = node;
        front.facing = pack_facing(Facing(gloss.normal, surface.face_normal, gloss.roughness, max3(gloss.reflectance)));
    }
#endif
}

#if WATER
// From below, the sky fills a cone. Outside it the surface mirrors the deep.
fn leave_water(surface: Surface, response: Response) -> Response {
    let outside = refract(-surface.to_eye, surface.normal, WATER_IOR);
    if all(outside == vec3f()) && gaze.immersion.depth > 0.0 {
        gaze.beam.direction = reflect(-surface.to_eye, surface.normal);
        gaze.immersion.end = 1e18;
        return Response(vec3f(), Gloss(), vec3f(), vec3f(1.0), vec3f());
    }
    let through = 0.98 * (1.0 - schlick_weight(-dot(outside, surface.normal)));
    gaze.beam.direction = normalize_or(outside, gaze.beam.direction);
    gaze.immersion.depth = 0.0;
    return Response((1.0 - through) * response.glow, Gloss(), vec3f(), vec3f(through), vec3f());
}

// Takes the beam into or out of a body of water, and gives what then becomes of `response`.
fn cross_water(fragment: Fragment, surface: Surface, response: Response, fog: FogEffect) -> Response {
    let water = fragment.instance % MAX_WATERS;
    let up = waters[water].up;
    let glow = fogged(vec4f(response.glow * exposure.factor, 1.0), fog).rgb;
    var entered = Immersion(surface.position, up, waters[water].depth, 0.0, 0.0, 0.0, waters[water].extinction, glow);
    if has(fragment.instance, WATER_AROUND) {
        entered.end = bitcast<f32>(fragment.header);
        gaze.immersion = entered;
        return Response(vec3f(), Gloss(), vec3f(), vec3f(1.0), vec3f());
    }
    gaze.beam.is_bent = true;
    if dot(surface.face_normal, up) < 0.0 {
        return leave_water(surface, response);
    }
    entered.slant = 1.0 / max(-dot(refract(-surface.to_eye, up, 1.0 / WATER_IOR), up), 0.5);
    gaze.immersion = entered;
    gaze.beam.direction = turned_by_waves(gaze.beam.direction, surface);
    return response;
}
#endif

fn layer_of(pixel: vec2u, fragment: Fragment) -> Layer {
    let ndc = pixel_ndc(pixel);
#if WATER
    if is_water(fragment) {
        let water = fragment.instance % MAX_WATERS;
        let up = waters[water].up;
        let uv = uv_from_ndc(ndc);
        let below = dot(water_position(fragment, ndc) - opaque_position(uv), up);
        var layer = water_layer(fragment, ndc, select(below, 1e18, depth_under(uv) == 0.0));
        if has(fragment.instance, WATER_AROUND) {
            layer.surface.position = -up * waters[water].eye.y;
        }
        return layer;
    }
#endif
    return mesh_layer(fragment, ndc);
}

fn add_layer(pixel: vec2u, node: u32, fragment: Fragment) {
    let layer = layer_of(pixel, fragment);
    let surface = layer.surface;
    let is_around = has(fragment.instance, WATER_AROUND);
    var seen = gaze;
#if WATER
    wade(&seen, surface.position, pixel_ndc(pixel));
#endif
    var path = 0.0;
    if layer.transmission * layer.coverage > 0.0 && !is_around {
        seen.beam = reach_surface(seen.beam, layer);
        if layer.thickness > 0.0 {
            let crossing = cross_solid(seen.beam.direction, layer);
#if LAYERS
            seen.fringe = dispersed(seen, layer, crossing);
#endif
            path = length(crossing.path);
            // The near side has spread the beam by less than both do.
            seen.beam.width += 0.5 * seen.beam.spread * path;
            seen.beam.origin += crossing.path;
            seen.beam.direction = crossing.direction;
            seen.beam.is_bent = true;
        }
    }
    if layer.transmission > 0.0 && layer.area > 0.0 {
        let tint = select(vec3f(1.0), surface.base_color, layer.thickness > 0.0) * surface.base_color * beer_lambert(layer.extinction * path);
        seen.canopy = Canopy(layer.area, 0.5 * (surface.position + seen.beam.origin), layer.coverage * (1.0 - tint));
    }
    gaze = seen;
    let fog = fog_at(vec2f(pixel) + 0.5, select(distance_of(surface.position), 0.0, is_around));
    var response = respond(pixel, fragment, layer, path);
#if WATER
    if is_water(fragment) {
        response = cross_water(fragment, surface, response, fog);
    }
#endif
    // What is behind already has all its fog. The part of that which this layer hides is put back.
    let weight = showing_through(gaze) * layer.coverage;
    gaze.light += weight * (response.light * exposure.factor * fog.transmittance + (1.0 - response.through) * fog.light);
    add_reflection(node, surface, response, weight * fog.transmittance);
    gaze.refracted = gaze.refracted * (1.0 - layer.coverage) + weight * response.through;
    gaze.straight *= 1.0 - layer.coverage;

    if !front.leads && !is_around {
        front.leads = luminance(gaze.straight + gaze.refracted * f32(!gaze.beam.is_bent)) < 0.5;
        front.node = select(front.node, node, front.leads || front.node == 0u);
    }
}

fn over_opaque(pixel: vec2u, opaque: vec4f) -> vec4f {
    var behind = gaze.straight * opaque.rgb;
    var emptiness = luminance(gaze.straight) * (1.0 - opaque.a);
#if REFRACTION
    if max3(gaze.refracted) > 0.0 {
        var backdrop = backdrop_through(gaze, pixel);
        backdrop.light = under_canopy(backdrop, gaze.canopy, -gaze.beam.direction);
#if WATER
        var seen = gaze;
        wade(&seen, backdrop.position, pixel_ndc(pixel));
        gaze = seen;
        // The bed is lit through the water too.
        backdrop.light *= beer_lambert(seen.immersion.extinction * depth_in(seen.immersion, backdrop.position));
#endif
        // Alpha can stand for the light that all channels let through. The tint shows the environment.
        let clear = min3(gaze.refracted) * backdrop.emptiness;
        behind += (gaze.refracted - clear) * backdrop.light;
        emptiness += clear;
    }
#endif
    let share = luminance(behind) / max(luminance(behind + gaze.light), 1e-20);
    let shown = luminance(showing_through(gaze));
    front.rest = select(1.0 - min(share, shown), min(share, shown), front.leads);
    return vec4f(max(gaze.light - mirror.weight * mirror.sky, vec3f()) + behind, 1.0 - emptiness);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let pixel = thread.xy;
    if any(pixel >= textureDimensions(color)) {
        return;
    }
    var result = textureLoad(opaque_color, pixel, 0);
    var node = first_node(pixel);
    if node != 0u {
        gaze.straight = vec3f(1.0);
        gaze.beam.origin = position_at(pixel_ndc(pixel), 0.0);
        gaze.beam.direction = -direction_to_eye(pixel_ndc(pixel));
        while node != 0u && max3(showing_through(gaze)) > FAINTEST {
            let fragment = fragment_at(node);
            add_layer(pixel, node, fragment);
            node = fragment.next;
        }
        result = over_opaque(pixel, result);
        textureStore(fronts, pixel, pack_front(front));
    }
    textureStore(color, pixel, min(result, vec4f(MAX_RADIANCE)));
#if REFLECTIONS
    textureStore(specular_weights, pixel, vec4f(mirror.weight, 1.0));
#endif
}

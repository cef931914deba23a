// glTF's metallic-roughness model, made to conserve energy.
#import common/samplers
#import shading/ggx
#import shading/surface
#if LAYERS
#import shading/layered
#endif

@bind var albedo_table: texture_2d<f32>;

// Keeps the highlight of a point-sized light finite.
const MIN_ALPHA = 0.002;

// One specular lobe, as the environment and traced reflections see it.
struct Gloss {
    normal: vec3f,
    roughness: f32,
    // The share of a uniform light that it reflects.
    reflectance: vec3f,
}

// A surface's reflectance as seen from one direction.
struct Lobes {
    normal: vec3f,
    to_eye: vec3f,
    n_dot_v: f32,
    alpha: f32,
    // Fresnel at normal and at grazing incidence, with multiple scattering folded in.
    f0: vec3f,
    f90: vec3f,
    // The share of a uniform light that the diffuse lobe reflects.
    diffuse: vec3f,
    // The specular lobe whose reflection may be traced: the only one, unless there is a clear coat.
    gloss: Gloss,
#if LAYERS
    extra: ExtraLobes,
#endif
}

// Lobes for lights alone.
fn simple_lobes(normal: vec3f, to_eye: vec3f, alpha: f32, fresnel: vec3f, diffuse: vec3f) -> Lobes {
    var lobes = Lobes();
    lobes.normal = normal;
    lobes.to_eye = to_eye;
    lobes.n_dot_v = facing_cosine(normal, to_eye);
    lobes.alpha = max(alpha, MIN_ALPHA);
    lobes.f0 = fresnel;
    lobes.f90 = fresnel;
    lobes.diffuse = diffuse;
    return lobes;
}

fn facing_cosine(normal: vec3f, to_eye: vec3f) -> f32 {
    return clamp(dot(normal, to_eye), 1e-4, 1.0);
}

fn tabled_albedo(n_dot_v: f32, roughness: f32) -> vec3f {
    let size = f32(ALBEDO_TABLE_SIZE);
    let uv = (vec2f(sqrt(n_dot_v), roughness) * (size - 1.0) + 0.5) / size;
    return textureSampleLevel(albedo_table, linear_sampler, uv, 0.0).xyz;
}

// Light that bounces between microfacets more than once leaves as a geometric series.
fn scattering_gain(f0: vec3f, single: f32) -> vec3f {
    return 1.0 / (1.0 - mix(f0, vec3f(1.0), 1.0 / 21.0) * (1.0 - single));
}

// What the microfacets of a surface's dielectric and metal parts reflect.
struct Facets {
    dielectric_f0: vec3f,
    dielectric_f90: f32,
    metal_f0: vec3f,
    roughness: f32,
}

fn glint_alpha(surface: Surface, roughness: f32) -> f32 {
    return widened_alpha(square(roughness), surface.glint_variance);
}

fn lobes_of(surface: Surface) -> Lobes {
    var lobes = simple_lobes(surface.normal, surface.to_eye, glint_alpha(surface, surface.roughness), vec3f(), vec3f());
    let bare_f0 = select(square((surface.ior - 1.0) / (surface.ior + 1.0)), 0.04, surface.ior == 0.0);
    // Towards the index of air, even grazing light goes straight in.
    var facets = Facets(vec3f(bare_f0), saturate(50.0 * bare_f0), surface.base_color, surface.roughness);
#if LAYERS
    if surface.layers.kinds != 0u {
        facets = layered_facets(facets, surface.layers, lobes.n_dot_v);
    }
#endif
    let albedo = tabled_albedo(lobes.n_dot_v, facets.roughness).xy;
    let dielectric = scattering_gain(facets.dielectric_f0, albedo.x + albedo.y);
    let metal = scattering_gain(facets.metal_f0, albedo.x + albedo.y);
    lobes.f0 = mix(dielectric * facets.dielectric_f0, metal * facets.metal_f0, surface.metallic);
    lobes.f90 = mix(dielectric * facets.dielectric_f90, metal, surface.metallic);
    lobes.gloss = Gloss(surface.normal, facets.roughness, lobes.f0 * albedo.x + lobes.f90 * albedo.y);
    // The diffuse base gets what the dielectric does not reflect.
    let reflected = max3(dielectric * (facets.dielectric_f0 * albedo.x + facets.dielectric_f90 * albedo.y));
    let entering = (1.0 - surface.metallic) * saturate(1.0 - reflected);
    lobes.diffuse = surface.base_color * entering;
#if LAYERS
    if surface.layers.kinds != 0u {
        lobes = with_layers(lobes, surface, entering);
    }
#endif
    return lobes;
}

fn halfway_to(lobes: Lobes, to_light: vec3f) -> vec3f {
    let sum = to_light + lobes.to_eye;
    return sum * inverseSqrt(max(dot(sum, sum), 1e-12));
}

// The luminance towards the eye for each lux that arrives from `to_light`.
fn reflectance(lobes: Lobes, to_light: vec3f) -> vec3f {
    let n_dot_l = saturate(dot(lobes.normal, to_light));
    let halfway = halfway_to(lobes, to_light);
    let fresnel = mix(lobes.f0, lobes.f90, schlick_weight(dot(lobes.to_eye, halfway)));
    var facets = ggx_distribution(dot(lobes.normal, halfway), lobes.alpha) * ggx_visibility(lobes.n_dot_v, n_dot_l, lobes.alpha);
    var layers = vec3f();
#if LAYERS
    if has(lobes.extra.kinds, LAYER_ANISOTROPY) {
        facets = stretched_facets(lobes, to_light, halfway);
    }
    if lobes.extra.kinds != 0u {
        layers = extra_reflectance(lobes, to_light, halfway);
    }
#endif
    return (lobes.diffuse / PI + fresnel * facets) * n_dot_l + layers;
}

// 1 if light from there falls on the side that is seen, -1 if it shines through, and else 0.
fn lit_side(lobes: Lobes, to_light: vec3f) -> f32 {
    var is_in_front = dot(lobes.normal, to_light) > 0.0;
#if LAYERS
    if !is_in_front && has(lobes.extra.kinds, LAYER_TRANSLUCENCY) {
        return -1.0;
    }
    is_in_front = is_in_front || dot(lobes.extra.coat_normal, to_light) > 0.0;
#endif
    return f32(is_in_front);
}

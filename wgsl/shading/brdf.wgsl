// glTF's metallic-roughness model, made to conserve energy.
#import common/samplers
#import shading/ggx
#import shading/surface

@bind var albedo_table: texture_2d<f32>;

// Keeps the highlight of a point-sized light finite.
const MIN_ALPHA = 0.002;

// A surface's reflectance as seen from one direction.
struct Lobes {
    normal: vec3f,
    to_eye: vec3f,
    n_dot_v: f32,
    alpha: f32,
    // Fresnel at normal and at grazing incidence, with multiple scattering folded in.
    f0: vec3f,
    f90: vec3f,
    // The shares of a uniform light that each lobe reflects.
    diffuse: vec3f,
    specular: vec3f,
}

// Light that bounces between microfacets more than once leaves as a geometric series.
fn scattering_gain(f0: vec3f, single: f32) -> vec3f {
    return 1.0 / (1.0 - mix(f0, vec3f(1.0), 1.0 / 21.0) * (1.0 - single));
}

fn lobes_of(surface: Surface) -> Lobes {
    let n_dot_v = clamp(dot(surface.normal, surface.to_eye), 1e-4, 1.0);
    let size = f32(ALBEDO_TABLE_SIZE);
    let uv = (vec2f(sqrt(n_dot_v), surface.roughness) * (size - 1.0) + 0.5) / size;
    let albedo = textureSampleLevel(albedo_table, linear_sampler, uv, 0.0).xy;
    let coat_f0 = select(square((surface.ior - 1.0) / (surface.ior + 1.0)), 0.04, surface.ior == 0.0);
    // Towards the index of air, even grazing light goes straight in.
    let coat_f90 = saturate(50.0 * coat_f0);
    let dielectric = scattering_gain(vec3f(coat_f0), albedo.x + albedo.y);
    let metal = scattering_gain(surface.base_color, albedo.x + albedo.y);
    let f0 = mix(dielectric * coat_f0, metal * surface.base_color, surface.metallic);
    let f90 = mix(dielectric * coat_f90, metal, surface.metallic);
    // The diffuse base gets what the dielectric's coat does not reflect.
    let transmitted = (1.0 - surface.metallic) * (1.0 - dielectric * (coat_f0 * albedo.x + coat_f90 * albedo.y));
    let alpha = max(square(surface.roughness), MIN_ALPHA);
    return Lobes(surface.normal, surface.to_eye, n_dot_v, alpha, f0, f90, surface.base_color * transmitted, f0 * albedo.x + f90 * albedo.y);
}

// The luminance towards the eye for each lux that arrives from `to_light`.
fn reflectance(lobes: Lobes, to_light: vec3f) -> vec3f {
    let n_dot_l = saturate(dot(lobes.normal, to_light));
    let sum = to_light + lobes.to_eye;
    let halfway = sum * inverseSqrt(max(dot(sum, sum), 1e-12));
    let fresnel = mix(lobes.f0, lobes.f90, schlick_weight(dot(lobes.to_eye, halfway)));
    let facets = ggx_distribution(dot(lobes.normal, halfway), lobes.alpha) * ggx_visibility(lobes.n_dot_v, n_dot_l, lobes.alpha);
    return (lobes.diffuse / PI + fresnel * facets) * n_dot_l;
}

// What a material's layers add to its lobes. From the top: clear coat, sheen, base. Each passes on
// the light that it does not reflect, so together they never reflect more than arrives.
#import shading/brdf
#import shading/film
#import shading/sheen

const COAT_F0 = 0.04;

struct ExtraLobes {
    kinds: u32,
    // Zero without a coat.
    coat_normal: vec3f,
    coat_alpha: f32,
    // Multiplies its Fresnel.
    coat: f32,
    coat_is_traced: bool,
    // Of the base and the coat, the one that is not `Lobes::gloss`.
    other_gloss: Gloss,
    // Multiplies the sheen of white fibres.
    sheen: vec3f,
    sheen_alpha: f32,
    // The shares of a uniform light that the sheen reflects, and that come through from behind.
    sheen_albedo: vec3f,
    translucent: vec3f,
    // The direction in which the base is rougher, and its alpha along that.
    grain: vec3f,
    grain_alpha: f32,
}

fn alpha_along_grain(alpha: f32, anisotropy: f32) -> f32 {
    return mix(alpha, 1.0, anisotropy * anisotropy);
}

// The F0 for which Schlick's formula gives the film's reflectance in the direction of the eye.
fn filmed(f0: vec3f, f90: f32, layers: Layers, n_dot_v: f32) -> vec3f {
    let grazing = min(schlick_weight(n_dot_v), 0.99);
    let wanted = film_fresnel(f0, layers.film_ior, layers.film_thickness, n_dot_v);
    return mix(f0, saturate((wanted - f90 * grazing) / (1.0 - grazing)), layers.film * f32(layers.film_thickness > 0.0));
}

fn layered_facets(bare: Facets, layers: Layers, n_dot_v: f32) -> Facets {
    var facets = bare;
    facets.dielectric_f0 = min(bare.dielectric_f0 * layers.specular_color, vec3f(1.0)) * layers.specular;
    facets.dielectric_f90 *= layers.specular;
    if has(layers.kinds, LAYER_FILM) {
        facets.dielectric_f90 = mix(facets.dielectric_f90, 1.0, layers.film * f32(layers.film_thickness > 0.0));
        facets.dielectric_f0 = filmed(facets.dielectric_f0, facets.dielectric_f90, layers, n_dot_v);
        facets.metal_f0 = filmed(facets.metal_f0, 1.0, layers, n_dot_v);
    }
    if has(layers.kinds, LAYER_ANISOTROPY) {
        // A round lobe with the same mean square slope loses about as much light.
        let alpha = square(bare.roughness);
        facets.roughness = sqrt(length(vec2f(alpha, alpha_along_grain(alpha, layers.anisotropy))) * sqrt(0.5));
    }
    return facets;
}

// A round lobe stands for a stretched one if its normal leans towards the eye along the grain, which
// smears the reflection that way (McAuley 2015).
fn stretched_gloss(lobes: Lobes, roughness: f32) -> Gloss {
    let across = cross(lobes.normal, lobes.extra.grain);
    let leaning = normalize_or(lobes.to_eye - across * dot(across, lobes.to_eye), lobes.normal);
    let normal = normalize(mix(lobes.normal, leaning, saturate(lobes.extra.grain_alpha - lobes.alpha)));
    return Gloss(normal, mix(roughness, lobes.gloss.roughness, 0.5), lobes.gloss.reflectance);
}

// `entering` is the share of the light that reaches the diffuse base.
fn with_layers(base: Lobes, surface: Surface, entering: f32) -> Lobes {
    let layers = surface.layers;
    var lobes = base;
    lobes.extra.kinds = layers.kinds;
    if has(layers.kinds, LAYER_ANISOTROPY) {
        lobes.extra.grain = normalize_or(cross(cross(lobes.normal, layers.grain), lobes.normal), basis_around(lobes.normal)[0]);
        lobes.extra.grain_alpha = alpha_along_grain(lobes.alpha, layers.anisotropy);
        lobes.gloss = stretched_gloss(lobes, surface.roughness);
    }

    var passed = f32(!has(layers.kinds, LAYER_UNLIT));
    var coat = Gloss(layers.coat_normal, layers.coat_roughness, vec3f());
    if has(layers.kinds, LAYER_COAT) {
        let albedo = tabled_albedo(facing_cosine(coat.normal, lobes.to_eye), coat.roughness);
        lobes.extra.coat = passed * layers.coat * scattering_gain(vec3f(COAT_F0), albedo.x + albedo.y).x;
        lobes.extra.coat_normal = coat.normal;
        lobes.extra.coat_alpha = max(glint_alpha(surface, coat.roughness), MIN_ALPHA);
        coat.reflectance = vec3f(lobes.extra.coat * (COAT_F0 * albedo.x + albedo.y));
        passed -= coat.reflectance.x;
        // The lobe with the higher peak shows more of the scene. Angles are left out, or the choice
        // would change across a surface.
        let base_f0 = mix(0.04, max3(surface.base_color), surface.metallic);
        lobes.extra.coat_is_traced = layers.coat * COAT_F0 * (lobes.alpha + 0.005) >= base_f0 * (lobes.extra.coat_alpha + 0.005);
    }
    if has(layers.kinds, LAYER_SHEEN) {
        // At a grazing angle, the fit of its shadowing would reflect more than there is.
        let albedo = tabled_albedo(lobes.n_dot_v, layers.sheen_roughness).z;
        lobes.extra.sheen = passed * layers.sheen_color / max(albedo, 1.0);
        lobes.extra.sheen_alpha = sheen_alpha(layers.sheen_roughness);
        lobes.extra.sheen_albedo = lobes.extra.sheen * albedo;
        passed -= max3(lobes.extra.sheen_albedo);
    }
    passed = max(passed, 0.0);
    lobes.f0 *= passed;
    lobes.f90 *= passed;
    lobes.gloss.reflectance *= passed;
    lobes.diffuse *= passed * (1.0 - layers.translucency);
    lobes.extra.translucent = passed * entering * layers.translucency * layers.translucent_color;
    lobes.extra.other_gloss = coat;
    if lobes.extra.coat_is_traced {
        lobes.extra.other_gloss = lobes.gloss;
        lobes.gloss = coat;
    }
    return lobes;
}

fn grain_frame(lobes: Lobes) -> mat3x3f {
    return mat3x3f(lobes.extra.grain, cross(lobes.normal, lobes.extra.grain), lobes.normal);
}

// GGX's distribution times its visibility, with one alpha along the grain and another across it.
fn stretched_facets(lobes: Lobes, to_light: vec3f, halfway: vec3f) -> f32 {
    let frame = grain_frame(lobes);
    let alphas = vec3f(max(lobes.extra.grain_alpha, lobes.alpha), lobes.alpha, 1.0);
    let slope = (halfway * frame) / alphas;
    let distribution = 1.0 / (PI * alphas.x * alphas.y * square(max(dot(slope, slope), 1.0)));
    let n_dot_l = saturate(dot(lobes.normal, to_light));
    return distribution * 0.5 / (n_dot_l * length((lobes.to_eye * frame) * alphas) + lobes.n_dot_v * length((to_light * frame) * alphas));
}

fn extra_reflectance(lobes: Lobes, to_light: vec3f, halfway: vec3f) -> vec3f {
    let extra = lobes.extra;
    var sum = extra.translucent / PI * saturate(-dot(lobes.normal, to_light));
    if has(extra.kinds, LAYER_COAT) {
        let n_dot_l = saturate(dot(extra.coat_normal, to_light));
        let visibility = ggx_visibility(facing_cosine(extra.coat_normal, lobes.to_eye), n_dot_l, extra.coat_alpha);
        let fresnel = mix(COAT_F0, 1.0, schlick_weight(dot(lobes.to_eye, halfway)));
        sum += extra.coat * fresnel * ggx_distribution(dot(extra.coat_normal, halfway), extra.coat_alpha) * visibility * n_dot_l;
    }
    if has(extra.kinds, LAYER_SHEEN) {
        sum += extra.sheen * sheen_reflectance(lobes.normal, lobes.to_eye, to_light, extra.sheen_alpha);
    }
    return sum;
}

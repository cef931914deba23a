// The light that fog sends towards the eye, for each unit that it scatters.
#import environment/sample
#import shading/direct

// Henyey and Greenstein's. `cosine` is between the line of sight and the direction to the light.
fn phase(anisotropy: f32, cosine: f32) -> f32 {
    let spread = 1.0 + anisotropy * (anisotropy - 2.0 * cosine);
    return (1.0 - square(anisotropy)) / (4.0 * PI * spread * sqrt(spread));
}

// The phase function scales the first band of the environment by the anisotropy, and the cosine lobe
// by 2/3. Two opposite lobes give that band and the mean.
fn scattered_environment(anisotropy: f32, forward: vec3f) -> vec3f {
    return max(mix(environment_diffuse(-forward), environment_diffuse(forward), 0.5 + 0.75 * anisotropy), vec3f());
}

// `direct` has the phase function in it already.
fn glow_of(medium: MediumRecord, direct: vec3f, forward: vec3f) -> vec3f {
    return medium.emissive + medium.albedo * (direct + medium.ambient * scattered_environment(medium.anisotropy, forward));
}

// Each level of the environment's cube is for one roughness, with more of them for smooth surfaces.
// The last is for roughness 1, where GGX is the cosine lobe, so it serves diffuse light too.

fn level_from_roughness(roughness: f32, last_level: f32) -> f32 {
    return last_level * roughness * (1.5 - 0.5 * roughness);
}

fn roughness_from_level(level: f32, last_level: f32) -> f32 {
    return 1.5 - sqrt(2.25 - 2.0 * level / last_level);
}

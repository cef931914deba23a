// How much of a surface's reflection is traced; the environment gives the rest. The stronger a
// reflection is, the rougher it can be and still show what is in it.
fn traced_share(roughness: f32, reflectance: f32) -> f32 {
    let limit = mix(0.25, 1.3, sqrt(saturate(reflectance)));
    return saturate((limit - roughness) / 0.1);
}

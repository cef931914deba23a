//! glTF's metallic-roughness model in doubles, with Turquin's compensation for multiple scattering.

use std::f64::consts::{PI, TAU};

use specula::{
    Material,
    glam::{DVec2, DVec3},
};

const STEPS: usize = 64;

pub struct Brdf {
    color: DVec3,
    metallic: f64,
    alpha: f64,
    /// By n·v: what single scattering reflects of a uniform light, with an F0 of 1 and of 0.
    albedo: Vec<DVec2>,
}

fn schlick(cosine: f64) -> f64 {
    (1.0 - cosine).powi(5)
}

/// Height-correlated Smith, by Heitz's Λ.
fn masking(alpha: f64, n_dot_v: f64, n_dot_l: f64) -> f64 {
    let lambda = |cosine: f64| ((1.0 + alpha * alpha * (cosine.powi(-2) - 1.0)).sqrt() - 1.0) / 2.0;
    1.0 / (1.0 + lambda(n_dot_v) + lambda(n_dot_l))
}

/// By the midpoint rule over the distribution of normals.
fn albedo(alpha: f64, n_dot_v: f64) -> DVec2 {
    let to_eye = DVec3::new((1.0 - n_dot_v * n_dot_v).sqrt(), 0.0, n_dot_v);
    let midpoints = |count: u32| (0..count).map(move |i| (f64::from(i) + 0.5) / f64::from(count));
    let samples = midpoints(256).flat_map(|u| midpoints(32).map(move |v| (u, v))).map(|(u, v)| {
        let halfway =
            (DVec2::from_angle(TAU * v) * alpha * (u / (1.0 - u)).sqrt()).extend(1.0).normalize();
        let (n_dot_l, v_dot_h) = ((-to_eye).reflect(halfway).z, to_eye.dot(halfway));
        let weight = masking(alpha, n_dot_v, n_dot_l) * v_dot_h / (n_dot_v * halfway.z);
        if n_dot_l > 0.0 { DVec2::new(1.0, schlick(v_dot_h)) * weight } else { DVec2::ZERO }
    });
    samples.sum::<DVec2>() / (256.0 * 32.0)
}

impl Brdf {
    pub fn of(material: &Material) -> Self {
        let alpha = f64::from(material.roughness).powi(2);
        Self {
            color: material.base_color.truncate().as_dvec3(),
            metallic: material.metallic.into(),
            alpha,
            albedo: (0..=STEPS)
                .map(|step| albedo(alpha, (step as f64 / STEPS as f64).max(1e-3)))
                .collect(),
        }
    }

    /// The luminance towards the eye for each lux that arrives from `to_light`.
    pub fn reflect(&self, normal: DVec3, to_eye: DVec3, to_light: DVec3) -> DVec3 {
        let (n_dot_v, n_dot_l) = (normal.dot(to_eye), normal.dot(to_light));
        if n_dot_l <= 0.0 {
            return DVec3::ZERO;
        }
        let halfway = (to_eye + to_light).normalize();
        let squared = self.alpha * self.alpha;
        let facets = squared / (PI * (normal.dot(halfway).powi(2) * (squared - 1.0) + 1.0).powi(2));
        let single = facets * masking(self.alpha, n_dot_v, n_dot_l) / (4.0 * n_dot_v * n_dot_l);

        let place = (n_dot_v * STEPS as f64).min(STEPS as f64 - 1e-9);
        let albedo =
            self.albedo[place as usize].lerp(self.albedo[place as usize + 1], place.fract());
        let gain = |f0: DVec3| 1.0 / (1.0 - (f0 + (1.0 - f0) / 21.0) * (1.0 - albedo.x));
        let specular =
            |f0: DVec3| gain(f0) * (f0 + (1.0 - f0) * schlick(to_eye.dot(halfway))) * single;
        let coat = DVec3::splat(0.04);
        let under_coat = 1.0 - gain(coat) * (coat * albedo.x + (1.0 - coat) * albedo.y);
        let dielectric = specular(coat) + under_coat * self.color / PI;
        dielectric.lerp(specular(self.color), self.metallic) * n_dot_l
    }
}

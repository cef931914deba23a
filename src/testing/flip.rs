//! LDR-FLIP, as in Andersson et al. 2020, "FLIP: A Difference Evaluator for Alternating Images".

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use glam::{Mat3, Vec3, Vec4, Vec4Swizzles, vec3, vec4};
use rayon::prelude::*;

/// The paper's viewer: 0.7 m from a screen that is 0.7 m and 3,840 pixels wide.
const PIXELS_PER_DEGREE: f32 = 3840.0 * PI / 180.0;

/// From linear sRGB to XYZ over that of white.
const XYZ_FROM_RGB: Mat3 = Mat3::from_cols(
    vec3(0.433_940_6, 0.212_672_9, 0.017_756_6),
    vec3(0.376_214_7, 0.715_152_2, 0.109_468),
    vec3(0.189_844_7, 0.072_174_9, 0.872_775_4),
);

/// The error in each pixel, from 0 to 1, between two pictures of one size in linear sRGB.
pub(super) fn errors([first, second]: [&[Vec3]; 2], width: usize) -> Vec<f32> {
    let lab = |rgb| hunt_lab(XYZ_FROM_RGB * rgb);
    let greatest = color_distance(lab(Vec3::Y), lab(Vec3::Z));
    let (first, second) = (perceive(first, width), perceive(second, width));
    let error = |(a, b): (&Percept, &Percept)| {
        // Differences beyond the knee are all plain to see, so they share the top of the scale.
        let (distance, knee) = (color_distance(a.color, b.color) / greatest, 0.4);
        let color = match distance < knee {
            true => 0.95 * distance / knee,
            false => 0.95 + 0.05 * (distance - knee) / (1.0 - knee),
        };
        let features = (a.edge - b.edge).abs().max((a.point - b.point).abs());
        color.powf(1.0 - (features * FRAC_1_SQRT_2).sqrt())
    };
    first.par_iter().zip(&second).map(error).collect()
}

/// What an eye makes of one pixel.
struct Percept {
    color: Vec3,
    edge: f32,
    point: f32,
}

fn perceive(picture: &[Vec3], width: usize) -> Vec<Percept> {
    // Luminance, red against green, and yellow against blue twice, as its filter has two lobes.
    let opponents = |&rgb: &Vec3| {
        let Vec3 { x, y, z } = XYZ_FROM_RGB * rgb;
        vec4(y, x - y, y - z, y - z)
    };
    let opponents: Vec<_> = picture.par_iter().map(opponents).collect();
    let (sensitivity, lobe_share) = contrast_sensitivity();
    let colors = convolve(&opponents, width, [&sensitivity, &sensitivity]);

    let luminances: Vec<_> = opponents.into_iter().map(Vec4::xxxx).collect();
    let across = feature_detectors();
    let down: Vec<_> = across.iter().map(|weights| weights.yxwz()).collect();
    let features = convolve(&luminances, width, [&across, &down]);

    let rgb_from_xyz = XYZ_FROM_RGB.inverse();
    let percept = |(color, features): (Vec4, Vec4)| {
        let yellowness = color.z * lobe_share + color.w * (1.0 - lobe_share);
        let rgb = rgb_from_xyz * vec3(color.x + color.y, color.x, color.x - yellowness);
        Percept {
            color: hunt_lab(XYZ_FROM_RGB * rgb.clamp(Vec3::ZERO, Vec3::ONE)),
            edge: features.xy().length(),
            point: features.zw().length(),
        }
    };
    colors.into_par_iter().zip(features).map(percept).collect()
}

/// A Gaussian for each opponent channel, and the share of the third in the sum of the last two.
fn contrast_sensitivity() -> (Vec<Vec4>, f32) {
    let (scales, heights) = (vec4(0.0047, 0.0053, 0.04, 0.025), vec4(1.0, 1.0, 34.1, 13.5));
    let widest = (scales.max_element() / 2.0).sqrt() / PI * PIXELS_PER_DEGREE;
    let weight = |offset: f32| (-(PI * offset / PIXELS_PER_DEGREE).powi(2) / scales).exp();
    let weights: Vec<_> = offsets(widest).map(weight).collect();
    let sums: Vec4 = weights.iter().sum();
    let volumes = heights * (PI / scales).map(f32::sqrt) * sums * sums;
    (weights.iter().map(|&it| it / sums).collect(), volumes.z / (volumes.z + volumes.w))
}

/// A Gaussian's first derivative, itself, its second derivative and itself again. The positive
/// weights of each add up to 1, and the negative ones to -1.
fn feature_detectors() -> Vec<Vec4> {
    let deviation = 0.5 * 0.082 * PIXELS_PER_DEGREE;
    let weight = |x: f32| vec4(-x, 1.0, x * x - 1.0, 1.0) * (-0.5 * x * x).exp();
    let weights: Vec<_> = offsets(deviation).map(|offset| weight(offset / deviation)).collect();
    let [positive, negative] =
        [1.0, -1.0].map(|sign| weights.iter().map(|&it| (it * sign).max(Vec4::ZERO)).sum());
    weights.iter().map(|&it| it / Vec4::select(it.cmpgt(Vec4::ZERO), positive, negative)).collect()
}

/// The pixels within three standard deviations.
fn offsets(deviation: f32) -> impl Iterator<Item = f32> {
    let radius = (3.0 * deviation).ceil() as i32;
    (-radius..=radius).map(|offset| offset as f32)
}

/// Along rows and then along columns. The border repeats outwards.
fn convolve(texels: &[Vec4], width: usize, [across, down]: [&[Vec4]; 2]) -> Vec<Vec4> {
    let along = |texels: &[Vec4], weights: &[Vec4], stride: usize, length: usize| -> Vec<Vec4> {
        let sum = |index: usize| {
            let place = index / stride % length;
            let start = index - place * stride;
            let tapped =
                |tap: usize| (place + tap).saturating_sub(weights.len() / 2).min(length - 1);
            weights
                .iter()
                .enumerate()
                .map(|(tap, &it)| it * texels[start + tapped(tap) * stride])
                .sum()
        };
        (0..texels.len()).into_par_iter().map(sum).collect()
    };
    along(&along(texels, across, 1, width), down, width, texels.len() / width)
}

/// CIELAB, with the Hunt effect: dark colours look less colourful.
fn hunt_lab(xyz: Vec3) -> Vec3 {
    let knee = 6.0f32 / 29.0;
    let response =
        |it: f32| if it > knee.powi(3) { it.cbrt() } else { it / (3.0 * knee * knee) + 4.0 / 29.0 };
    let Vec3 { x, y, z } = xyz.map(response);
    let lightness = 116.0 * y - 16.0;
    vec3(lightness, 5.0 * (x - y) * lightness, 2.0 * (y - z) * lightness)
}

/// HyAB, compressed.
fn color_distance(first: Vec3, second: Vec3) -> f32 {
    let Vec3 { x: lightness, y: a, z: b } = first - second;
    (lightness.abs() + a.hypot(b)).powf(0.7)
}

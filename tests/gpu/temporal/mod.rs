//! Temporal anti-aliasing and upscaling, against supersampled pictures.

mod motion;
mod quality;
mod stability;

use std::f32::consts::TAU;

use specula::{
    Camera, ColorSpace, Material, Scene, Settings,
    glam::{IVec2, UVec2, Vec2, Vec4},
};

use crate::support::*;

/// lavapipe's anisotropic filter lets neighbouring threads affect each other, so it is left out.
fn single_frame() -> Settings {
    Settings { anisotropy: 1, ..plain() }
}

/// With the scale of 1 it is plain anti-aliasing.
fn temporal(upscale: f32) -> Settings {
    Settings { taa: true, upscale, ..single_frame() }
}

/// Draws frames from a cut on, and returns the last. `step` poses the scene and gives the camera.
fn film(
    studio: &mut Studio,
    scene: &mut Scene,
    frames: u32,
    mut step: impl FnMut(&mut Scene, u32) -> Camera,
) -> Picture {
    studio.renderer().cut();
    for frame in 0..frames - 1 {
        let camera = step(scene, frame);
        studio.submit(scene, &camera);
    }
    let camera = step(scene, frames - 1);
    studio.draw(scene, &camera)
}

fn settled(studio: &mut Studio, scene: &mut Scene, camera: &Camera) -> Picture {
    film(studio, scene, studio.settings.frames_to_settle(), |_, _| *camera)
}

/// Changes the scene but not the picture, so that the view does not come to rest.
fn stir(scene: &mut Scene) {
    let environment = scene.environment().clone();
    scene
        .set_environment(specula::Environment {
            rotation: environment.rotation + 1.0,
            ..environment
        })
        .unwrap();
}

fn picture_of(size: UVec2, texel: impl FnMut(UVec2) -> Vec4) -> Picture {
    Picture { size, texels: pixels_of(size).map(texel).collect() }
}

fn clamped_texel(picture: &Picture, pixel: IVec2) -> Vec4 {
    let pixel = pixel.max(IVec2::ZERO).as_uvec2().min(picture.size - 1);
    picture.texels[(pixel.y * picture.size.x + pixel.x) as usize]
}

/// 64 samples in each pixel, under Cycles' filter: a Blackman-Harris window 3 pixels across.
fn supersampled(studio: &mut Studio, scene: &Scene, camera: &Camera) -> Picture {
    let (size, settings) = (studio.size, studio.settings.clone());
    (studio.settings.taa, studio.settings.upscale) = (false, 1.0);
    studio.size *= 8;
    let fine = studio.draw(scene, camera);
    (studio.size, studio.settings) = (size, settings);
    let window: [f32; 24] = std::array::from_fn(|tap| {
        let wave = |cycles: f32| (cycles * TAU * (tap as f32 + 0.5) / 24.0).cos();
        (0.35875 - 0.48829 * wave(1.0) + 0.14128 * wave(2.0) - 0.01168 * wave(3.0))
            / (0.35875 * 24.0)
    });
    picture_of(size, |pixel| {
        let taps = pixels_of(UVec2::splat(24)).map(|tap| {
            clamped_texel(&fine, (pixel * 8 + tap).as_ivec2() - 8)
                * window[tap.x as usize]
                * window[tap.y as usize]
        });
        taps.sum()
    })
}

fn enlarged_bilinearly(small: &Picture, size: UVec2) -> Picture {
    picture_of(size, |pixel| {
        let at = (pixel.as_vec2() + 0.5) * small.size.as_vec2() / size.as_vec2() - 0.5;
        let Vec2 { x, y } = at - at.floor();
        let texel = |x, y| clamped_texel(small, at.floor().as_ivec2() + IVec2::new(x, y));
        texel(0, 0).lerp(texel(1, 0), x).lerp(texel(0, 1).lerp(texel(1, 1), x), y)
    })
}

/// In each pixel, the largest in any channel, alpha too.
fn differences<'a>(first: &'a Picture, second: &'a Picture) -> impl Iterator<Item = f32> + 'a {
    first.texels.iter().zip(&second.texels).map(|(a, b)| (a - b).abs().max_element())
}

/// It glows in random colours. A neighbourhood holds nearly all of them, so a wrong history is not
/// hidden by being clamped to it.
fn speckled(scene: &mut Scene, texels: u32) -> Material {
    let mut rng = fastrand::Rng::with_seed(texels.into());
    let speckles =
        texture([texels; 2], ColorSpace::Srgb, |_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]);
    Material { emissive_texture: Some(scene.add_texture(speckles).into()), ..glowing([1.0; 3]) }
}

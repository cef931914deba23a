//! Bloom moves light about, and neither makes nor loses any.

use specula::{
    Environment, Light, Material, MeshData, Panorama, Settings, Transform,
    glam::{Vec3, Vec4},
    settings::{Background, Exposure},
};

use crate::support::*;

/// A glowing square in the dark, seen at one metre to the pixel.
fn lamp(studio: &mut Studio, side: f32, luminance: f32, at: [f64; 2]) -> Picture {
    let mut world = World::dark();
    world.add(card(side), glowing([luminance; 3]), Transform::at([at[0], at[1], 0.0]));
    studio.draw(&world.scene, &front_view(studio.size.y as f32))
}

fn total(picture: &Picture) -> f32 {
    picture.pixels().map(|(_, color)| color.x).sum()
}

#[test]
fn the_glow_has_the_light_that_its_source_gave_up() {
    studio([1, 1], |studio| {
        studio.route = Route::WebGpu;
        for (size, center) in [([160, 128], 0.0), ([147, 101], 0.5)] {
            studio.size = size.into();
            for (side, luminance, offset) in
                [(16.0, 0.5, 0.0), (16.0, 500.0, 0.0), (1.0, 500.0, 0.5)]
            {
                studio.settings = Settings { bloom: true, bloom_strength: 0.5, ..plain() };
                let picture = lamp(studio, side, luminance, [center + offset; 2]);
                assert_below(
                    "change in total light",
                    0.005,
                    [total(&picture) / (side * side * luminance) - 1.0],
                );
                let outwards: Vec<_> = (10..30)
                    .map(|x| picture.at(picture.size / 2 + x * specula::glam::UVec2::X).x)
                    .collect();
                assert!(outwards[0] > 0.0 && outwards.is_sorted_by(|a, b| a >= b), "{outwards:?}");
            }
        }
    });
}

#[test]
fn a_hot_pixel_cannot_make_the_glow_flicker() {
    studio([128, 128], |studio| {
        studio.settings = Settings { bloom: true, ..plain() };
        // Whether it is there or not, wherever it falls in the chain's grids, and however hot it is,
        // the picture three pixels away differs by less than a hundredth of white.
        let mut glows = Vec::new();
        for (step, luminance) in (0..8).zip([1e3, 6e4].into_iter().cycle()) {
            let picture = lamp(studio, 1.0, luminance, [f64::from(step) + 0.5, -0.5]);
            let away = picture
                .pixels()
                .filter(|(pixel, _)| pixel.x.abs_diff(64 + step).max(pixel.y.abs_diff(64)) >= 3);
            let glow: Vec<_> = away.map(|(_, color)| color.x).collect();
            glows.push(glow.iter().sum::<f32>());
            assert_below("glow", 0.01, glow);
        }
        assert_below(
            "change in the glow as it moves",
            0.1,
            glows.iter().map(|it| it / glows[0] - 1.0),
        );
    });
}

#[test]
fn over_a_transparent_background_the_glow_is_the_same_and_objects_stay_opaque() {
    studio([96, 96], |studio| {
        let [over_black, clear] =
            [Background::Environment, Background::Transparent].map(|background| {
                studio.settings =
                    Settings { bloom: true, background, premultiplied_alpha: true, ..plain() };
                lamp(studio, 12.0, 20.0, [0.0; 2])
            });
        let errors =
            clear.pixels().map(|(pixel, color)| relative_error(color, over_black.at(pixel), 0.02));
        assert_below("difference", 0.01, errors);
        let [corner, beside, inside]: [Vec4; 3] =
            [0, 48 * 96 + 56, 48 * 96 + 53].map(|index| clear.texels[index]);
        assert_eq!((corner.w, inside.w), (0.0, 1.0));
        assert!(beside.x > 0.01 && (0.99..1.01).contains(&(beside.x / beside.w)), "{beside}");
    });
}

#[test]
fn extreme_inputs_leave_no_nan_and_no_black_block() {
    studio([64, 48], |studio| {
        let mut sky = vec![0.5; 16 * 8 * 3];
        sky[(3 * 16 + 4) * 3..][..3].fill(f32::INFINITY);
        sky[(4 * 16 + 4) * 3..][..3].fill(1e5);
        let mut world = World::under(Environment::from(Panorama::new(16, 8, sky).unwrap()));
        let normals = vec![Vec3::ZERO; card(1.0).positions.len()];
        world.add(MeshData { normals, ..card(1.0) }, matte(0.8), Transform::at([-1.2, 0.0, 0.0]));
        world.add(MeshData::sphere(0.5, 32), Material::metal([1.0; 3], 0.0), Transform::IDENTITY);
        world.add(card(0.5), glowing([1e6; 3]), Transform::at([1.2, 0.0, 0.0]));
        world.light(Light::directional(1e5), [1.0, 1.0, 3.0]);
        for (exposure, upscale) in
            [(Exposure::Fixed(1.0), 1.0), (Exposure::Fixed(1e4), 0.5), (Exposure::Auto, 1.0)]
        {
            studio.settings = Settings { exposure, upscale, taa: true, bloom: true, ..plain() };
            for frame in 0..10 {
                let camera = specula::Camera::looking_at(
                    [0.03 * f64::from(frame.min(4)), 0.0, 4.0],
                    [0.0; 3],
                );
                let picture = studio.draw(&world.scene, &camera);
                assert_eq!(picture.count(|color| color.min_element() <= 0.0), 0, "{exposure:?}");
            }
        }
    });
}

//! From light to the target's texels: exposure, grading, tone mapping and encoding.

use specula::{
    Environment, Lut, Transform,
    glam::{Mat3, UVec2, Vec3, Vec4, vec3},
    settings::{Background, Exposure, ToneMap},
    wgpu::TextureFormat,
};

use crate::support::*;

const SWATCHES: [Vec3; 9] = [
    Vec3::splat(0.02),
    Vec3::splat(0.18),
    Vec3::ONE,
    Vec3::splat(20.0),
    vec3(0.6, 0.3, 0.1),
    vec3(0.05, 0.2, 0.7),
    vec3(0.1, 0.9, 0.2),
    vec3(4.0, 1.0, 0.1),
    vec3(0.3, 0.3, 9.0),
];
const SIZE: [u32; 2] = [SWATCHES.len() as u32, 1];

/// One pixel for each swatch.
fn swatches() -> World {
    let mut world = World::dark();
    for (index, color) in SWATCHES.into_iter().enumerate() {
        world.add_for_drawing(
            card(1.0),
            glowing(color),
            Transform::at([index as f64 - 4.0, 0.0, 0.0]),
        );
    }
    world
}

fn encoded(color: Vec3) -> Vec3 {
    color.saturate().map(srgb_from_linear)
}

/// `limit` is in steps of an 8-bit display.
#[track_caller]
fn assert_maps(studio: &mut Studio, what: &str, limit: f32, expected: impl Fn(Vec3) -> Vec3) {
    let picture = studio.draw(&swatches().scene, &front_view(1.0));
    let errors = picture.pixels().zip(SWATCHES).map(|((_, shown), light)| {
        (encoded(shown) - encoded(expected(light))).abs().max_element() * 255.0
    });
    assert_below(what, limit, errors);
}

/// As in the specification of Khronos PBR Neutral.
fn neutral(light: Vec3) -> Vec3 {
    let (f90, desaturation) = (0.04, 0.15);
    let (start, x) = (0.8 - f90, light.min_element());
    let color = light - if x <= 2.0 * f90 { x - x * x / (4.0 * f90) } else { f90 };
    let peak = color.max_element();
    if peak <= start {
        return color;
    }
    let new_peak = 1.0 - (1.0 - start).powi(2) / (peak + 1.0 - 2.0 * start);
    let kept = 1.0 / (desaturation * (peak - new_peak) + 1.0);
    color * new_peak / peak * kept + new_peak * (1.0 - kept)
}

/// As in three.js, with its matrices by columns.
fn agx(light: Vec3) -> Vec3 {
    let matrix = |columns| Mat3::from_cols_array(&columns);
    let wide = matrix([0.6274, 0.0691, 0.0164, 0.3293, 0.9195, 0.0880, 0.0433, 0.0113, 0.8956]);
    let inset =
        matrix([0.85663, 0.13732, 0.11190, 0.09512, 0.76124, 0.07680, 0.04825, 0.10144, 0.81130]);
    let outset = matrix([
        1.12710, -0.14133, -0.14133, -0.11061, 1.15782, -0.11061, -0.01649, -0.01649, 1.25194,
    ]);
    let curve = (inset * wide * light).map(|value| {
        let x = ((value.log2() + 12.47393) / (4.026069 + 12.47393)).clamp(0.0, 1.0);
        [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232]
            .iter()
            .fold(0.0, |sum, term| sum * x + term)
    });
    wide.inverse() * (outset * curve).max(Vec3::ZERO).powf(2.2)
}

/// Stephen Hill's fit as in three.js, shown with a gamma of 2.2 as in the glTF fidelity suite.
fn aces(light: Vec3) -> Vec3 {
    let matrix = |columns| Mat3::from_cols_array(&columns);
    let input =
        matrix([0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777]);
    let output = matrix([
        1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602,
    ]);
    let fit =
        |v: f32| (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081);
    (output * (input * light / 0.6).map(fit)).saturate().powf(1.0 / 2.2).map(linear_from_srgb)
}

#[test]
fn tone_mappers_follow_their_published_formulas() {
    let none: fn(Vec3) -> Vec3 = |light| light;
    studio(SIZE, |studio| {
        for (tonemap, formula) in [
            (ToneMap::None, none),
            (ToneMap::Neutral, neutral),
            (ToneMap::Agx, agx),
            (ToneMap::Aces, aces),
        ] {
            for factor in [1.0, 0.3] {
                (studio.settings.tonemap, studio.settings.exposure) =
                    (tonemap, Exposure::Fixed(factor));
                assert_maps(studio, &format!("{tonemap:?}"), 0.5, |light| formula(light * factor));
            }
        }
    });
}

#[test]
fn grading_does_what_its_settings_say() {
    studio(SIZE, |studio| {
        studio.settings.grading.saturation = 0.0;
        assert_maps(studio, "grey", 0.5, |light| {
            Vec3::splat(light.dot(vec3(0.2126, 0.7152, 0.0722)))
        });
        studio.settings = plain();
        studio.settings.grading.contrast = 1.5;
        assert_maps(studio, "contrast", 0.5, |light| (light / 0.18).powf(1.5) * 0.18);

        let mut balanced = |light: Vec3, temperature, tint| {
            studio.settings = plain();
            (studio.settings.grading.temperature, studio.settings.grading.tint) =
                (temperature, tint);
            studio.draw(&World::under(Environment::uniform(light)).scene, &front_view(1.0)).center()
        };
        let illuminant_a = vec3(1.845, 0.826, 0.233);
        assert_below(
            "tungsten",
            0.05,
            [relative_error(balanced(illuminant_a, 2856.0, 0.0), Vec3::ONE, 0.0)],
        );
        let magenta = balanced(Vec3::ONE, 6500.0, 0.5);
        assert!(magenta.y < 1.0 && magenta.x > 1.0 && magenta.z > 1.0, "{magenta}");
    });
}

#[test]
fn a_lut_maps_encoded_colours_and_can_be_replaced() {
    let shuffle: fn(Vec3) -> Vec3 = |color| vec3(color.z, color.x * 0.5, 1.0 - color.y);
    studio(SIZE, |studio| {
        for table in [shuffle, |color| 1.0 - color] {
            let entries = (0..27).map(|index| {
                table(vec3((index % 3) as f32, (index / 3 % 3) as f32, (index / 9) as f32) / 2.0)
            });
            let rows: Vec<_> = entries.map(|it| format!("{} {} {}", it.x, it.y, it.z)).collect();
            studio.settings.grading.lut =
                Some(Lut::from_cube(&format!("LUT_3D_SIZE 3\n{}", rows.join("\n"))).unwrap());
            assert_maps(studio, "LUT", 1.0, |light| table(encoded(light)).map(linear_from_srgb));
        }
    });
}

#[test]
fn dithering_keeps_the_mean_between_two_steps() {
    studio([64, 64], |studio| {
        for format in [TextureFormat::Rgba8Unorm, TextureFormat::Rgba8UnormSrgb] {
            let mut reds = |level: f32, dither| {
                let world =
                    World::under(Environment::uniform([linear_from_srgb(level / 255.0); 3]));
                studio.settings.dither = dither;
                let texels = studio.draw_as::<[u8; 4]>(format, &world.scene, &front_view(1.0));
                texels.iter().map(|texel| f32::from(texel[0]) - level).collect::<Vec<_>>()
            };
            let errors = reds(60.3, true);
            // Hardware may encode sRGB a little off. Without dithering the bias is 0.3.
            assert_below("bias", 0.2, [errors.iter().sum::<f32>() / errors.len() as f32]);
            assert_below("noise", 1.75, errors);
            assert_below("without", 0.5, reds(60.3, false));
            assert_below("black and white", 0.5, [reds(0.0, true), reds(255.0, true)].concat());
        }
    });
}

#[test]
fn all_target_formats_show_the_same() {
    use TextureFormat::*;
    let (world, camera) = (swatches(), front_view(1.0));
    let field = |word: u64, start: u32, bits: u32| ((word >> start) & ((1 << bits) - 1)) as u16;
    let float = |bits| half::f16::from_bits(bits).to_f32();
    studio(SIZE, |studio| {
        for route in [Route::Auto, Route::WebGpu] {
            studio.route = route;
            let mut formats = vec![
                Rgba8Unorm,
                Rgba8UnormSrgb,
                Bgra8Unorm,
                Bgra8UnormSrgb,
                Rgb10a2Unorm,
                Rgba16Float,
            ];
            formats.truncate(if route == Route::Auto { 6 } else { 2 });
            for format in formats {
                let bytes = studio.draw_as::<u8>(format, &world.scene, &camera);
                let texels = bytes.chunks(bytes.len() / SWATCHES.len()).map(|texel| {
                    let word =
                        texel.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
                    let unorm = |starts: [u32; 3], bits| {
                        Vec3::from(starts.map(|start| field(word, start, bits).into()))
                            / ((1 << bits) - 1) as f32
                    };
                    match format {
                        Rgba16Float => {
                            encoded([0, 16, 32].map(|start| float(field(word, start, 16))).into())
                        }
                        Rgb10a2Unorm => unorm([0, 10, 20], 10),
                        Bgra8Unorm | Bgra8UnormSrgb => unorm([16, 8, 0], 8),
                        _ => unorm([0, 8, 16], 8),
                    }
                });
                let errors = texels
                    .zip(SWATCHES)
                    .map(|(shown, light)| (shown - encoded(light)).abs().max_element() * 255.0);
                assert_below(&format!("{format:?}"), 1.0, errors);
            }
        }
    });
}

#[test]
fn a_transparent_background_is_empty_but_still_lights() {
    let mut world = World::under(Environment::uniform([0.5; 3]));
    world.add_for_drawing(card(1.0), matte(1.0), Transform::IDENTITY);
    studio([3, 1], |studio| {
        let [sky, card] = [0, 1].map(|x| studio.draw(&world.scene, &front_view(1.0)).texels[x]);
        assert!([sky, card].iter().all(|it| it.abs_diff_eq(Vec4::splat(0.5).with_w(1.0), 0.01)));
        studio.settings.background = Background::Transparent;
        assert_eq!(
            studio.draw(&world.scene, &front_view(1.0)).texels,
            [Vec4::ZERO, card, Vec4::ZERO]
        );
    });
}

/// The exposure that a picture of a wall, with a bright patch on it, settles at.
fn metered(studio: &mut Studio, luminance: f32, patch_at: f64) -> f32 {
    let mut world = World::under(Environment::uniform([luminance; 3]));
    world.add_for_drawing(
        card(0.6),
        glowing([luminance * 30.0; 3]),
        Transform::at([patch_at, 0.0, 0.0]),
    );
    studio.settings.exposure = Exposure::Auto;
    studio.submit(&world.scene, &front_view(1.0));
    studio.draw(&world.scene, &front_view(1.0)).at(UVec2::ZERO).x / luminance
}

#[test]
fn exposure_is_the_same_for_a_patch_on_the_left_and_on_the_right() {
    for size in [[128, 64], [131, 67]] {
        studio(size, |studio| {
            let [left, right, none] = [-0.8, 0.8, 9.0].map(|x| metered(studio, 1.0, x));
            assert!(left < none * 0.9, "the patch counts");
            assert_below("left against right", 0.02, [left / right - 1.0]);
        });
    }
}

#[test]
fn exposure_makes_up_for_any_brightness_in_its_own_time() {
    studio([64, 32], |studio| {
        let usual = metered(studio, 1.0, 0.5);
        let errors =
            [1e-4, 3e4].map(|luminance| metered(studio, luminance, 0.5) * luminance / usual - 1.0);
        // Half of one of the histogram's bins.
        assert_below("dim and bright", 0.09, errors);

        // A second is 60 frames, so 12 frames are one time constant.
        studio.settings.auto_exposure.seconds = 0.2;
        let mut scene = World::under(Environment::uniform([16.0; 3])).scene;
        studio.renderer().cut();
        let settled = studio.draw(&scene, &front_view(1.0)).center().x;
        scene.set_environment(Environment::uniform(Vec3::ONE)).unwrap();
        let frames = [(); 12].map(|()| studio.draw(&scene, &front_view(1.0)).center().x);
        assert_below("stops", 0.05, [(settled / frames[11]).log2() - 4.0 * (-1f32).exp()]);
    });
}

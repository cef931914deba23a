//! How near the picture comes to a supersampled one.

use specula::{
    Environment, Light, Material, MeshData, PassId, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
    settings::{Background, DebugView, ToneMap},
};

use super::*;

/// Shadowed shapes and a fence on a patterned floor.
fn terrace() -> Scene {
    let mut world = World::under(Environment::uniform([0.25, 0.3, 0.4]));
    let tiles = speckled(&mut world.scene, 96).emissive_texture;
    let floor = Material { base_color_texture: tiles, ..matte(0.9) };
    world.add_for_drawing(MeshData::plane(14.0), floor, Transform::IDENTITY);
    let mut rng = fastrand::Rng::with_seed(2);
    for index in 0..15 {
        let x = f64::from(index) * 0.5 - 3.5;
        let post = MeshData::cuboid(vec3(0.06, 2.0, 0.06));
        world.add_for_drawing(
            post,
            matte(0.9),
            Transform::at([x, 1.0, -2.0]).with_rotation(Quat::from_rotation_z(0.1)),
        );
        let shape = if index % 2 == 0 {
            MeshData::sphere(0.35, 32)
        } else {
            MeshData::cuboid(Vec3::splat(0.5))
        };
        let place = Transform::at([x, 0.4, rng.f64() * 3.0 - 1.5])
            .with_rotation(Quat::from_scaled_axis(random_offset(&mut rng)));
        world.add_for_drawing(shape, Material::dielectric(random_color(&mut rng), 0.5), place);
    }
    world.light(Light::directional(2.0), [-3.0, 4.0, 2.0]);
    world.scene
}

fn orbiting(degrees: f32) -> Camera {
    let eye = Quat::from_rotation_y(degrees.to_radians()) * vec3(0.3, 2.2, 5.5);
    Camera::looking_at(eye.as_dvec3(), DVec3::Y * 0.5)
}

#[test]
fn a_view_at_rest_converges_to_the_supersampled_picture() {
    studio([96, 54], |studio| {
        let mut scene = terrace();
        (studio.route, studio.settings) = (Route::WebGpu, single_frame());
        for camera in [orbiting(0.0), orthographic(orbiting(20.0), 4.0)] {
            let truth = supersampled(studio, &scene, &camera);
            for scale in [1.0, 0.5] {
                studio.settings = temporal(scale);
                settled(studio, &mut scene, &camera).assert_like(
                    &truth,
                    0.025,
                    &format!("scale {scale}"),
                );
            }
        }
    });
}

#[test]
fn a_view_at_rest_averages_light_and_coverage_linearly() {
    studio([32, 32], |studio| {
        let mut world = World::dark();
        let tilted = Transform::IDENTITY.with_rotation(Quat::from_rotation_z(0.4));
        world.add(card(10.0), glowing([1000.0, 1.0, 0.01]), tilted);
        studio.settings = Settings {
            background: Background::Transparent,
            premultiplied_alpha: true,
            ..temporal(1.0)
        };
        // Long enough for rounding to tell, if it leans one way.
        let picture = film(studio, &mut world.scene, 200, |_, _| front_view(32.0));
        let expected = Vec4::new(1000.0, 1.0, 0.01, 1.0);
        let total = picture.texels.iter().sum::<Vec4>() / (expected * 100.0);
        assert_below("total over the card's area", 0.005, (total - 1.0).to_array());
        let unmixed = picture.texels.iter().map(|it| (it / expected - it.w).abs().max_element());
        assert_below("light beside coverage", 0.01, unmixed);
        assert!(picture.texels.iter().filter(|it| (0.1..0.9).contains(&it.w)).count() > 30);
        assert_eq!((picture.texels[0].w, picture.texels[16 * 32 + 16].w), (0.0, 1.0));
    });
}

#[test]
fn what_is_brighter_than_white_does_not_swell_at_rest() {
    studio([32, 32], |studio| {
        let mut world = World::dark();
        let tilted = Transform::IDENTITY.with_rotation(Quat::from_rotation_z(0.4));
        world.add(card(10.0), glowing([5.0; 3]), tilted);
        for tonemap in [ToneMap::Neutral, ToneMap::Agx, ToneMap::Aces] {
            studio.settings = Settings { tonemap, ..temporal(1.0) };
            let picture = settled(studio, &mut world.scene, &front_view(32.0));
            let area = picture.pixels().map(|(_, color)| color.y / picture.center().y).sum::<f32>();
            assert_below(&format!("{tonemap:?}, over the card's area"), 0.04, [area / 100.0 - 1.0]);
        }
    });
}

#[test]
fn a_tiny_mirror_ball_at_rest_stays_smooth_and_keeps_its_glint() {
    let mut world = World::dark();
    world.add(MeshData::sphere(1.5, 48), Material::metal(Vec3::ONE, 0.0), Transform::IDENTITY);
    world.light(Light { casts_shadows: false, ..Light::directional(1.0) }, [0.3, 0.2, 1.0]);
    studio([9, 9], |studio| {
        studio.settings = temporal(1.0);
        let picture = film(studio, &mut world.scene, 128, |_, _| front_view(9.0));
        // It scatters what it catches evenly over all directions.
        let total = picture.pixels().map(|(_, color)| color.x).sum::<f32>();
        assert_below("error of the glint", 0.25, [total / (1.5 * 1.5 / 4.0) - 1.0]);
        studio.settings.debug_view = DebugView::Roughness;
        let roughness = settled(studio, &mut world.scene, &front_view(9.0)).center().x;
        assert_below("roughness", 0.05, [roughness]);
    });
}

#[test]
fn upscaling_has_at_most_six_tenths_of_the_error_of_bilinear() {
    studio([200, 100], |studio| {
        let (mut scene, size) = (terrace(), studio.size);
        studio.settings = single_frame();
        let truth = supersampled(studio, &scene, &orbiting(0.0));
        studio.size = UVec2::new(134, 67);
        let bilinear = enlarged_bilinearly(&studio.draw(&scene, &orbiting(0.0)), size).flip(&truth);
        println!("  FLIP, bilinear: {bilinear:.5}");
        (studio.size, studio.settings) = (size, temporal(0.67));
        // In a fast orbit, much of so small a picture has only just come out from behind something.
        for (speed, share) in [(0.0, 0.6), (0.1, 0.6), (0.5, 0.6), (2.0, 0.9)] {
            let picture =
                film(studio, &mut scene, 32, |_, frame| orbiting(speed * (31 - frame) as f32));
            picture.assert_like(&truth, share * bilinear, &format!("{speed} degrees a frame"));
        }
    });
}

#[test]
fn the_scale_changes_without_a_reset() {
    studio([96, 54], |studio| {
        let (mut scene, camera) = (terrace(), orbiting(0.0));
        studio.settings = temporal(0.5);
        let afresh = film(studio, &mut scene, 1, |_, _| camera);
        studio.settings = temporal(1.0);
        let before = settled(studio, &mut scene, &camera);
        for scale in [0.5, 0.8, 1.0, 0.6] {
            studio.settings = temporal(scale);
            let passes = studio.submit(&scene, &camera).passes;
            let ran = [PassId::TaaResolve, PassId::Upscale].map(|pass| passes.contains(&pass));
            assert_eq!(ran, [scale == 1.0, scale < 1.0]);
            studio.draw(&scene, &camera).assert_like(
                &before,
                0.4 * afresh.flip(&before),
                &format!("scale {scale}"),
            );
        }
    });
}

#[test]
fn a_cut_leaves_nothing_behind_whether_announced_or_not() {
    studio([96, 54], |studio| {
        let mut scene = terrace();
        studio.settings = temporal(1.0);
        let cuts = [
            (orbiting(1.0), true),
            (orbiting(70.0), false),
            (orthographic(orbiting(0.0), 4.0), false),
        ];
        for (camera, announced) in cuts {
            let afresh = film(studio, &mut scene, 1, |_, _| camera);
            film(studio, &mut scene, 8, |_, _| orbiting(0.0));
            if announced {
                studio.renderer().cut();
            }
            assert_below("difference", 1e-3, differences(&studio.draw(&scene, &camera), &afresh));
        }
    });
}

#[test]
fn a_uniform_picture_stays_so_through_any_size_and_exposure() {
    studio([1, 1], |studio| {
        let scene = World::under(Environment::uniform([0.5; 3])).scene;
        studio.renderer().cut();
        let sizes = [[1, 1], [1, 1], [3, 2], [300, 1], [1, 70], [37, 51], [37, 51]];
        for (frame, size) in sizes.into_iter().cycle().take(14).enumerate() {
            let factor = (frame as f32).exp2();
            let exposure = specula::settings::Exposure::Fixed(factor);
            studio.settings = Settings { exposure, bloom: true, ..temporal([1.0, 0.5][frame % 2]) };
            studio.size = size.into();
            let picture = studio.draw(&scene, &orbiting(frame as f32));
            let errors =
                picture.pixels().map(|(_, it)| relative_error(it, Vec3::splat(0.5 * factor), 0.0));
            assert_below("error", 0.005, errors);
        }
    });
}

//! Blended surfaces, against the over operator and against opaque ones.

use fastrand::Rng;
use specula::{
    AlphaMode, Camera, Environment, Fog, Light, Material, MeshData, PassId, Settings, Transform,
    glam::{DVec3, Quat, Vec3, Vec4},
    settings::Background,
};

use crate::support::*;

fn blended(material: Material, alpha: f32) -> Material {
    let base_color = material.base_color.with_w(alpha);
    Material { base_color, alpha_mode: AlphaMode::Blend, ..material }
}

#[test]
fn intersecting_surfaces_blend_in_the_order_of_each_pixel() {
    let mut rng = Rng::with_seed(5);
    let mut world = World::dark();
    let mut looks = vec![Vec4::new(0.2, 0.3, 0.4, 1.0)];
    world.add(card(3.0), glowing(looks[0].truncate()), Transform::at([0.0, 0.0, -0.3]));
    for _ in 0..11 {
        let (color, alpha) = (random_color(&mut rng), 0.1 + 0.4 * rng.f32());
        let rotation = Quat::from_scaled_axis(random_offset(&mut rng));
        let place = Transform::at(random_offset(&mut rng).as_dvec3() * 0.5);
        world.add(card(2.5), veil(color, alpha), Transform { rotation, ..place });
        looks.push(color.extend(alpha));
    }
    let perspective = Camera::looking_at([0.3, 0.2, 4.0], DVec3::ZERO);
    studio([64, 48], |studio| {
        studio.settings.background = Background::Transparent;
        studio.settings.premultiplied_alpha = true;
        studio.on_each_route(|studio| {
            for camera in [perspective, orthographic(perspective, 3.0)] {
                let picture = studio.draw(&world.scene, &camera);
                let wrong = pixels_of(studio.size).filter(|&pixel| {
                    let (mut ray, mut sum) =
                        (Ray::through(&camera, studio.size, pixel), Vec4::ZERO);
                    while let Some(hit) = world.cast(ray) {
                        let look = looks[hit.object];
                        sum += look.with_w(1.0) * look.w * (1.0 - sum.w);
                        ray.origin = hit.position;
                    }
                    let texel = picture.texels[(pixel.y * studio.size.x + pixel.x) as usize];
                    !texel.abs_diff_eq(sum, 0.003)
                });
                // A few centres lie on an edge or on a crossing.
                assert_below("wrong pixels", 20.0, [wrong.count() as f32]);
            }
        });
    });
}

#[test]
fn a_skinned_surface_of_alpha_1_is_lit_and_shadowed_like_an_opaque_one() {
    let worlds = [false, true].map(|blends| {
        let mut world = World::under(Environment::uniform([0.1; 3]));
        let mut material = wavy(&mut world.scene);
        material = if blends { blended(material, 1.0) } else { material };
        world.add(MeshData::plane(4.0), material.clone(), Transform::at([0.0, -0.8, 0.0]));
        let [_, joint] = add_skinned(&mut world.scene, None, limb(), material);
        world.scene.set_transform(joint, Transform::at([0.5, 0.0, 0.0])).unwrap();
        world.light(Light::directional(2.0), [2.0, 3.0, 1.0]);
        world.light(Light::point(3.0), [-1.0, 1.0, 1.0]);
        world
    });
    let camera = Camera::looking_at([0.0, 1.5, 3.5], DVec3::ZERO);
    studio([96, 72], |studio| {
        let [opaque, blended] = worlds.each_ref().map(|world| studio.draw(&world.scene, &camera));
        blended.assert_like(&opaque, 0.002, "blended against opaque");
    });
}

#[test]
fn a_quad_of_alpha_0_changes_nothing_in_front_of_a_moving_cube() {
    studio([64, 48], |studio| {
        studio.settings = Settings { taa: true, ..plain() };
        let [without, with] = [false, true].map(|has_quad| {
            let mut world = World::under(Environment::uniform([0.2; 3]));
            world.add(card(6.0), matte(0.5), Transform::at([0.0, 0.0, -1.0]));
            let cube = world.add(MeshData::cuboid(Vec3::ONE), matte(0.9), Transform::IDENTITY);
            world.light(Light::directional(2.0), [1.0, 1.0, 3.0]);
            if has_quad {
                world.add(card(2.0), blended(matte(1.0), 0.0), Transform::at([0.0, 0.0, 0.5]));
            }
            studio.renderer().cut();
            let camera = Camera::looking_at([0.0, 0.0, 4.0], DVec3::ZERO);
            for frame in 0..6 {
                let place = Transform::at([0.07 * f64::from(frame), 0.0, 0.0]);
                world.scene.set_transform(cube, place).unwrap();
                let passes = studio.submit(&world.scene, &camera).passes;
                assert_eq!(passes.contains(&PassId::Transparent), has_quad);
            }
            studio.draw(&world.scene, &camera)
        });
        with.assert_like(&without, 0.001, "with the quad against without");
    });
}

#[test]
fn anti_aliasing_and_upscaling_follow_a_moving_surface_as_they_do_an_opaque_one() {
    studio([64, 48], |studio| {
        for upscale in [1.0, 0.67] {
            studio.settings = Settings { taa: true, upscale, ..plain() };
            let [opaque, blended] = [false, true].map(|blends| {
                let mut world = World::dark();
                let mut material = wavy(&mut world.scene);
                material = if blends { blended(material, 1.0) } else { material };
                let card = world.add(card(2.0), material, Transform::IDENTITY);
                world.light(Light::directional(3.0), [3.0, 1.0, 1.0]);
                studio.renderer().cut();
                let frames = (0..8).map(|frame| {
                    let place = Transform::at([0.1 * f64::from(frame), 0.0, 0.0]);
                    world.scene.set_transform(card, place).unwrap();
                    studio.draw(&world.scene, &front_view(3.0))
                });
                frames.collect::<Vec<_>>()
            });
            blended[7].assert_like(&opaque[7], 0.002, "blended against opaque");
        }
    });
}

#[test]
fn a_shadow_is_as_dark_as_its_caster_is_opaque_and_shows_no_pattern() {
    let casters = [
        (blended(matte(1.0), 0.25), 0.75),
        (blended(matte(1.0), 0.5), 0.5),
        (Material::glass([1.0; 3], 0.0), 1.0),
        (Material::glass([0.5; 3], 0.0), 0.5),
    ];
    let mut world = World::dark();
    world.add(card(8.0), matte(0.8), Transform::IDENTITY);
    world.light(Light::directional(3.0), [1.0, 0.0, 1.0]);
    studio([24, 24], |studio| {
        let lit = studio.draw(&world.scene, &front_view(1.0)).center();
        let mesh = world.scene.add_mesh(specula::Mesh::new(card(2.0)).unwrap());
        let caster = world.scene.add_material(matte(1.0)).unwrap();
        world.scene.spawn(mesh, caster, Transform::at([2.0, 0.0, 2.0])).unwrap();
        studio.on_each_route(|studio| {
            for (material, share) in &casters {
                world.scene.set_material(caster, material.clone()).unwrap();
                let picture = studio.draw(&world.scene, &front_view(1.0));
                let errors = picture.pixels().map(|(_, color)| color.x / lit.x - share);
                assert_below("error of the shadow", 0.01, errors);
            }
        });
    });
}

#[test]
fn a_surface_is_fogged_at_its_own_depth() {
    let mut world = World::dark();
    world.scene.set_fog(Fog::uniform(0.1)).unwrap();
    world.add(card(9.0), glowing(Vec3::X), Transform::at([0.0, 0.0, -8.0]));
    world.add(card(9.0), veil(Vec3::Y, 0.5), Transform::at([0.0, 0.0, -3.0]));
    studio([33, 33], |studio| {
        studio.settings.fog = true;
        let seen =
            studio.draw(&world.scene, &Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z)).center();
        let expected = 0.5 * Vec3::new((-0.8f32).exp(), (-0.3f32).exp(), 0.0);
        assert_below("error", 0.02, [relative_error(seen, expected, 0.001)]);
    });
}

#[test]
fn lists_that_overflow_keep_a_surface_in_each_pixel_and_then_grow() {
    const LAYERS: i32 = 80;
    let mut world = World::dark();
    for layer in 0..LAYERS {
        world.add(
            card(2.0),
            veil(Vec3::ONE, 0.02),
            Transform::at([0.0, 0.0, 0.01 * f64::from(layer)]),
        );
    }
    studio([128, 128], |studio| {
        let expected = 1.0 - 0.98f32.powi(LAYERS);
        let first = studio.draw(&world.scene, &front_view(1.0));
        assert!(first.count(|color| color.x < expected - 0.01) > 0, "the pool did not overflow");
        assert_eq!(first.count(|color| color.x < 0.019), 0);
        let second = studio.draw(&world.scene, &front_view(1.0));
        assert_below("error", 0.002, second.pixels().map(|(_, color)| color.x - expected));
    });
}

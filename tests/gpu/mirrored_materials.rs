//! Layered materials as mirrors, and in them.

use std::f32::consts::PI;

use specula::{
    glam::{Quat, Vec3, vec3},
    *,
};

use crate::{
    materials::{brushed, coated, filmed, leaf, velvet},
    reflections::{mirror, on_each_tracer},
    support::*,
};

#[test]
fn coats_and_brushed_metal_mirror_the_scene_and_layers_show_in_mirrors() {
    let (color, to_eye) = (vec3(0.2, 0.5, 0.9), vec3(0.28, 0.0, 0.96));
    studio([8, 8], |studio| {
        on_each_tracer(studio, |studio| {
            let mirrors = [(coated(matte(0.0), 0.0), 0.04), (brushed(0.0, 0.2, 0.0), 1.0)];
            let errors = mirrors.map(|(mirror, share)| {
                let mut world = World::dark();
                let poster = Material {
                    unlit: true,
                    double_sided: true,
                    ..Material::dielectric(color, 1.0)
                };
                world.add(card(400.0), poster, Transform::at([0.0, 0.0, 20.0]));
                world.add_for_drawing(card(4.0), mirror, Transform::IDENTITY);
                let camera = Camera::looking_at(to_eye, Vec3::ZERO);
                studio.renderer().cut();
                relative_error(studio.draw(&world.scene, &camera).center(), color * share, 0.0)
            });
            assert_below("error", 0.06, errors);
        });
    });
}

#[test]
fn each_layer_looks_in_a_mirror_as_it_does_from_there() {
    let grey = || Material::dielectric([0.1; 3], 0.5);
    let specular = Specular { color: vec3(9.0, 3.0, 1.0), ..Specular::default() };
    let materials = [
        coated(grey(), 0.3),
        velvet(grey(), Vec3::X, 1.0),
        filmed(grey(), 2.0, 300.0),
        brushed(0.4, 0.6, 0.5),
        leaf(grey(), 0.8, Vec3::Y),
        Material { specular, ..grey() },
        Material { ior: 2.4, ..grey() },
        Material { emissive: Vec3::Z * 9.0, ..coated(grey(), 0.3) },
    ];
    // The mirror leans, so that the orthographic camera sees the card from the origin, along +X.
    let leaning = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(PI / 4.0));
    let place = Transform::at([6.0, 0.0, 0.0]).with_rotation(Quat::from_rotation_y(-1.0));
    let direct = orthographic(Camera::looking_at(Vec3::X * 3.0, Vec3::X * 6.0), 0.2);
    studio([4, 4], |studio| {
        studio.settings.ray_tracing.bounces = 0;
        on_each_tracer(studio, |studio| {
            let errors = materials.clone().map(|material| {
                let mut world = World::dark();
                for to_light in [vec3(-0.5, 0.3, 1.0), vec3(1.0, 0.5, -0.4)] {
                    world
                        .light(Light { casts_shadows: false, ..Light::directional(1.0) }, to_light);
                }
                world.add(card(1.0), mirror(), leaning);
                world.add_for_drawing(card(2.0), material, place);
                let [actual, expected] = [front_view(0.2), direct].map(|camera| {
                    studio.renderer().cut();
                    studio.draw(&world.scene, &camera).center()
                });
                relative_error(actual, expected, 0.002)
            });
            assert_below("error", 0.02, errors);
        });
    });
}

#[test]
fn a_mirror_shows_the_share_of_a_surface_that_is_not_glass() {
    studio([32, 32], |studio| {
        on_each_tracer(studio, |studio| {
            let errors = [(0.25, 0.0, 0.75), (1.0, 0.5, 0.5), (1.0, 0.0, 0.0)].map(|case| {
                let (mut world, (transmission, metallic, share)) = (World::dark(), case);
                world.add(card(9.0), mirror(), Transform::IDENTITY);
                let pane = Material { transmission, metallic, ..glowing(Vec3::ONE) };
                world.add(card(99.0), pane, Transform::at([0.0, 0.0, 4.0]));
                studio.renderer().cut();
                let picture = studio.draw(&world.scene, &Camera::looking_at(Vec3::Z, Vec3::ZERO));
                picture.pixels().map(|(_, color)| color.x).sum::<f32>() / 1024.0 - share
            });
            assert_below("error", 0.05, errors);
        });
    });
}

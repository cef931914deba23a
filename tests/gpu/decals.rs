//! Decals, against surfaces that have the same material themselves.

use std::f32::consts::FRAC_PI_2;

use specula::{
    Camera, ColorSpace, Decal, DecalId, Environment, Error, Light, Material, MeshData, PassId,
    Scene, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
    settings::Reflections,
};

use crate::support::*;

fn stick(scene: &mut Scene, material: Material, place: Transform, order: i32) -> DecalId {
    let material = scene.add_material(material).unwrap();
    let node = scene.add_node(None, place).unwrap();
    scene.add_decal(node, Decal { normal: 1.0, order, ..Decal::new(material) }).unwrap()
}

fn dark_wall() -> World {
    let mut world = World::dark();
    world.add(card(100.0), matte(0.0), Transform::IDENTITY);
    world
}

#[test]
fn a_painted_floor_is_lit_shadowed_and_reflects_like_one_of_that_material() {
    studio([128, 96], |studio| {
        let draw = |studio: &mut Studio, origin: DVec3, roughness: f32, painted: bool| {
            let mut world = World::under(Environment::uniform([0.1; 3]));
            let ramp = texture([32, 32], ColorSpace::Srgb, |at| {
                [at.x as u8 * 8, at.y as u8 * 8, 200, 255]
            });
            let material = Material {
                base_color_texture: Some(world.scene.add_texture(ramp).into()),
                emissive: vec3(0.0, 0.05, 0.0),
                metallic: 0.6,
                roughness,
                normal_scale: roughness,
                ..wavy(&mut world.scene)
            };
            let floor = Transform::at(origin);
            if painted {
                world.add(MeshData::plane(4.0), matte(0.1), floor);
                let down = floor.with_rotation(Quat::from_rotation_x(-FRAC_PI_2));
                stick(&mut world.scene, material, down.with_scale([4.0, 4.0, 0.1]), 0);
            } else {
                world.add(MeshData::plane(4.0), material, floor);
            }
            let ball = MeshData::sphere(0.5, 16);
            world.add(ball, glowing([2.0, 1.0, 0.0]), Transform::at(origin + DVec3::Y * 0.7));
            let sun = Transform::at([1.0, 1.0, 0.3]).looking_at(DVec3::ZERO);
            world.scene.spawn_light(Light::directional(3.0), sun).unwrap();
            studio.renderer().cut();
            studio
                .draw(&world.scene, &Camera::looking_at(origin + DVec3::new(1.0, 2.0, 3.5), origin))
        };
        for (route, origin, roughness, reflections) in [
            (Route::Auto, DVec3::ZERO, 0.6, Reflections::Off),
            (Route::WebGpu, DVec3::splat(1e6), 0.04, Reflections::Ssr),
        ] {
            (studio.route, studio.settings.reflections) = (route, reflections);
            let expected = draw(studio, origin, roughness, false);
            draw(studio, origin, roughness, true).assert_like(
                &expected,
                SAME,
                "decal and material",
            );
        }
    });
}

#[test]
fn decals_lie_in_their_order_and_then_in_that_of_adding() {
    studio([16, 16], |studio| {
        let (mut scene, camera) = (dark_wall().scene, front_view(0.5));
        let glaze =
            |color: Vec3| Material { base_color: [0.0, 0.0, 0.0, 0.5].into(), ..glowing(color) };
        let first = stick(&mut scene, glowing(Vec3::ONE), Transform::IDENTITY, 0);
        let top = stick(&mut scene, glaze(Vec3::X), Transform::IDENTITY, 1);
        let green = stick(&mut scene, glaze(Vec3::Y), Transform::IDENTITY, 0);
        // The next one takes this one's slot, but not its place in the order.
        scene.remove_decal(first).unwrap();
        let blue = stick(&mut scene, glaze(Vec3::Z), Transform::IDENTITY, 0);
        let shown = studio.draw(&scene, &camera).center();
        assert_below("stack", 0.005, [relative_error(shown, vec3(0.5, 0.125, 0.25), 0.0)]);

        let material = scene.decal(top).unwrap().material;
        assert_eq!(scene.remove_material(material), Err(Error::InUse("material")));
        [top, green, blue].into_iter().for_each(|decal| scene.remove_decal(decal).unwrap());
        scene.remove_material(material).unwrap();
        assert!(!studio.submit(&scene, &camera).passes.contains(&PassId::Decals));
    });
}

#[test]
fn a_decal_fades_with_the_angle_and_towards_the_ends_of_its_box() {
    studio([15, 15], |studio| {
        let [start, middle, end] = [60f32, 70.0, 80.0].map(|angle| angle.to_radians().cos());
        let share = (middle - end) / (start - end);
        let cases = [
            (55.0, 0.0, 1.0),
            (70.0, 0.0, share * share * (3.0 - 2.0 * share)),
            (85.0, 0.0, 0.0),
            (180.0, 0.0, 0.0),
            (0.0, 0.45, 0.5),
            (0.0, 0.55, 0.0),
        ];
        let errors = cases.map(|(angle, depth, expected): (f32, f64, f32)| {
            let mut scene = dark_wall().scene;
            let place = Transform::at(DVec3::Z * depth)
                .with_rotation(Quat::from_rotation_y(angle.to_radians()));
            stick(&mut scene, glowing(Vec3::ONE), place, 0);
            studio.draw(&scene, &front_view(0.5)).center().x - expected
        });
        assert_below("fade", 0.01, errors);
    });
}

#[test]
fn thousands_of_decals_are_all_drawn() {
    studio([128, 128], |studio| {
        studio.route = Route::WebGpu;
        let mut scene = dark_wall().scene;
        let color = |cell: specula::glam::UVec2| (cell.as_vec2() / 64.0).extend(1.0);
        for cell in pixels_of([64, 64].into()) {
            let place = Transform::at([f64::from(cell.x) - 31.5, 31.5 - f64::from(cell.y), 0.0]);
            stick(&mut scene, glowing(color(cell)), place, 0);
        }
        let picture = studio.draw(&scene, &front_view(64.0));
        let errors =
            picture.pixels().map(|(pixel, shown)| relative_error(shown, color(pixel / 2), 0.01));
        assert_below("4,096 decals", 0.005, errors);
    });
}

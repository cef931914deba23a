//! Water, against the laws of Fresnel and Beer-Lambert.

use specula::{
    Camera, Environment, Error, Light, MeshData, PassId, Transform, Water, WaterId,
    glam::{DVec3, Vec3, vec3},
    settings::Reflections,
};

use crate::support::*;

const LEFT: Vec3 = vec3(0.4, 0.7, 0.9);

fn calm() -> Water {
    let (color, attenuation_color) = (Vec3::ZERO, LEFT);
    Water { wave_height: 0.0, roughness: 0.0, color, attenuation_color, ..Water::new([50.0; 2]) }
}

fn flood(world: &mut World, water: Water, at: DVec3) -> WaterId {
    let node = world.scene.add_node(None, Transform::at(at)).unwrap();
    world.scene.add_water(node, water).unwrap()
}

fn looking_down(height: f64) -> Camera {
    Camera::looking_at([0.0, height, 1e-3], [0.0, height - 1.0, 0.0])
}

#[test]
fn the_bed_dims_with_depth_from_above_and_from_within_and_not_at_the_shore() {
    studio([17, 17], |studio| {
        studio.on_each_route(|studio| {
            // The bed's light comes down through the water too.
            let cases = [
                (0.001, 3.0, 0.002, 1.0),
                (0.5, 3.0, 1.0, 0.98),
                (2.0, 3.0, 4.0, 0.98),
                (2.0, -0.5, 3.5, 1.0),
            ];
            for (depth, eye, path, entering) in cases {
                let mut world = World::dark();
                world.add(
                    MeshData::plane(9.0),
                    glowing(Vec3::ONE),
                    Transform::at([0.0, -depth, 0.0]),
                );
                flood(&mut world, calm(), DVec3::ZERO);
                for camera in [looking_down(eye), orthographic(looking_down(eye), 1.0)] {
                    let seen = studio.draw(&world.scene, &camera).center();
                    assert_below(
                        "error",
                        0.01,
                        [relative_error(seen, entering * LEFT.powf(path), 0.0)],
                    );
                }
            }
        });
    });
}

#[test]
fn calm_water_mirrors_the_scene_as_fresnel_says() {
    let mut world = World::dark();
    world.add(card(4.0), glowing(Vec3::ONE), Transform::at([0.0, 2.0, -4.0]));
    flood(&mut world, calm(), DVec3::ZERO);
    let camera = Camera::looking_at([0.0, 1.0, 4.0], DVec3::ZERO);
    studio([65, 65], |studio| {
        for reflections in [Reflections::Auto, Reflections::Ssr] {
            studio.settings.reflections = reflections;
            studio.renderer().cut();
            let schlick = 0.02 + 0.98 * (1.0 - 17f32.sqrt().recip()).powi(5);
            assert_below("error", 0.02, [studio.draw(&world.scene, &camera).center().x - schlick]);
        }
    });
}

#[test]
fn no_sky_shows_through_rough_deep_water_at_a_grazing_angle() {
    let mut world = World::under(panorama(|_| Vec3::ONE));
    let deep = Water {
        roughness: 0.5,
        color: Vec3::ZERO,
        attenuation_color: Vec3::splat(0.01),
        ..Water::new([8000.0; 2])
    };
    flood(&mut world, Water { wave_height: 0.0, ..deep }, DVec3::ZERO);
    let camera = Camera::looking_at([0.0, 2.0, 0.0], [0.0, 2.0, -1.0]);
    studio([64, 64], |studio| {
        studio.settings.taa = true;
        let picture = studio.draw(&world.scene, &camera);
        let steps = (16..48).map(|x| picture.at([x, 35]).x - picture.at([x + 1, 35]).x);
        assert_below("step along the horizon", 0.02, steps);
    });
}

#[test]
fn waves_follow_the_time_step_and_look_the_same_far_from_the_origin() {
    studio([64, 48], |studio| {
        let mut after = |steps: &[f32], at: DVec3| {
            let mut world =
                World::under(panorama(|direction| Vec3::splat(8.0 * direction.y.max(0.0))));
            flood(&mut world, Water { wave_height: 0.2, ..calm() }, at);
            let camera = Camera::looking_at(at + DVec3::new(0.0, 2.0, 5.0), at);
            let pictures = steps.iter().map(|&seconds| {
                studio.renderer().set_time_step(seconds);
                studio.draw(&world.scene, &camera)
            });
            let mut pictures: Vec<_> = pictures.collect();
            studio.renderer().set_time_step(1.0 / 60.0);
            pictures.pop().unwrap()
        };
        let later = after(&[0.5], DVec3::ZERO);
        after(&[0.125, 0.375, 0.0], DVec3::splat(1e6)).assert_like(
            &later,
            0.001,
            "by other steps, far away",
        );
        assert!(after(&[0.0], DVec3::ZERO).flip(&later) > 5.0 * SAME, "the waves stand still");
    });
}

#[test]
fn water_goes_with_its_node_and_refuses_nonsense() {
    let mut world = World::under(Environment::uniform([1.0; 3]));
    let node = world.scene.add_node(None, Transform::IDENTITY).unwrap();
    let water = world.scene.add_water(node, calm()).unwrap();
    for bad in [Water { wavelength: 0.0, ..calm() }, Water { shore: f32::NAN, ..calm() }] {
        assert!(matches!(world.scene.set_water(water, bad), Err(Error::Invalid { .. })));
    }
    studio([1, 1], |studio| {
        let seen = studio.draw(&world.scene, &looking_down(1.0)).center().x;
        assert_below("error over the deep", 0.002, [seen - 0.02]);
        world.scene.remove_node(node).unwrap();
        assert!(world.scene.water(water).is_err());
        let passes = studio.submit(&world.scene, &looking_down(1.0)).passes;
        assert!(!passes.contains(&PassId::Transparent));
    });
}

/// Cascades are fitted to the objects, and a sea reaches far past them.
#[test]
fn open_water_around_a_small_object_is_sunlit() {
    studio([48, 27], |studio| {
        let mut world = World::dark();
        world.add_for_drawing(MeshData::cuboid(Vec3::ONE), matte(0.5), Transform::IDENTITY);
        world.light(Light::directional(3.0), [0.0, 8.0, -10.0]);
        let level = world.scene.add_node(None, Transform::IDENTITY).unwrap();
        let sea = Water { color: Vec3::ONE, wave_speed: 0.0, ..Water::new([200.0; 2]) };
        world.scene.add_water(level, sea).unwrap();
        let camera = Camera::looking_at([0.0, 4.0, 20.0], [0.0; 3]);
        let [shadowed, open] = [4, 0].map(|cascades| {
            studio.settings.shadows.cascades = cascades;
            studio.draw(&world.scene, &camera)
        });
        let foreground = open.pixels().filter(|(pixel, _)| pixel.y > 17);
        let errors = foreground.map(|(pixel, lit)| relative_error(shadowed.at(pixel), lit, 0.0));
        assert_below("darkening", 1e-3, errors);
    });
}

//! Stills: the same scene gives the same bytes, whatever came before.

use specula::{
    Item, Light, Mesh, Scene, Settings, Transform,
    demo::Demo,
    headless::Headless,
    settings::Shadows,
    testing::{Harness, Shot},
    wgpu::TextureFormat,
};

use crate::support::*;

#[test]
fn a_still_does_not_depend_on_earlier_frames_or_poses() {
    let shadows = Shadows { cascade_size: 128, local_size: 64, ..Shadows::default() };
    let settings = Settings { shadows, ..Settings::default() };
    let [mut direct, mut played] = [(); 2].map(|()| Scene::new());
    let [first, second] = [&mut direct, &mut played].map(|scene| Demo::add_to(scene).unwrap());
    let camera = first.camera();
    studio([48, 27], |studio| {
        studio.settings = settings;
        let still = |studio: &mut Studio, scene: &Scene, seconds| {
            let headless = studio.headless();
            headless.begin_still(scene, &camera, seconds).unwrap();
            (0..4).for_each(|_| _ = headless.render_and_wait(scene, &camera).unwrap());
            let bits: Vec<u32> = headless.read().unwrap();
            headless.renderer.set_time_step(1.0 / 60.0);
            bits
        };
        first.animate(&mut direct, 1.5).unwrap();
        let expected = still(studio, &direct, 1.5);
        for seconds in [0.4, 7.0, 1.5] {
            second.animate(&mut played, seconds).unwrap();
            studio.submit(&played, &camera);
        }
        assert!(still(studio, &played, 1.5) == expected);
        assert!(still(studio, &played, 2.0) != expected, "waves and sparks must follow the time");
    });
}

#[test]
fn the_harness_draws_what_a_renderer_of_ones_own_does() {
    let mut world = World::dark();
    world.add(card(1.0), matte(0.8), Transform::IDENTITY);
    world.light(Light::directional(3.0), [0.0, 0.0, 1.0]);
    let (scene, camera) = (&world.scene, &front_view(2.0));
    studio([16, 12], |studio| {
        let harness = Harness { size: studio.size.into(), settings: plain(), ..Harness::default() };
        // The first call opens a device.
        unwatched(|| harness.render(&Scene::new(), camera)).unwrap();
        let shot = harness.render(scene, camera).unwrap();
        let mut own = Headless::new(studio.gpu(), studio.size, TextureFormat::Rgba8Unorm).unwrap();
        own.renderer.settings = plain();
        assert!(shot == Shot::take(&mut own, scene, camera, 0.0).unwrap());
        assert_eq!(shot.surfaces.iter().count(), 6 * 6);
        assert!(shot.surfaces.iter().all(|(pixel, surface)| {
            (surface.distance - 10.0).abs() < 1e-4 && shot.picture[(pixel.x, pixel.y)][0] > 200
        }));
        assert!(Shot::take(studio.headless(), scene, camera, 0.0).is_err());
    });
}

#[test]
fn of_many_surfaces_at_one_depth_a_still_always_shows_the_same() {
    let mut world = World::dark();
    let mesh = world.scene.add_mesh(Mesh::new(card(2.0)).unwrap());
    let paint = world.scene.add_material(glowing([1.0; 3])).unwrap();
    let node = world.scene.spawn(mesh, paint, Transform::IDENTITY).unwrap();
    let batch = world.scene.node_objects(node).unwrap().next().unwrap();
    world.scene.set_instances(batch, &[Transform::IDENTITY; 5001]).unwrap();
    studio([4, 4], |studio| {
        // Fixed function keeps the first that it draws. Compute prefers every eighth, and the last.
        for (route, copy) in [(Route::Hardware, 0), (Route::WebGpu, 0), (Route::Compute, 5000)] {
            studio.route = route;
            if route == Route::Compute && !studio.expect_compute() {
                continue;
            }
            let headless = studio.headless();
            headless.begin_still(&world.scene, &front_view(1.0), 0.0).unwrap();
            for _ in 0..8 {
                let surfaces = headless.render_surfaces(&world.scene, &front_view(1.0)).unwrap();
                assert_eq!(surfaces.at([1, 2]).unwrap().item, Item::Object(batch, copy));
            }
            headless.renderer.set_time_step(1.0 / 60.0);
        }
    });
}

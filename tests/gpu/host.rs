//! What an application does to a renderer: odd sizes, lost devices, wild values, asking for times.

use specula::{
    Camera, Decal, Error, Light, Material, MeshData, Panorama, PassId, Projection, Scene, Settings,
    Transform,
    glam::{DVec3, Quat, UVec2, Vec3},
    headless::DeviceLimits,
    settings::{Exposure, ToneMap},
    wgpu::{DeviceType, Features, TextureFormat},
};

use crate::support::*;

fn green_wall() -> World {
    let mut world = World::dark();
    world.add(card(1e4), glowing(Vec3::Y), Transform::IDENTITY);
    world.light(Light::point(1e-9), [0.0, 0.0, 1.0]);
    world
}

#[track_caller]
fn assert_green(picture: &Picture) {
    assert_eq!(picture.count(|color| !color.abs_diff_eq(Vec3::Y, 1e-3)), 0, "at {}", picture.size);
}

/// The best picture, but for shadow maps that a CPU can afford.
fn all_effects() -> Settings {
    Settings { shadows: plain().shadows, ..Settings::default() }
}

#[test]
fn thin_pictures_draw_and_an_empty_one_is_refused() {
    let world = green_wall();
    studio([1, 1], |studio| {
        studio.on_each_route(|studio| {
            for size in [[1, 1], [4096, 1], [1, 4096]] {
                studio.size = size.into();
                let height = size[1] as f32;
                for camera in
                    [front_view(height), Camera::looking_at([0.0, 0.0, height.into()], DVec3::ZERO)]
                {
                    studio.settings = all_effects();
                    let green = studio.draw(&world.scene, &camera).center().y;
                    assert!(green > 0.05, "{green} at {size:?} from {camera:?}");
                    studio.settings = plain();
                    assert_green(&studio.draw(&world.scene, &camera));
                }
            }
        });
        assert!(matches!(studio.headless().resize([0, 0]), Err(Error::Invalid { .. })));
        assert!(matches!(studio.headless().resize([1 << 20, 1]), Err(Error::DeviceLimit { .. })));
    });
}

#[test]
fn a_resize_in_every_frame_keeps_memory_bounded() {
    let (world, mut rng) = (green_wall(), fastrand::Rng::with_seed(5));
    studio([200, 200], |studio| {
        studio.settings = all_effects();
        studio.settings.shadows.local_budget = 0;
        studio.draw(&world.scene, &front_view(1.0));
        let largest = studio.renderer().gpu_memory_bytes();
        for _ in 0..40 {
            studio.size = UVec2::new(rng.u32(100..200), rng.u32(100..200));
            studio.draw(&world.scene, &front_view(1.0));
            assert!(studio.renderer().gpu_memory_bytes() <= largest + largest / 10);
        }
        studio.settings = plain();
        assert_green(&studio.draw(&world.scene, &front_view(1.0)));
    });
}

#[test]
fn a_destroyed_device_is_an_error_and_the_scene_draws_on_another() {
    let world = green_wall();
    studio([8, 8], |studio| {
        let gpu = open_gpu(DeviceLimits::Native).unwrap();
        let mut doomed = fresh_headless(&gpu, studio.size);
        assert_green(&Picture::drawn_by(&mut doomed, &world.scene, &front_view(1.0)));
        doomed.renderer.pick([4, 4]);
        gpu.device.destroy();
        for _ in 0..2 {
            assert_eq!(
                doomed.render(&world.scene, &front_view(1.0)).unwrap_err(),
                Error::DeviceLost
            );
        }
        assert_eq!(doomed.pick(&world.scene, &front_view(1.0), [0, 0]), Err(Error::DeviceLost));
        assert_eq!(doomed.read::<f32>().unwrap_err(), Error::DeviceLost);
        assert_green(&studio.draw(&world.scene, &front_view(1.0)));
    });
}

/// A software driver refuses a texture of several GiB, and touches none of the memory that it grants.
#[test]
fn running_out_of_memory_is_an_error_and_the_scene_draws_again() {
    let (mut world, camera) = (World::dark(), front_view(1.0));
    let wall = world.add(card(1e4), glowing(Vec3::Y), Transform::IDENTITY);
    // A decal takes 16 bytes for each pixel, though this one is out of sight.
    let far = world.scene.add_node(Some(wall), Transform::at([50.0, 0.0, 0.0])).unwrap();
    let paint = world.scene.add_material(matte(0.5)).unwrap();
    world.scene.add_decal(far, Decal::new(paint)).unwrap();
    studio([8, 8], |studio| {
        if studio.gpu().device.adapter_info().device_type != DeviceType::Cpu {
            return missing("a software driver");
        }
        studio.settings.occlusion = false;
        assert_green(&studio.draw(&world.scene, &camera));
        let huge = studio.gpu().create_target([16_000; 2], TextureFormat::Rgba8Unorm).unwrap();
        let frame = unwatched(|| studio.renderer().render(&world.scene, &camera, &huge));
        assert_eq!(frame.unwrap_err(), Error::OutOfMemory);
        assert_eq!(studio.renderer().gpu_memory_bytes(), 0);
        assert_green(&studio.draw(&world.scene, &camera));
        assert_eq!(unwatched(|| studio.headless().resize([16_000; 2])), Err(Error::OutOfMemory));
    });
}

#[test]
fn a_camera_that_is_not_finite_is_refused() {
    let (world, good) = (green_wall(), front_view(1.0));
    studio([8, 8], |studio| {
        for bad in [f32::NAN, f32::INFINITY] {
            let lenses = [
                Projection::perspective(bad),
                Projection::Perspective { vertical_fov: 1.0, near: Some(bad) },
                Projection::Orthographic { height: bad, depth_range: None },
                Projection::Orthographic { height: 1.0, depth_range: Some((0.0, bad)) },
            ];
            let cameras =
                lenses.map(|projection| Camera { projection, ..good }).into_iter().chain([
                    Camera { position: DVec3::splat(bad.into()), ..good },
                    Camera { rotation: Quat::from_array([bad; 4]), ..good },
                ]);
            for camera in cameras {
                let frame = studio.headless().render(&world.scene, &camera);
                assert!(matches!(frame, Err(Error::Invalid { .. })), "{camera:?}");
            }
        }
        assert_green(&studio.draw(&world.scene, &good));
    });
}

#[test]
fn the_first_frame_is_as_complete_as_later_ones() {
    studio([81, 45], |studio| {
        studio.on_each_route(|studio| {
            let mut yard = Yard::new(Transform::IDENTITY);
            let camera = yard.frame(0);
            let [first, _, third] = [(); 3].map(|()| studio.draw(&yard.scene, &camera));
            first.assert_like(&third, 1e-4, "frame 0");
        });
    });
}

#[test]
fn wild_values_make_no_nan_and_no_black_pixel() {
    let mut sky = vec![1.0; 8 * 4 * 3];
    sky[40..43].copy_from_slice(&[f32::INFINITY, f32::NAN, 3e38]);
    let no_normals =
        MeshData { normals: vec![Vec3::ZERO, Vec3::NAN, Vec3::INFINITY, Vec3::ZERO], ..card(0.8) };
    let materials = [
        Material::metal(Vec3::ONE, 0.0),
        Material::dielectric(Vec3::ONE, 0.0),
        glowing([1e6; 3]),
        glowing([3e38; 3]),
    ];
    studio([65, 33], |studio| {
        for environment in [Panorama::new(8, 4, sky.clone()).unwrap(), panorama(|_| Vec3::ONE)] {
            let mut world = World::under(environment);
            for (x, material) in [-1.5, -0.5, 0.5, 1.5].into_iter().zip(materials.clone()) {
                world.add_for_drawing(
                    no_normals.clone(),
                    material.clone(),
                    Transform::at([x, 0.5, 0.0]),
                );
                let flattened = Transform::at([x, -0.5, 0.0]).with_scale([1.0, 1.0, 0.0]);
                world.add_for_drawing(MeshData::sphere(0.4, 12), material, flattened);
            }
            world.light(Light { range: Some(f32::INFINITY), ..Light::point(1.0) }, [0.0, 0.0, 2.0]);
            world.light(Light::directional(1e5), [0.0, 0.0, 1.0]);
            world.light(Light::point(1e9), [-1.5, 0.5, 0.0]);
            for tonemap in [ToneMap::None, ToneMap::Neutral, ToneMap::Agx, ToneMap::Aces] {
                for exposure in [Exposure::Auto, Exposure::Fixed(1.0)] {
                    studio.settings = Settings { tonemap, exposure, ..all_effects() };
                    studio.submit(&world.scene, &front_view(2.0));
                    let picture = studio.draw(&world.scene, &front_view(2.0));
                    assert!(picture.at([57, 8]).min_element() > 0.9, "{tonemap:?}, {exposure:?}");
                    if exposure != Exposure::Auto {
                        assert_eq!(picture.count(|color| color == Vec3::ZERO), 0, "{tonemap:?}");
                    }
                }
            }
        }
    });
}

#[test]
fn only_the_passes_that_are_needed_run() {
    use PassId::*;
    let mut yard = Yard::new(Transform::IDENTITY);
    let camera = yard.frame(0);
    studio([16, 16], |studio| {
        studio.settings.exposure = Exposure::Auto;
        let all = [
            Cull,
            Main,
            HizBuild,
            Cull2,
            Main2,
            Shadow,
            SpotShadow,
            LightCull,
            AutoExposure,
            Composite,
            HizFinal,
        ];
        assert_eq!(studio.submit(&yard.scene, &camera).passes, all);
        studio.settings = Settings { occlusion: false, ..plain() };
        assert_eq!(studio.submit(&yard.scene, &camera).passes, [Cull, Main, LightCull, Composite]);
        let passes = studio.submit(&Scene::new(), &camera).passes;
        assert!(passes.iter().all(|pass| [Cull, Main, Composite].contains(pass)), "{passes:?}");
    });
}

#[test]
fn pass_times_arrive_with_later_frames() {
    let mut yard = Yard::new(Transform::IDENTITY);
    let camera = yard.frame(0);
    studio([64, 64], |studio| {
        if !studio.gpu().device.features().contains(Features::TIMESTAMP_QUERY) {
            return missing("timestamps");
        }
        // Nothing here waits or polls: submitting is enough. Only the first frame draws shadows.
        studio.settings.exposure = Exposure::Auto;
        studio.submit(&yard.scene, &camera);
        let arrived = (0..2000).any(|_| {
            let passes = studio.submit(&yard.scene, &camera).passes;
            let times = studio.renderer().pass_times();
            times.iter().map(|time| time.pass).eq(passes)
        });
        assert!(arrived);
        let times = studio.renderer().pass_times();
        assert!(
            times.iter().any(|time| time.pass == PassId::Main && time.gpu_ms > 0.0),
            "{times:?}"
        );

        studio.route = Route::WebGpu;
        studio.draw(&yard.scene, &camera);
        assert_eq!(studio.renderer().pass_times(), []);
    });
}

#[test]
fn automatic_exposure_finds_a_lamp_far_from_a_small_scene() {
    let mut world = World::dark();
    world.add(card(0.04), matte(1.0), Transform::IDENTITY);
    let lamp = world.light(specula::Light::point(1e9), [0.0, 0.0, 8.0]);
    let (light, ..) = world.scene.lights().find(|(_, node, _)| *node == lamp).unwrap();
    studio([16, 16], |studio| {
        studio.settings.exposure = specula::settings::Exposure::Auto;
        studio.settings.auto_exposure.seconds = 0.0;
        let bright = studio.draw(&world.scene, &front_view(0.03)).center();
        assert!((0.2..0.35).contains(&bright.y), "{bright}");
        // So much fainter that, at the old exposure, it is culled.
        world.scene.set_light(light, specula::Light::point(1.0)).unwrap();
        studio.submit(&world.scene, &front_view(0.03));
        let faint = studio.draw(&world.scene, &front_view(0.03)).center();
        assert_below("faint against bright", 0.1, [faint.y / bright.y - 1.0]);
    });
}

#[test]
fn an_orthographic_camera_sees_small_things_far_apart() {
    let mut world = World::dark();
    for (x, z) in [(-1.5, 0.0), (1.5, -200.0)] {
        world.add(card(2.0), glowing([1.0; 3]), Transform::at([x, 0.0, z]));
    }
    studio([32, 16], |studio| {
        let picture = studio.draw(&world.scene, &front_view(3.0));
        assert_eq!([picture.at([8, 8]).y, picture.at([24, 8]).y].map(f32::round), [1.0; 2]);
    });
}

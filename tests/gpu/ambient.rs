//! Ambient occlusion and bounce light.

use std::f64::consts::TAU;

use specula::{
    Camera, Environment, Material, MeshData, PassId, Scene, Transform,
    glam::{DVec2, DVec3, UVec2, Vec3, vec3},
    settings::{DebugView, Exposure},
};

use crate::support::*;

const SIZE: [u32; 2] = [160, 120];
const RAYS: u32 = 512;

fn with_effects(view: DebugView, test: impl FnOnce(&mut Studio)) {
    studio(SIZE, |studio| {
        let settings = &mut studio.settings;
        (settings.ssao, settings.ssgi, settings.debug_view) = (true, true, view);
        test(studio);
    });
}

fn after(frames: u32, studio: &mut Studio, scene: &Scene, camera: &Camera) -> Picture {
    (1..frames).for_each(|_| _ = studio.submit(scene, camera));
    studio.draw(scene, camera)
}

fn settled(studio: &mut Studio, scene: &Scene, camera: &Camera) -> Picture {
    studio.renderer().cut();
    after(studio.settings.frames_to_settle(), studio, scene, camera)
}

/// The cosine-weighted mean over the hemisphere of `light`, given a direction and what it meets.
fn hemisphere(world: &World, from: Hit, light: impl Fn(Vec3, Option<Hit>) -> f32) -> f32 {
    let (tangent, bitangent) = from.normal.any_orthonormal_pair();
    let samples = (0..RAYS).map(|index| {
        let area = (f64::from(index) + 0.5) / f64::from(RAYS);
        let disc = DVec2::from_angle(TAU * 0.618034 * f64::from(index)) * area.sqrt();
        let direction = tangent * disc.x + bitangent * disc.y + from.normal * (1.0 - area).sqrt();
        light(direction.as_vec3(), world.cast(Ray { origin: from.position, direction }))
    });
    samples.sum::<f32>() / RAYS as f32
}

/// The errors of the red channel at some of the pixels that see the first object.
fn errors_on_first(
    world: &World,
    camera: &Camera,
    picture: &Picture,
    light: impl Fn(Vec3, Option<Hit>) -> f32,
) -> Vec<f32> {
    let chosen = |&(pixel, hit): &(UVec2, Hit)| hit.object == 0 && pixel % 3 == UVec2::ZERO;
    let error = |(pixel, hit)| picture.at(pixel).x - hemisphere(world, hit, &light);
    world.hits(camera, picture.size).filter(chosen).map(error).collect()
}

fn openness(_: Vec3, hit: Option<Hit>) -> f32 {
    hit.is_none().into()
}

fn mean_size(errors: &[f32]) -> [f32; 1] {
    [errors.iter().map(|error| error.abs()).sum::<f32>() / errors.len() as f32]
}

fn differences<'a>(a: &'a Picture, b: &'a Picture) -> impl Iterator<Item = f32> + 'a {
    a.pixels().map(|(pixel, color)| (color - b.at(pixel)).abs().max_element())
}

/// A floor with a wall on two sides, all in view.
fn corner(sky: impl Into<Environment>, floor: Material, walls: Material, scale: f32) -> World {
    let mut world = World::under(sky);
    let place = |at: [f64; 3]| Transform::at(DVec3::from(at) * f64::from(scale));
    world.add(MeshData::plane(2.0 * scale), floor, Transform::IDENTITY);
    world.add(
        MeshData::cuboid(vec3(2.0, 1.2, 0.1) * scale),
        walls.clone(),
        place([0.0, 0.6, -1.05]),
    );
    world.add(MeshData::cuboid(vec3(0.1, 1.2, 2.0) * scale), walls, place([-1.05, 0.6, 0.0]));
    world
}

fn corner_cameras(scale: f32) -> [Camera; 2] {
    let [eye, target] =
        [[2.2, 2.0, 2.6], [0.0, 0.3, 0.0]].map(|it| DVec3::from(it) * f64::from(scale));
    let camera = Camera::looking_at(eye, target);
    [camera, orthographic(camera, 3.0 * scale)]
}

fn white_sky() -> Environment {
    Environment::uniform([1.0; 3])
}

#[test]
fn an_open_plane_is_lit_as_without_the_effects() {
    with_effects(DebugView::Off, |studio| {
        let mut world = World::under(panorama(|direction| direction * 0.5 + 0.6));
        let bumpy = wavy(&mut world.scene);
        world.add_for_drawing(MeshData::plane(40.0), bumpy, Transform::IDENTITY);
        for height in [0.2, 2.0, 20.0] {
            let camera = Camera::looking_at([1.0, height, 6.0], DVec3::ZERO);
            let [with, without] = [true, false].map(|on| {
                (studio.settings.ssao, studio.settings.ssgi) = (on, on);
                after(3, studio, &world.scene, &camera)
            });
            assert_below("change", 0.002, differences(&with, &without));
        }
    });
}

#[test]
fn a_white_corner_vanishes_in_a_furnace() {
    with_effects(DebugView::Off, |studio| {
        let mut world = corner(white_sky(), matte(1.0), Material::dielectric(Vec3::ONE, 0.4), 1.0);
        let metal = Material::metal(Vec3::ONE, 0.7);
        world.add_for_drawing(MeshData::sphere(0.4, 24), metal, Transform::at([-0.4, 0.4, -0.4]));
        let [camera, _] = corner_cameras(1.0);
        let everything = specula::Settings {
            exposure: Exposure::Fixed(1.0),
            tonemap: plain().tonemap,
            ..Default::default()
        };
        let only = |ssao, ssgi| specula::Settings { ssao, ssgi, ..plain() };
        for settings in [only(true, false), only(false, true), everything] {
            studio.settings = settings;
            studio.renderer().cut();
            for frames in [1, 31] {
                let picture = after(frames, studio, &world.scene, &camera);
                let errors = picture.pixels().map(|(_, it)| relative_error(it, Vec3::ONE, 0.0));
                assert_below("furnace error", 0.03, errors);
            }
        }
    });
}

#[test]
fn occlusion_agrees_with_a_ray_cast_at_any_scale() {
    with_effects(DebugView::Occlusion, |studio| {
        for (scale, route) in [(1.0, Route::Auto), (0.01, Route::WebGpu), (3000.0, Route::Auto)] {
            studio.route = route;
            let world = corner(white_sky(), matte(0.5), matte(0.5), scale);
            for camera in corner_cameras(scale) {
                let picture = settled(studio, &world.scene, &camera);
                let errors = errors_on_first(&world, &camera, &picture, openness);
                assert_below("mean error of openness", 0.03, mean_size(&errors));
                assert_below("error of openness", 0.15, errors);
            }
        }
    });
}

#[test]
fn a_ball_occludes_by_its_form_factor() {
    with_effects(DebugView::Occlusion, |studio| {
        let (mut world, centre) = (World::under(white_sky()), DVec3::Y * 0.6);
        world.add(MeshData::plane(3.0), matte(0.5), Transform::IDENTITY);
        world.add(MeshData::sphere(0.6, 24), matte(0.5), Transform::at(centre));
        let camera = Camera::looking_at([0.0, 1.8, 3.5], centre * 0.5);
        let picture = settled(studio, &world.scene, &camera);
        let floor = world.hits(&camera, studio.size).filter(|(_, hit)| hit.object == 0);
        let error = |(pixel, hit): (UVec2, Hit)| {
            1.0 - picture.at(pixel).x - (0.6 / centre.distance(hit.position)).powi(3) as f32
        };
        let errors: Vec<_> = floor.map(error).collect();
        assert_below("mean error of openness", 0.02, mean_size(&errors));
        assert_below("error of openness", 0.15, errors);
    });
}

#[test]
fn a_thin_pole_leaves_no_halo_on_the_wall_behind_it() {
    with_effects(DebugView::Occlusion, |studio| {
        let mut world = World::under(white_sky());
        world.add(card(6.0), matte(0.5), Transform::IDENTITY);
        let pole = MeshData::cuboid(vec3(0.08, 6.0, 0.08));
        world.add(pole, matte(0.5), Transform::at([0.0, 0.0, 1.0]));
        let camera = Camera::looking_at([0.0, 0.0, 4.0], DVec3::ZERO);
        let picture = settled(studio, &world.scene, &camera);
        let errors = errors_on_first(&world, &camera, &picture, openness);
        assert_below("error of openness", 0.05, errors);
    });
}

#[test]
fn a_sign_before_a_wall_does_not_occlude_as_a_solid() {
    with_effects(DebugView::Occlusion, |studio| {
        let mut world = World::under(white_sky());
        world.add(card(6.0), matte(0.5), Transform::IDENTITY);
        let sign = MeshData::cuboid(vec3(1.5, 1.5, 0.01));
        world.add(sign, matte(0.5), Transform::at([0.0, 0.0, 0.8]).with_scale([-1.0, 0.9, 2.0]));
        let camera = Camera::looking_at([0.0, 0.0, 6.0], DVec3::ZERO);
        let picture = settled(studio, &world.scene, &camera);
        let errors = errors_on_first(&world, &camera, &picture, openness);
        assert_below("error of openness", 0.1, errors);
    });
}

#[test]
fn walls_block_the_part_of_the_sky_that_is_behind_them() {
    with_effects(DebugView::Off, |studio| {
        let [camera, _] = corner_cameras(1.0);
        for side in [-1.0, 1.0] {
            let sky = |direction: Vec3| 0.05 + 4.0 * (side * direction.x).max(0.0).powi(2);
            let black = Material::metal(Vec3::ZERO, 1.0);
            let world = corner(panorama(|it| Vec3::splat(sky(it))), matte(1.0), black, 1.0);
            let picture = settled(studio, &world.scene, &camera);
            let light = |direction, hit| sky(direction) * openness(direction, hit);
            let errors = errors_on_first(&world, &camera, &picture, light);
            assert_below("mean error of sky light", 0.08, mean_size(&errors));
        }
    });
}

#[test]
fn glowing_walls_light_the_floor_as_rays_say() {
    with_effects(DebugView::Bounce, |studio| {
        let world = corner(Environment::uniform([0.0; 3]), matte(0.0), glowing(Vec3::X), 1.0);
        for camera in corner_cameras(1.0) {
            let picture = settled(studio, &world.scene, &camera);
            let errors = errors_on_first(&world, &camera, &picture, |_, hit| hit.is_some().into());
            assert_below("mean error of bounce light", 0.03, mean_size(&errors));
            assert_below("error of bounce light", 0.2, errors);
            assert_eq!(picture.count(|color| color.y > 1e-3), 0);
        }
    });
}

#[test]
fn nothing_farther_than_the_radius_occludes() {
    with_effects(DebugView::Occlusion, |studio| {
        studio.settings.ambient.radius = Some(0.4);
        let (world, [camera, _]) =
            (corner(white_sky(), matte(0.5), matte(0.5), 1.0), corner_cameras(1.0));
        let picture = settled(studio, &world.scene, &camera);
        let floor = || world.hits(&camera, studio.size).filter(|(_, hit)| hit.object == 0);
        let gap = |hit: &Hit| 1.0 + hit.position.x.min(hit.position.z);
        let far = floor().filter(|(_, hit)| gap(hit) > 0.7);
        assert_below("occlusion far off", 0.005, far.map(|(it, _)| 1.0 - picture.at(it).x));
        let near = floor().filter(|(_, hit)| gap(hit) < 0.05);
        assert_below("openness at the wall", 0.85, near.map(|(it, _)| picture.at(it).x));
    });
}

#[test]
fn a_glowing_thing_that_has_left_leaves_no_trail() {
    with_effects(DebugView::Off, |studio| {
        let mut world = World::under(Environment::uniform([0.0, 1.0, 0.0]));
        world.add_for_drawing(MeshData::plane(6.0), matte(0.5), Transform::IDENTITY);
        let camera = Camera::looking_at([0.0, 2.0, 3.0], DVec3::ZERO);
        let empty = settled(studio, &world.scene, &camera);
        let place = Transform::at([0.0, 0.4, 0.0]);
        let lamp =
            world.add_for_drawing(MeshData::cuboid(Vec3::splat(0.8)), glowing(Vec3::X), place);
        let lit = settled(studio, &world.scene, &camera);
        assert!(lit.count(|color| color.x > 0.1 && color.x < 0.5 && color.y < 0.45) > 50);
        world.scene.set_transform(lamp, Transform::at([0.0, -2.0, 0.0])).unwrap();
        let later = after(4, studio, &world.scene, &camera);
        assert_below("trail", 0.01, differences(&later, &empty));
    });
}

#[test]
fn history_survives_a_change_of_size_and_of_exposure() {
    with_effects(DebugView::Bounce, |studio| {
        let world = corner(white_sky(), matte(0.0), glowing(Vec3::X), 1.0);
        let [camera, _] = corner_cameras(1.0);
        for size in [[1, 1], [3, 200], [211, 157]] {
            studio.size = size.into();
            after(12, studio, &world.scene, &camera);
        }
        (studio.size, studio.settings.exposure) = (SIZE.into(), Exposure::Fixed(0.125));
        let picture = studio.draw(&world.scene, &camera);
        let walls = |_, hit: Option<Hit>| 0.125 * f32::from(hit.is_some());
        let errors = errors_on_first(&world, &camera, &picture, walls);
        assert_below("mean error of bounce light", 0.125 * 0.03, mean_size(&errors));
    });
}

#[test]
fn only_the_passes_that_are_asked_for_run() {
    use PassId::{SsaoBlur, SsaoKernel, SsaoPrepass, Ssgi};
    with_effects(DebugView::Occlusion, |studio| {
        let (world, [camera, _]) =
            (corner(white_sky(), matte(0.5), matte(0.5), 1.0), corner_cameras(1.0));
        let unified = settled(studio, &world.scene, &camera);
        studio.settings.unified_gbuffer = false;
        let separate = settled(studio, &world.scene, &camera);
        assert_below("two prepasses", 1e-3, differences(&unified, &separate));
        for (ssao, ssgi) in [(false, false), (true, false), (false, true), (true, true)] {
            (studio.settings.ssao, studio.settings.ssgi) = (ssao, ssgi);
            let passes = studio.submit(&world.scene, &camera).passes;
            let ran = [SsaoPrepass, SsaoKernel, SsaoBlur, Ssgi].map(|it| passes.contains(&it));
            assert_eq!(ran, [ssao || ssgi, ssao, ssao, ssgi]);
        }
    });
}

//! What mirrors and rough surfaces show, by each way of tracing.

use std::f64::consts::PI;

use specula::{
    AlphaMode, Camera, Environment, Light, Material, Mesh, MeshData, PassId, ReflectionMethod,
    Scene, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
    settings::{Reflections, Tracer},
};

use crate::support::*;

pub fn mirror() -> Material {
    Material::metal([1.0; 3], 0.0)
}

/// Runs a test by each tracer that the device has.
pub fn on_each_tracer(studio: &mut Studio, mut test: impl FnMut(&mut Studio)) {
    let mut probe = World::dark();
    probe.add(card(1.0), mirror(), Transform::IDENTITY);
    studio.settings.reflections = Reflections::Auto;
    for (tracer, method) in [
        (Tracer::Query, ReflectionMethod::RayQueries),
        (Tracer::Pipeline, ReflectionMethod::RayPipeline),
    ] {
        studio.settings.tracer = tracer;
        if studio.submit(&probe.scene, &front_view(1.0)).reflections == method {
            println!("{tracer:?}:");
            test(studio);
        } else {
            missing(&format!("the {tracer:?} tracer"));
        }
    }
}

/// Also by the screen, on a device that could not do otherwise.
fn by_each_method(studio: &mut Studio, mut test: impl FnMut(&mut Studio)) {
    on_each_tracer(studio, &mut test);
    println!("screen:");
    studio.route = Route::WebGpu;
    test(studio);
}

fn settled(studio: &mut Studio, scene: &Scene, camera: &Camera, frames: u32) -> Picture {
    studio.renderer().cut();
    (1..frames).for_each(|_| _ = studio.submit(scene, camera));
    studio.draw(scene, camera)
}

/// The share of the pixels on a mirror, object 0, that show what a ray cast on the CPU finds.
fn agreement(world: &World, colors: &[Vec3], picture: &Picture, camera: &Camera) -> f32 {
    let seen =
        world.hits(camera, picture.size).filter(|(_, hit)| hit.object == 0).map(|(pixel, hit)| {
            let ray = Ray { origin: hit.position, direction: (-hit.to_eye).reflect(hit.normal) };
            (world.cast(ray).map_or(Vec3::ZERO, |hit| colors[hit.object - 1]), picture.at(pixel))
        });
    let lit: Vec<_> =
        seen.filter(|(expected, actual)| expected.max(*actual) != Vec3::ZERO).collect();
    assert!(lit.len() > 500, "the mirror shows only {} pixels", lit.len());
    lit.iter().filter(|(expected, actual)| actual.abs_diff_eq(*expected, 0.02)).count() as f32
        / lit.len() as f32
}

#[test]
fn hits_behind_the_camera_equal_a_ray_cast() {
    let (mut world, mut rng) = (World::dark(), fastrand::Rng::with_seed(3));
    world.add(card(8.0), mirror(), Transform::IDENTITY.with_rotation(Quat::from_rotation_y(0.1)));
    let colors: Vec<_> = (0..24).map(|_| random_color(&mut rng)).collect();
    for (index, &color) in colors.iter().enumerate() {
        let place = Transform::at(random_offset(&mut rng) * vec3(4.0, 3.0, 1.5) + Vec3::Z * 6.0)
            .with_rotation(Quat::from_scaled_axis(random_offset(&mut rng) * 3.0))
            .with_scale([if index % 2 == 0 { 1.0 } else { -1.0 }, 0.6, 1.3]);
        let material = Material { emissive: color, ..Material::metal([0.0; 3], 1.0) };
        world.add(
            if index % 3 == 0 {
                MeshData::torus(0.6, 0.2, 12)
            } else {
                MeshData::cuboid(Vec3::ONE)
            },
            material,
            place,
        );
    }
    let camera = Camera::looking_at([0.2, 0.1, 2.5], DVec3::ZERO);
    studio([121, 91], |studio| {
        studio.settings.ray_tracing.bounces = 0;
        on_each_tracer(studio, |studio| {
            let picture = settled(studio, &world.scene, &camera, 1);
            assert_below(
                "share of wrong hits",
                0.003,
                [1.0 - agreement(&world, &colors, &picture, &camera)],
            );
        });
    });
}

#[test]
fn without_ray_tracing_the_screen_gives_what_it_shows() {
    let mut world = World::dark();
    world.add(MeshData::plane(20.0), mirror(), Transform::IDENTITY);
    let colors = [Vec3::X, Vec3::Y, Vec3::Z];
    for (color, x) in colors.into_iter().zip([-1.5, 0.0, 1.5]) {
        world.add(card(1.0), glowing(color), Transform::at([x, 0.5, -0.3 * x]));
    }
    let eye = Camera::looking_at([0.3, 1.2, 4.0], DVec3::ZERO);
    studio([161, 121], |studio| {
        (studio.settings.reflections, studio.route) = (Reflections::Auto, Route::WebGpu);
        for camera in [eye, orthographic(eye, 3.5)] {
            let picture = settled(studio, &world.scene, &camera, 1);
            assert_below(
                "share of wrong hits",
                0.1,
                [1.0 - agreement(&world, &colors, &picture, &camera)],
            );
        }
        let report = studio.submit(&world.scene, &eye);
        assert!(matches!(report.reflections, ReflectionMethod::ScreenSpace(_)));
        assert!(
            report.passes.contains(&PassId::SsrResolve)
                && !report.passes.contains(&PassId::RtReflections)
        );
    });
}

/// The yard has textures, masks, a skin and three kinds of shadowed light, and is all out of view.
#[test]
fn a_mirror_shows_what_a_camera_behind_it_sees() {
    studio([128, 96], |studio| {
        studio.settings.ray_tracing.bounces = 0;
        (studio.settings.shadows.cascade_size, studio.settings.shadows.local_size) = (2048, 1024);
        let mut pictures = Vec::new();
        for placement in [Transform::IDENTITY, Transform::at([1e6, 0.0, -1e6])] {
            let mut yard = Yard::new(placement);
            yard.frame(0);
            let at = |z| placement.translation + DVec3::new(0.0, 1.5, z);
            let glass = yard.scene.add_mesh(Mesh::new(card(2.5)).unwrap());
            let silver = yard.scene.add_material(mirror()).unwrap();
            yard.scene.spawn(glass, silver, Transform::at(at(5.5)).looking_at(at(9.0))).unwrap();
            studio.settings.reflections = Reflections::Off;
            let direct = studio.draw(&yard.scene, &Camera::looking_at(at(6.5), at(0.0))).mirrored();
            on_each_tracer(studio, |studio| {
                let reflected =
                    settled(studio, &yard.scene, &Camera::looking_at(at(4.5), at(9.0)), 1);
                reflected.assert_like(&direct, 0.03, "mirror against camera");
                pictures.push(reflected);
            });
        }
        pictures
            .windows(2)
            .for_each(|pair| pair[0].assert_like(&pair[1], SAME, "one tracer against another"));
    });
}

#[test]
fn traced_light_replaces_the_environments() {
    let mut world = World::under(Environment::uniform([1.0; 3]));
    world.add(MeshData::plane(8.0), Material::metal([1.0; 3], 0.2), Transform::IDENTITY);
    for (x, material) in [
        (-1.1, mirror()),
        (0.0, Material::metal([1.0; 3], 0.7)),
        (1.1, Material::dielectric([1.0; 3], 0.35)),
    ] {
        world.add(MeshData::sphere(0.5, 32), material, Transform::at([x, 0.5, 0.0]));
    }
    let camera = Camera::looking_at([0.0, 1.5, 3.0], [0.0, 0.3, 0.0]);
    studio([96, 64], |studio| {
        by_each_method(studio, |studio| {
            let picture = settled(studio, &world.scene, &camera, 3);
            assert_below("white furnace", 0.02, picture.pixels().map(|(_, color)| color.y - 1.0));
        });
    });
}

#[test]
fn a_rough_reflection_converges_to_the_integral_of_its_lobe() {
    let material = Material::metal([1.0; 3], 0.35);
    let mut world = World::dark();
    world.add(MeshData::plane(20.0), material.clone(), Transform::IDENTITY);
    world.add(card(2.0), glowing(Vec3::ONE), Transform::at([0.0, 1.0, 0.0]));
    let (camera, brdf) =
        (Camera::looking_at([0.5, 2.0, 6.0], [0.0, 0.2, 0.0]), Brdf::of(&material));
    let expected = |hit: &Hit| {
        const STEPS: u32 = 120;
        let light = pixels_of([STEPS, 2 * STEPS].into()).map(|step| {
            let place = (step.as_dvec2() + 0.5) / f64::from(STEPS);
            let (tilt, turn) = (place.x * PI / 2.0, place.y * PI);
            let direction =
                DVec3::new(tilt.sin() * turn.cos(), tilt.cos(), -tilt.sin() * turn.sin());
            let lit = world.cast(Ray { origin: hit.position, direction }).is_some();
            f64::from(lit) * brdf.reflect(hit.normal, hit.to_eye, direction).y * tilt.sin()
        });
        (light.sum::<f64>() * PI * PI / f64::from(2 * STEPS * STEPS)) as f32
    };
    studio([96, 72], |studio| {
        let floor = world
            .hits(&camera, studio.size)
            .filter(|(_, hit)| hit.object == 0 && hit.position.z > 0.3);
        let probes: Vec<_> =
            floor.step_by(37).map(|(pixel, hit)| (pixel, expected(&hit))).collect();
        assert!(probes.iter().any(|&(_, light)| light > 0.5));
        by_each_method(studio, |studio| {
            let picture = settled(studio, &world.scene, &camera, 48);
            let errors = probes.iter().map(|&(pixel, light)| (picture.at(pixel).y - light).abs());
            assert_below("mean error", 0.02, [errors.sum::<f32>() / probes.len() as f32]);
        });
    });
}

#[test]
fn a_light_out_of_view_casts_shadows_through_holes() {
    let mut world = World::dark();
    world.add(card(2.0), mirror(), Transform::IDENTITY);
    world.add(card(4.0), matte(1.0), Transform::at([0.0, 0.0, 30.0]).looking_at([0.0, 0.0, 40.0]));
    let blind =
        world.add_for_drawing(card(1.0), Material::default(), Transform::at([0.0, 0.0, 29.0]));
    world.light(Light { range: Some(4.0), ..Light::point(10.0) }, [0.0, 0.0, 28.0]);
    let blind = world.scene.node_objects(blind).unwrap().next().unwrap();
    let blind = world.scene.object(blind).unwrap().material;
    let camera = Camera {
        projection: specula::Projection::perspective(0.05),
        ..Camera::looking_at([0.0, 0.0, 1.0], DVec3::ZERO)
    };
    studio([9, 9], |studio| {
        studio.settings.ray_tracing.bounces = 0;
        on_each_tracer(studio, |studio| {
            // The blind faces away from the mirror, which sees through it, but the light does not.
            let [solid, hole] = [1.0, 0.0].map(|alpha| {
                let masked = Material {
                    base_color: Vec3::ONE.extend(alpha),
                    alpha_mode: AlphaMode::Mask { cutoff: 0.5 },
                    ..matte(1.0)
                };
                world.scene.set_material(blind, masked).unwrap();
                assert_eq!(studio.submit(&world.scene, &camera).shadow_maps_drawn, 0);
                settled(studio, &world.scene, &camera, 1).center().y
            });
            let formula = 10.0 / 4.0 * (1.0 - 0.5f32.powi(4)) / std::f32::consts::PI;
            assert_eq!(solid, 0.0);
            assert_below("lit through the hole", 0.04, [hole / formula - 1.0]);
        });
    });
}

#[test]
fn separate_prepasses_give_the_same_picture() {
    let mut yard = Yard::new(Transform::IDENTITY);
    studio([96, 64], |studio| {
        (studio.settings.reflections, studio.settings.ssao, studio.settings.taa) =
            (Reflections::Ssr, true, true);
        let [(unified, one), (separate, three)] = [true, false].map(|unified| {
            studio.settings.unified_gbuffer = unified;
            studio.renderer().cut();
            let camera = yard.frame(0);
            let passes = studio.submit(&yard.scene, &camera).passes;
            yard.frame(1);
            (
                studio.draw(&yard.scene, &Camera { position: camera.position + 0.05, ..camera }),
                passes,
            )
        });
        separate.assert_like(&unified, 0.002, "separate against unified");
        let parts = [PassId::SsrPrepass, PassId::SsaoPrepass, PassId::Velocity];
        assert!(parts.iter().all(|pass| three.contains(pass) && !one.contains(pass)));
        assert!(one.contains(&PassId::GBufferPrepass) && !three.contains(&PassId::GBufferPrepass));
    });
}

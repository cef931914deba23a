//! The acceleration structures follow the scene at once, and build no more than they must.

use specula::{
    Camera, Material, Mesh, MeshData, Scene, Transform,
    glam::{DVec3, Vec3},
    settings::RtDynamicMode,
};

use crate::{
    reflections::{mirror, on_each_tracer},
    support::*,
};

/// A mirror, in whose middle the camera sees `BEHIND`.
fn dressing_room() -> (World, Camera) {
    let mut world = World::dark();
    world.add(card(4.0), mirror(), Transform::IDENTITY);
    (world, Camera::looking_at([0.0, 0.0, 2.0], DVec3::ZERO))
}

const BEHIND: DVec3 = DVec3::new(0.0, 0.0, 4.0);
const ASIDE: DVec3 = DVec3::new(3.0, 0.0, 4.0);

fn cube(offset: Vec3) -> MeshData {
    let mut cube = MeshData::cuboid(Vec3::splat(2.0));
    cube.positions.iter_mut().for_each(|position| *position += offset);
    cube
}

/// What the very next frame shows, and its BLAS builds, refits and TLAS builds.
fn next_frame(studio: &mut Studio, scene: &Scene, camera: &Camera) -> (Vec3, [u64; 3]) {
    let before = studio.renderer().structure_stats().unwrap();
    let color = studio.draw(scene, camera).center().round();
    let after = studio.renderer().structure_stats().unwrap();
    finish_compacting(studio, scene, camera);
    let builds = [
        after.blas_builds - before.blas_builds,
        after.blas_refits - before.blas_refits,
        after.tlas_builds - before.tlas_builds,
    ];
    (color, builds)
}

fn finish_compacting(studio: &mut Studio, scene: &Scene, camera: &Camera) {
    let done = (0..20).any(|_| {
        studio.draw(scene, camera);
        studio.renderer().structure_stats().unwrap().pending_compactions == 0
    });
    assert!(done);
}

#[test]
fn a_mirror_shows_each_change_in_the_next_frame() {
    studio([33, 33], |studio| {
        on_each_tracer(studio, |studio| {
            let (World { mut scene, .. }, mut camera) = dressing_room();
            let scene = &mut scene;
            finish_compacting(studio, scene, &camera);
            camera.position.z += 0.1;
            let mut check = |what: &str, scene: &Scene, color, builds| {
                assert_eq!(next_frame(studio, scene, &camera), (color, builds), "{what}");
            };
            check("still", scene, Vec3::ZERO, [0, 0, 0]);

            let mesh = scene.add_mesh(Mesh::new(cube(Vec3::ZERO)).unwrap());
            let red = scene.add_material(glowing(Vec3::X)).unwrap();
            let node = scene.spawn(mesh, red, Transform::at(BEHIND)).unwrap();
            check("added", scene, Vec3::X, [1, 0, 1]);
            scene.set_transform(node, Transform::at(ASIDE)).unwrap();
            check("moved", scene, Vec3::ZERO, [0, 0, 1]);
            scene.set_mesh(mesh, Mesh::new(cube(Vec3::X * -3.0)).unwrap()).unwrap();
            check("rewritten", scene, Vec3::X, [1, 0, 1]);
            scene.set_material(red, glowing(Vec3::Z)).unwrap();
            check("repainted", scene, Vec3::Z, [0, 0, 0]);
            scene.remove_node(node).unwrap();
            check("removed", scene, Vec3::ZERO, [0, 0, 1]);

            let one_sided = Material { double_sided: false, ..glowing(Vec3::Y) };
            let [root, tip] = add_skinned(
                scene,
                None,
                baked(limb(), specula::glam::Mat3::IDENTITY * 2.0),
                one_sided,
            );
            scene.set_transform(root, Transform::at(BEHIND - DVec3::Y)).unwrap();
            // One for the mesh at rest, and one for its pose.
            check("skinned", scene, Vec3::Y, [2, 0, 1]);
            scene.set_transform(tip, Transform::at(DVec3::X * 5.0)).unwrap();
            check("posed", scene, Vec3::ZERO, [0, 1, 1]);
        });
    });
}

#[test]
fn settings_freeze_the_structure_rebuild_it_or_leave_poses_out() {
    studio([33, 33], |studio| {
        on_each_tracer(studio, |studio| {
            let (mut world, camera) = dressing_room();
            let [root, _] = add_skinned(&mut world.scene, None, limb(), glowing(Vec3::Y));
            world.scene.set_transform(root, Transform::at(ASIDE)).unwrap();
            studio.settings.ray_tracing = Default::default();
            finish_compacting(studio, &world.scene, &camera);
            world.scene.set_transform(root, Transform::at(BEHIND)).unwrap();
            let modes = [
                (RtDynamicMode::Off, Vec3::ZERO, [0, 0, 0]),
                (RtDynamicMode::Auto, Vec3::Y, [0, 1, 1]),
                (RtDynamicMode::Always, Vec3::Y, [0, 0, 1]),
            ];
            for (mode, color, builds) in modes {
                studio.settings.ray_tracing.update = mode;
                assert_eq!(next_frame(studio, &world.scene, &camera), (color, builds), "{mode:?}");
            }
            studio.settings.ray_tracing.posed_meshes = false;
            assert_eq!(studio.draw(&world.scene, &camera).center(), Vec3::ZERO);
        });
    });
}

#[test]
fn five_thousand_frames_of_churn_leave_memory_flat() {
    studio([5, 5], |studio| {
        (studio.settings.reflections, studio.settings.occlusion) =
            (specula::settings::Reflections::Auto, false);
        let (World { mut scene, .. }, camera) = dressing_room();
        studio.submit(&scene, &camera);
        if studio.renderer().structure_stats().is_none() {
            return missing("ray tracing");
        }
        let mut rng = fastrand::Rng::with_seed(5);
        let shapes: Vec<_> =
            (4..12).map(|segments| Mesh::new(MeshData::sphere(0.5, segments)).unwrap()).collect();
        let red = scene.add_material(glowing(Vec3::X)).unwrap();
        let [_, tip] = add_skinned(&mut scene, None, limb(), glowing(Vec3::Y));
        let (mut objects, mut peaks) = (Vec::new(), [0; 5]);
        for frame in 0..5000 {
            let place = Transform::at(ASIDE + random_offset(&mut rng).as_dvec3());
            let shape = shapes[rng.usize(..shapes.len())].clone();
            let chosen = rng.usize(..objects.len().max(1));
            match rng.u32(..4) {
                _ if objects.len() < 8 => {
                    let mesh = scene.add_mesh(shape);
                    objects.push((mesh, scene.spawn(mesh, red, place).unwrap()));
                }
                0 => scene.set_transform(objects[chosen].1, place).unwrap(),
                1 => scene.set_mesh(objects[chosen].0, shape).unwrap(),
                2 => scene.set_transform(tip, place).unwrap(),
                _ => {
                    let (mesh, node) = objects.swap_remove(chosen);
                    scene.remove_node(node).and_then(|()| scene.remove_mesh(mesh)).unwrap();
                }
            }
            let report = studio.submit(&scene, &camera);
            if frame % 3 == 0 {
                studio.gpu().wait(report.submission).unwrap();
            }
            peaks[frame / 1000] = studio.renderer().gpu_memory_bytes().max(peaks[frame / 1000]);
        }
        println!("  peak bytes in each thousand frames: {peaks:?}");
        assert!(peaks[4] < peaks[1] + (64 << 10));
    });
}

#[test]
fn an_object_that_its_parent_flattens_still_shows() {
    let (mut world, camera) = dressing_room();
    let turned =
        Transform::IDENTITY.with_rotation(specula::glam::Quat::from_scaled_axis(Vec3::ONE));
    let node = world.add(cube(Vec3::ZERO), glowing(Vec3::X), turned);
    let press =
        world.scene.add_node(None, Transform::at(BEHIND).with_scale([1.0, 1.0, 0.0])).unwrap();
    world.scene.set_parent(node, Some(press)).unwrap();
    studio([33, 33], |studio| {
        on_each_tracer(studio, |studio| {
            assert_eq!(studio.draw(&world.scene, &camera).center().round(), Vec3::X);
        });
    });
}

//! Mirroring, missing normals, skinning, morphing and precision.

use std::f32::consts::FRAC_PI_4;

use specula::{
    Camera, Environment, Light, Material, Mesh, MeshData, MorphTarget, Object, Transform,
    glam::{DVec3, Mat3, Quat, Vec3, vec3},
    settings::Reflections,
};

use crate::support::*;

/// Lit from the front and above, alike on the left and the right.
fn lit_world() -> World {
    let mut world = World::under(Environment::uniform([0.1; 3]));
    world.light(Light { casts_shadows: false, ..Light::directional(2.5) }, [0.0, 1.0, 1.5]);
    world
}

/// Like the answer to within rounding, which is far closer than [`SAME`] asks.
const CLOSE: f32 = 0.002;

#[test]
fn a_mirrored_mesh_is_a_mirror_image_lit_alike() {
    let turn = Mat3::from_quat(Quat::from_axis_angle(vec3(0.8, 0.0, 0.6), 1.0));
    // Some of its triangles are gone, so that its inside shows.
    let mut ring = baked(MeshData::torus(0.6, 0.3, 32), turn);
    ring.indices.truncate(ring.indices.len() / 12 * 9);
    let copies = |x: f32| {
        [
            Transform::at([f64::from(x), 0.0, 0.0]).with_scale([x, 1.0, 1.0]),
            Transform::at([-f64::from(x), 0.0, 0.0]).with_scale([-0.6 * x, 0.6, 0.6]),
        ]
    };
    studio([97, 49], |studio| {
        for (double_sided, tangents) in [(false, true), (true, true), (true, false)] {
            let mut world = lit_world();
            let material = Material { double_sided, ..wavy(&mut world.scene) };
            let mesh = MeshData {
                tangents: if tangents { ring.tangents.clone() } else { Vec::new() },
                ..ring.clone()
            };
            let node = world.add_for_drawing(mesh, material, Transform::IDENTITY);
            let batch = world.scene.node_objects(node).unwrap().next().unwrap();
            studio.on_each_route(|studio| {
                let mut draw = |copies: &[Transform], scale: f32| {
                    world.scene.set_instances(batch, copies).unwrap();
                    world
                        .scene
                        .set_transform(node, Transform::IDENTITY.with_scale([scale, 1.0, 1.0]))
                        .unwrap();
                    studio.draw(&world.scene, &front_view(2.0))
                };
                let expected = draw(&copies(1.0), 1.0).mirrored();
                draw(&copies(1.0), -1.0).assert_like(&expected, CLOSE, "by its node");
                draw(&copies(-1.0), 1.0).assert_like(&expected, CLOSE, "by its instances");
            });
        }
    });
}

#[test]
fn a_cube_of_positions_only_has_flat_faces() {
    let cube = MeshData::cuboid(Vec3::ONE);
    let bare = MeshData {
        positions: cube.positions.clone(),
        indices: cube.indices.clone(),
        ..MeshData::default()
    };
    assert_eq!(Mesh::new(bare.clone()).unwrap().vertex_count(), 8);
    studio([49, 49], |studio| {
        for eye in [DVec3::new(1.5, 1.2, 1.8), DVec3::new(-1.5, -1.2, -1.8)] {
            let [actual, expected] = [&bare, &cube].map(|mesh| {
                let mut world = World::under(panorama(|direction| direction * 0.5 + 0.5));
                world.add_for_drawing(mesh.clone(), matte(0.9), Transform::IDENTITY);
                studio.draw(&world.scene, &Camera::looking_at(eye, DVec3::ZERO))
            });
            actual.assert_like(&expected, CLOSE, "a cube");
        }
    });
}

#[test]
fn a_normal_mapped_ball_stretched_by_its_node_looks_as_if_modelled_so() {
    let (ball, stretch) = (MeshData::sphere(0.5, 48), vec3(1.0, 4.0, 1.0));
    studio([65, 193], |studio| {
        for ball in [MeshData { tangents: Vec::new(), ..ball.clone() }, ball] {
            let variants =
                [(ball.clone(), stretch), (baked(ball, Mat3::from_diagonal(stretch)), Vec3::ONE)];
            let [actual, expected] = variants.map(|(mesh, scale)| {
                let mut world = lit_world();
                let material = wavy(&mut world.scene);
                world.add_for_drawing(mesh, material, Transform::IDENTITY.with_scale(scale));
                studio.draw(&world.scene, &front_view(4.0))
            });
            actual.assert_like(&expected, CLOSE, "a stretched ball");
        }
    });
}

#[test]
fn skinning_under_a_stretched_parent_matches_full_matrices() {
    let parent = Transform::at([0.2, 0.0, 0.0]).with_scale([1.0, 3.0, 1.0]);
    let child = Transform::at([0.0, 0.1, 0.0]).with_rotation(Quat::from_rotation_z(FRAC_PI_4));
    let [lower, upper] =
        [parent.to_affine(), parent.to_affine() * child.to_affine()].map(|it| it.as_affine3());
    let mut posed = limb();
    for (vertex, weights) in posed.influences.remove(0).weights.into_iter().enumerate() {
        let matrix = lower.matrix3 * weights.x + upper.matrix3 * weights.y;
        let shift = lower.translation * weights.x + upper.translation * weights.y;
        posed.positions[vertex] = matrix * posed.positions[vertex] + shift;
        posed.normals[vertex] = matrix.inverse().transpose() * posed.normals[vertex];
        posed.tangents[vertex] = (matrix * posed.tangents[vertex].truncate()).extend(1.0);
    }
    let (mut on_gpu, mut on_cpu) = (lit_world(), lit_world());
    let material = wavy(&mut on_gpu.scene);
    let joints = add_skinned(&mut on_gpu.scene, None, limb(), material);
    on_gpu.scene.set_transforms(&[(joints[0], parent), (joints[1], child)]).unwrap();
    let material = wavy(&mut on_cpu.scene);
    on_cpu.add_for_drawing(posed, material, Transform::IDENTITY);
    studio([65, 161], |studio| {
        studio.on_each_route(|studio| {
            let [actual, expected] =
                [&on_gpu, &on_cpu].map(|it| studio.draw(&it.scene, &front_view(5.0)));
            actual.assert_like(&expected, CLOSE, "a limb");
        });
    });
}

#[test]
fn a_mesh_posed_far_from_its_rest_is_still_drawn() {
    let away = Transform::at([10.0, 0.0, 0.0]);
    let camera = Camera::looking_at([10.0, 0.0, 3.0], away.translation);
    let rigid = MeshData { influences: Vec::new(), ..limb() };
    let [mut moved, mut skinned, mut morphed] = [(); 3].map(|()| lit_world());
    moved.add_for_drawing(rigid.clone(), matte(0.8), away);
    let [root, _] = add_skinned(&mut skinned.scene, None, limb(), matte(0.8));
    let target = MorphTarget {
        positions: vec![Vec3::X * 20.0; rigid.positions.len()],
        ..MorphTarget::default()
    };
    let node = morphed.add_for_drawing(
        MeshData { morph_targets: vec![target], ..rigid },
        matte(0.8),
        Transform::IDENTITY,
    );
    let object = morphed.scene.node_objects(node).unwrap().next().unwrap();
    studio([49, 49], |studio| {
        let expected = studio.draw(&moved.scene, &camera);
        studio.on_each_route(|studio| {
            let [_, actual] = [Transform::IDENTITY, away].map(|pose| {
                skinned.scene.set_transform(root, pose).unwrap();
                studio.draw(&skinned.scene, &camera)
            });
            actual.assert_like(&expected, CLOSE, "by a joint");
            let [_, actual] = [0.0, 0.5].map(|weight| {
                morphed.scene.set_morph_weights(object, &[weight]).unwrap();
                studio.draw(&morphed.scene, &camera)
            });
            actual.assert_like(&expected, CLOSE, "by a morph target");
        });
    });
}

#[test]
fn distance_from_the_origin_scale_and_strays_change_nothing() {
    let mut with_stray = Yard::new(Transform::IDENTITY);
    let scene = &mut with_stray.scene;
    let (mesh, material) =
        (Mesh::new(MeshData::cuboid(Vec3::ONE)).unwrap(), scene.add_material(matte(0.5)).unwrap());
    let (mesh, node) =
        (scene.add_mesh(mesh), scene.add_node(None, Transform::at([2e7, 0.0, 0.0])).unwrap());
    scene.add_object(Object::new(node, mesh, material)).unwrap();
    let mut variants = [
        ("1,000 km away", Yard::new(Transform::at([1e6, -1e6, 1e6]))),
        ("scaled by 1e-4", Yard::new(Transform::IDENTITY.with_scale([1e-4; 3]))),
        ("with a stray", with_stray),
    ];
    let mut home = Yard::new(Transform::IDENTITY);
    studio([129, 73], |studio| {
        studio.settings.shadows.cascade_size = 1024;
        let mut compare = |studio: &mut Studio, frames: u32| {
            let mut draw = |yard: &mut Yard| {
                let camera = yard.frame(1);
                studio.renderer().cut();
                (1..frames).for_each(|_| _ = studio.submit(&yard.scene, &camera));
                studio.draw(&yard.scene, &camera)
            };
            let expected = draw(&mut home);
            for (what, yard) in &mut variants {
                draw(yard).assert_like(&expected, SAME, what);
            }
        };
        studio.on_each_route(|studio| compare(studio, 1));
        let settings = &mut studio.settings;
        (settings.ssao, settings.ssgi, settings.taa) = (true, true, true);
        settings.reflections = Reflections::Auto;
        compare(studio, 8);
    });
}

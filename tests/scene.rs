//! The scene's bookkeeping, against answers worked out from scratch.

use specula::{
    glam::{Affine3A, DMat4, DVec3, Quat, Vec3, Vec4, dvec3, vec3},
    *,
};

fn scene_with_cube() -> (Scene, MeshId, MaterialId) {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Mesh::new(MeshData::cuboid(Vec3::splat(2.0))).unwrap());
    let material = scene.add_material(Material::default()).unwrap();
    (scene, mesh, material)
}

fn assert_bounds(scene: &Scene, min: [f64; 3], max: [f64; 3]) {
    let bounds = scene.bounds();
    let near = |found: DVec3, expected: [f64; 3]| found.abs_diff_eq(expected.into(), 1e-4);
    assert!(near(bounds.min, min) && near(bounds.max, max), "{bounds:?}");
}

fn random_transform(rng: &mut fastrand::Rng) -> Transform {
    let [at, turn, scale] = [(); 3].map(|()| vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0);
    let rotation = Quat::from_scaled_axis(turn * 3.0) * (0.5 + rng.f32());
    Transform { translation: at.as_dvec3(), rotation, scale: scale * 0.3 + scale.signum() }
}

/// What the test knows of a node.
#[derive(Clone, Copy)]
struct Twin {
    id: NodeId,
    parent: Option<NodeId>,
    transform: Transform,
    visible: bool,
}

fn lineage(twins: &[Twin], id: NodeId) -> Vec<Twin> {
    let find = |id| twins.iter().find(|twin| twin.id == id).copied();
    std::iter::successors(find(id), |twin| find(twin.parent?)).collect()
}

#[test]
fn random_edits_leave_the_tree_as_if_computed_afresh() {
    let (mut scene, mesh, material) = scene_with_cube();
    let (mut rng, mut twins) = (fastrand::Rng::with_seed(1), Vec::<Twin>::new());
    for _ in 0..600 {
        let other = rng.choice(&twins).map(|twin| twin.id).filter(|_| rng.u8(..8) > 0);
        let index = rng.usize(..twins.len().max(1));
        match if twins.is_empty() { 0 } else { rng.u8(..12) } {
            0..4 => {
                let transform = random_transform(&mut rng);
                let id = scene.add_node(other, transform).unwrap();
                scene.add_object(Object::new(id, mesh, material)).unwrap();
                twins.push(Twin { id, parent: other, transform, visible: true });
            }
            4..7 => {
                let moves = [(); 6].map(|()| {
                    let twin = rng.choice(&mut twins).unwrap();
                    twin.transform = random_transform(&mut rng);
                    (twin.id, twin.transform)
                });
                scene.set_transforms(&moves).unwrap();
            }
            7..9 => {
                let id = twins[index].id;
                let cycle =
                    other.is_some_and(|new| lineage(&twins, new).iter().any(|t| t.id == id));
                assert_eq!(scene.set_parent(id, other).is_err(), cycle);
                twins[index].parent = if cycle { twins[index].parent } else { other };
            }
            9..11 => {
                twins[index].visible = rng.u8(..4) > 0;
                scene.set_visible(twins[index].id, twins[index].visible).unwrap();
            }
            _ => {
                let (id, before) = (twins[index].id, twins.clone());
                scene.remove_node(id).unwrap();
                twins.retain(|twin| lineage(&before, twin.id).iter().all(|t| t.id != id));
                assert_eq!(scene.node(id), Err(Error::StaleHandle("node")));
            }
        }
        let mut corners = Vec::new();
        for twin in &twins {
            let chain = lineage(&twins, twin.id);
            let local = |Twin { transform: t, .. }: &Twin| {
                DMat4::from_translation(t.translation)
                    * DMat4::from_quat(t.rotation.as_dquat().normalize())
                    * DMat4::from_scale(t.scale.as_dvec3())
            };
            let world: DMat4 = chain.iter().rev().map(local).product();
            assert!(DMat4::from(scene.world_transform(twin.id).unwrap()).abs_diff_eq(world, 1e-9));
            if chain.iter().all(|twin| twin.visible) {
                let corner =
                    |bits: i32| DVec3::from([1, 2, 4].map(|bit| f64::from((bits & bit).min(1))));
                corners.extend((0..8).map(|bits| world.transform_point3(corner(bits) * 2.0 - 1.0)));
            }
        }
        let statistics = scene.statistics();
        assert_eq!([statistics.nodes, statistics.objects, statistics.instances], [twins.len(); 3]);
        match corners.into_iter().collect::<Bounds>() {
            Bounds::EMPTY => assert!(scene.bounds().is_empty()),
            bounds => assert_bounds(&scene, bounds.min.into(), bounds.max.into()),
        }
    }
}

#[test]
fn a_refused_move_changes_nothing() {
    let (mut scene, mesh, material) = scene_with_cube();
    let [first, second] =
        [(); 2].map(|()| scene.spawn(mesh, material, Transform::IDENTITY).unwrap());
    let foreign = Scene::new().add_node(None, Transform::IDENTITY).unwrap();
    let good = (first, Transform::at(DVec3::X));
    for bad in [(second, Transform::at(DVec3::NAN)), (foreign, Transform::IDENTITY)] {
        assert!(scene.set_transforms(&[good, bad]).is_err());
        assert_eq!(scene.node(first).unwrap().transform, Transform::IDENTITY);
        assert_bounds(&scene, [-1.0; 3], [1.0; 3]);
    }
}

#[test]
fn shared_things_stay_until_their_last_user_goes() {
    let (mut scene, mesh, plain) = scene_with_cube();
    let texture =
        scene.add_texture(Texture::from_rgba8(1, 1, ColorSpace::Srgb, vec![0; 4]).unwrap());
    let textured = Material { emissive_texture: Some(texture.into()), ..Material::default() };
    let textured = scene.add_material(textured).unwrap();
    let node = scene.spawn(mesh, textured, Transform::IDENTITY).unwrap();
    let light = scene.add_light(node, Light::point(1.0)).unwrap();
    assert_eq!(scene.remove_mesh(mesh), Err(Error::InUse("mesh")));
    assert_eq!(scene.remove_material(textured), Err(Error::InUse("material")));
    assert_eq!(scene.remove_texture(texture), Err(Error::InUse("texture")));

    let object = scene.node_objects(node).unwrap().next().unwrap();
    scene.set_object(object, Object::new(node, mesh, plain)).unwrap();
    scene.remove_material(textured).unwrap();
    scene.remove_texture(texture).unwrap();
    assert_eq!(scene.remove_material(plain), Err(Error::InUse("material")));
    scene.remove_node(node).unwrap();
    assert_eq!(scene.light(light), Err(Error::StaleHandle("light")));
    scene.remove_material(plain).unwrap();
    scene.remove_mesh(mesh).unwrap();
}

#[test]
fn a_batch_follows_its_node_and_its_mesh() {
    let (mut scene, mesh, material) = scene_with_cube();
    let node = scene.add_node(None, Transform::IDENTITY).unwrap();
    let batch = scene.add_object(Object::new(node, mesh, material)).unwrap();
    let copies = [0.0, 10.0, 20.0].map(|x| Transform::at([x, 0.0, 0.0]));
    scene.set_instances(batch, &copies).unwrap();
    assert_eq!(scene.statistics().triangles, 36);
    scene.set_transform(node, Transform::at(DVec3::Y).with_scale(Vec3::splat(2.0))).unwrap();
    assert_bounds(&scene, [-2.0, -1.0, -2.0], [42.0, 3.0, 2.0]);
    scene.set_instance(batch, 2, Transform::at([0.0, 0.0, 5.0])).unwrap();
    assert_bounds(&scene, [-2.0, -1.0, -2.0], [22.0, 3.0, 12.0]);
    assert!(scene.set_instance(batch, 3, Transform::IDENTITY).is_err());
    scene.set_instances(batch, &copies[1..2]).unwrap();
    scene.set_mesh(mesh, Mesh::new(MeshData::plane(1.0)).unwrap()).unwrap();
    assert_bounds(&scene, [19.0, 1.0, -1.0], [21.0, 1.0, 1.0]);
    scene.set_instances(batch, &[]).unwrap();
    assert!(scene.bounds().is_empty());
}

#[test]
fn bounds_follow_joints_and_morphs_far_from_the_origin() {
    let (mut scene, rigid, material) = scene_with_cube();
    let mut data = MeshData::cuboid(Vec3::splat(2.0));
    let joints = data.positions.iter().map(|p| [u16::from(p.y > 0.0), 0, 0, 0]).collect();
    data.influences.push(Influences { joints, weights: vec![Vec4::X; 24] });
    data.morph_targets.push(MorphTarget { positions: vec![Vec3::Z; 24], ..MorphTarget::default() });
    let mesh = scene.add_mesh(Mesh::new(data).unwrap());
    let hip = scene.add_node(None, Transform::at([1e6, 0.0, 0.0])).unwrap();
    let head = scene.add_node(Some(hip), Transform::at(DVec3::Y)).unwrap();
    let joints = vec![(hip, Affine3A::IDENTITY), (head, Affine3A::from_translation(Vec3::NEG_Y))];
    let short = Some(scene.add_skin(Skin { joints: joints[..1].to_vec() }).unwrap());
    let skin = Some(scene.add_skin(Skin { joints }).unwrap());
    let node = scene.add_node(None, Transform::at([0.0, 500.0, 0.0])).unwrap();
    assert!(scene.add_object(Object { skin: short, ..Object::new(node, mesh, material) }).is_err());
    assert!(scene.add_object(Object { skin, ..Object::new(node, rigid, material) }).is_err());

    let object = scene.add_object(Object { skin, ..Object::new(node, mesh, material) }).unwrap();
    scene.set_transform(head, Transform::at(dvec3(0.0, 11.0, 0.0))).unwrap();
    scene.set_morph_weights(object, &[-10.0]).unwrap();
    assert_bounds(&scene, [1e6 - 1.0, -1.0, -11.0], [1e6 + 1.0, 11.0, -9.0]);

    assert_eq!(scene.remove_node(hip), Err(Error::InUse("node")));
    scene.set_parent(node, Some(head)).unwrap();
    scene.remove_node(hip).unwrap();
    assert_eq!((scene.statistics().skins, scene.statistics().nodes), (0, 0));
}

#[test]
fn bad_fog_decals_and_lines_are_refused() {
    use specula::{Decal, Fog, FogShape, FogVolume, Lines, Medium};
    let mut scene = Scene::new();
    let node = scene.add_node(None, Transform::IDENTITY).unwrap();
    let decal = Decal::new(scene.add_material(Material::default()).unwrap());
    let needle = Medium { anisotropy: 1.0, ..Medium::new(1.0) };
    let results = [
        scene.set_fog(Fog::uniform(f32::NAN)),
        scene.set_fog(Fog::layer(1.0, 0.0)),
        scene.set_fog(Fog { medium: needle, ..Fog::uniform(1.0) }),
        scene.add_fog_volume(node, FogVolume::new(FogShape::Box, -1.0)).map(drop),
        scene.add_decal(node, Decal { color: 2.0, ..decal }).map(drop),
        scene.add_decal(node, Decal { fade_angles: [1.0, 0.5], ..decal }).map(drop),
        scene.add_lines(node, Lines::axes(f32::INFINITY)).map(drop),
        scene.add_lines(node, Lines { width: 0.0, ..Lines::axes(1.0) }).map(drop),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::Invalid { .. })), "{result:?}");
    }
    scene.add_decal(node, decal).unwrap();
    scene.remove_node(node).unwrap();
    scene.remove_material(decal.material).unwrap();
}

#[test]
fn moving_thousands_at_once_equals_moving_one_at_a_time() {
    let mut rng = fastrand::Rng::with_seed(2);
    // One large family, many small ones, and some nodes named twice.
    let parents: Vec<_> = (0..4000usize)
        .map(|index| [None, Some(0), index.checked_sub(1)][rng.usize(..3)].filter(|_| index > 0))
        .collect();
    for repeats in [0, 50] {
        let order = (0..parents.len()).chain(1..=repeats);
        let moves: Vec<_> = order.map(|index| (index, random_transform(&mut rng))).collect();
        let [at_once, in_turn] = [moves.len(), 1].map(|batch| {
            let ((mut scene, mesh, material), mut nodes) = (scene_with_cube(), Vec::new());
            for parent in &parents {
                let node = scene.add_node(parent.map(|it| nodes[it]), Transform::IDENTITY).unwrap();
                scene.add_object(Object::new(node, mesh, material)).unwrap();
                nodes.push(node);
            }
            let moves: Vec<_> = moves.iter().map(|&(index, to)| (nodes[index], to)).collect();
            moves.chunks(batch).for_each(|batch| scene.set_transforms(batch).unwrap());
            let worlds: Vec<_> =
                nodes.iter().map(|&it| scene.world_transform(it).unwrap()).collect();
            (worlds, scene.bounds())
        });
        assert!(at_once == in_turn);
    }
}

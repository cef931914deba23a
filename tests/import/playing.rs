//! The player, copies of a model, animation pointers, variants and scenes.

use serde_json::json;
use specula::{
    glam::{Quat, Vec2, Vec3, Vec4},
    import::{Loader, ModelInstance},
    *,
};

use crate::fixture::*;

/// "translation" moves along X at a metre a second, for 4 seconds. "rotation" holds 2 radians.
fn walker() -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"][0]["translation"] = json!([-10, 0, 0]);
    gltf.animate("translation", "LINEAR", &[0., 4.], &[0., 0., 0., 4., 0., 0.]);
    gltf.animate("rotation", "STEP", &[0.], &Quat::from_rotation_y(2.0).to_array());
    gltf
}

#[track_caller]
fn assert_pose(scene: &Scene, instance: &ModelInstance, x: f64, angle: f32) {
    let pose = scene.node(instance.node("it").unwrap()).unwrap().transform;
    let turned = pose.rotation.abs_diff_eq(Quat::from_rotation_y(angle), 1e-5);
    assert!((pose.translation.x - x).abs() < 1e-5 && turned, "{pose:?}");
}

fn material<'a>(scene: &'a Scene, instance: &ModelInstance) -> &'a Material {
    scene.material(objects(scene, instance)[0].material).unwrap()
}

#[test]
fn a_player_loops_seeks_reverses_and_ends() {
    let (mut scene, instance) = walker().show();
    let mut player = instance.player();
    assert!(
        player.play("jump").unwrap_err().to_string().contains(r#"["translation", "rotation"]"#)
    );
    player.play("translation").unwrap();
    player.seek(3.0).unwrap();
    let steps =
        [(true, 1., 0., 3.), (true, 1., 2.5, 1.5), (true, -2., 1., 3.5), (false, 1., 9., 4.)];
    for (looping, speed, seconds, x) in steps {
        (player.looping, player.speed) = (looping, speed);
        player.advance(&mut scene, seconds).unwrap();
        assert_pose(&scene, &instance, x, 0.0);
        assert_eq!((player.time(), player.is_finished()), (x as f32, !looping));
    }
    assert!(player.seek(f32::NAN).is_err() && player.advance(&mut scene, -1.0).is_err());
}

#[test]
fn a_fade_blends_with_the_rest_pose_and_can_be_interrupted() {
    let (mut scene, instance) = walker().show();
    let mut player = instance.player();
    player.play("translation").unwrap();
    player.advance(&mut scene, 1.0).unwrap();
    player.cross_fade("rotation", 2.0).unwrap();
    (0..2).for_each(|_| player.advance(&mut scene, 0.25).unwrap());
    assert_pose(&scene, &instance, 0.75 * 1.5 + 0.25 * -10.0, 0.5);
    player.stop(1.0).unwrap();
    player.advance(&mut scene, 0.5).unwrap();
    assert_pose(&scene, &instance, 0.375 * 2.0 + 0.625 * -10.0, 0.25);
    player.advance(&mut scene, 0.7).unwrap();
    assert_pose(&scene, &instance, -10.0, 0.0);
    assert!(player.is_finished());
}

#[test]
fn copies_share_assets_but_not_poses_or_animated_materials() {
    let mut gltf = walker();
    gltf.paint(json!({"uri": data_uri(&png(2, 2))}));
    let mut scene = Scene::new();
    let plain = gltf.load().unwrap();
    let first = plain.add_to(&mut scene).unwrap();
    let second = plain.add_copy(&mut scene, &first).unwrap();
    second.animations()[0].apply(&mut scene, 2.0).unwrap();
    assert_pose(&scene, &first, -10.0, 0.0);
    assert_pose(&scene, &second, 2.0, 0.0);
    let counts = |scene: &Scene| {
        let all = scene.statistics();
        [all.objects, all.meshes, all.materials, all.textures]
    };
    assert_eq!(counts(&scene), [2, 1, 1, 1]);
    first.remove_from(&mut scene).unwrap();
    assert_eq!(counts(&scene), [1; 4]);
    second.remove_from(&mut scene).unwrap();
    assert_eq!(counts(&scene), [0; 4]);
    assert!(plain.add_copy(&mut scene, &first).is_err());

    gltf.point("/materials/0/pbrMetallicRoughness/roughnessFactor", &[0.], &[0.5]);
    let animated = gltf.load().unwrap();
    let first = animated.add_to(&mut scene).unwrap();
    assert!(plain.add_copy(&mut scene, &first).is_err());
    let second = animated.add_copy(&mut scene, &first).unwrap();
    second.animations()[2].apply(&mut scene, 0.5).unwrap();
    assert_eq!([&first, &second].map(|it| material(&scene, it).roughness), [1.0, 0.25]);
    assert_eq!(counts(&scene), [2, 1, 2, 1]);
}

#[test]
fn pointers_drive_materials_lights_cameras_and_nodes() {
    let mut gltf = Gltf::everything();
    gltf.json["materials"][0]["emissiveFactor"] = json!([1, 0.5, 0]);
    gltf.point(
        "/materials/0/extensions/KHR_materials_emissive_strength/emissiveStrength",
        &[0.],
        &[8.],
    );
    gltf.point("/materials/0/pbrMetallicRoughness/baseColorFactor", &[0.; 4], &[1.; 4]);
    gltf.point("/materials/0/extensions/KHR_materials_ior/ior", &[0.], &[1.]);
    gltf.point("/nodes/0/translation", &[0.; 3], &[6., 0., 0.]);
    gltf.point("/nodes/3/extensions/KHR_node_visibility/visible", &[0.], &[0.]);
    gltf.point("/materials/0/glitter", &[0.], &[1.]);
    assert!(gltf.load().unwrap().warnings().iter().any(|warning| warning.contains("glitter")));
    let (mut scene, instance) = gltf.show();
    instance.animations()[2..].iter().for_each(|it| it.apply(&mut scene, 0.5).unwrap());
    let material = material(&scene, &instance);
    assert_eq!((material.emissive, material.base_color), (Vec3::new(4., 2., 0.), Vec4::splat(0.5)));
    assert_eq!(material.ior, 1.5, "no material can have an index of 0.5");
    let along_u = material.normal_texture.unwrap().transform.transform_vector2(Vec2::X);
    assert!(along_u.abs_diff_eq(Vec2::new(1f32.cos(), -1f32.sin()) * 1.5, 1e-6));
    assert_eq!(scene.lights().next().unwrap().2.range, Some(1.5));
    let lens = Projection::Perspective { vertical_fov: 1.5, near: Some(0.1) };
    assert_eq!(instance.cameras(&scene)[0].projection, lens);
    assert_pose(&scene, &instance, 3.0, 0.0);
    let root = scene.node(instance.root()).unwrap().visible;
    assert!(root && scene.bounds().max.x < 1.5, "the instanced copies reach to 2");
}

#[test]
fn a_variant_changes_one_copy_and_can_be_taken_off() {
    let (model, mut scene) = (Gltf::everything().load().unwrap(), Scene::new());
    let first = model.add_to(&mut scene).unwrap();
    let second = model.add_copy(&mut scene, &first).unwrap();
    assert_eq!(second.variants(), ["same", "red"]);
    for (name, green) in [(Some("red"), 0.), (Some("same"), 1.), (Some("red"), 0.), (None, 1.)] {
        second.set_variant(&mut scene, name).unwrap();
        assert_eq!([&first, &second].map(|it| material(&scene, it).base_color.y), [1., green]);
    }
    assert!(second.set_variant(&mut scene, Some("blue")).is_err());
}

#[test]
fn a_variant_recolours_points_and_lines() {
    let mut gltf = Gltf::everything();
    gltf.primitive()["mode"] = 3.into();
    let (mut scene, instance) = gltf.show();
    for (name, green) in [(Some("red"), 0.), (Some("same"), 0.5), (Some("red"), 0.), (None, 0.5)] {
        instance.set_variant(&mut scene, name).unwrap();
        let all = scene.all_lines().flat_map(|(.., lines)| lines.segments.iter());
        // Two for the plain node, and two for each of three instances.
        assert_eq!(all.map(|it| it.colors[0].y).collect::<Vec<_>>(), [green; 8]);
    }
}

#[test]
fn an_index_of_zero_stays_infinite_when_it_is_animated() {
    let mut gltf = Gltf::everything();
    gltf.json["materials"][0]["extensions"]["KHR_materials_ior"] = json!({"ior": 0});
    gltf.point("/materials/0/extensions/KHR_materials_ior/ior", &[2.], &[2.]);
    let (mut scene, instance) = gltf.show();
    instance.animations().iter().for_each(|it| it.apply(&mut scene, 0.5).unwrap());
    assert_eq!(material(&scene, &instance).ior, f32::MAX);
}

#[test]
fn pointers_move_the_textures_of_layers() {
    type Field = fn(&Material) -> Option<TextureSlot>;
    let cases: [(_, _, Field); _] = [
        ("clearcoat", "clearcoatNormalTexture", |it| it.clearcoat.normal_texture),
        ("sheen", "sheenColorTexture", |it| it.sheen.color_texture),
        ("anisotropy", "anisotropyTexture", |it| it.anisotropy.texture),
        ("pbrSpecularGlossiness", "specularGlossinessTexture", |it| it.glossiness_texture),
    ];
    for (extension, texture, field) in cases {
        let (mut gltf, extension) = (Gltf::everything(), format!("KHR_materials_{extension}"));
        gltf.json["materials"][0]["extensions"][&extension][texture] = json!({"index": 0});
        let texture = format!("/materials/0/extensions/{extension}/{texture}");
        gltf.point(&(texture + "/extensions/KHR_texture_transform/offset"), &[0.; 2], &[2., 4.]);
        let (mut scene, instance) = gltf.show();
        instance.animations().last().unwrap().apply(&mut scene, 0.5).unwrap();
        let slot = field(material(&scene, &instance)).unwrap();
        assert_eq!(slot.transform.translation, Vec2::new(1., 2.), "{extension}");
    }
}

#[test]
fn any_scene_of_a_file_can_be_chosen() {
    let mut gltf = Gltf::triangle();
    let node = gltf.add("nodes", json!({"mesh": 0, "translation": [5, 0, 0]}));
    gltf.add("scenes", json!({"name": "aside", "nodes": [node]}));
    let load = |index| Loader::new().scene(index).load_bytes("test.glb", gltf.glb());
    let (model, mut scene) = (load(1).unwrap(), Scene::new());
    assert_eq!(model.scenes(), ["", "aside"]);
    model.add_to(&mut scene).unwrap();
    assert_bounds(&scene, [5., 0., 0.], [6., 1., 0.]);
    assert_refused(load(2), &["scenes[2] does not exist"]);
}

//! What valid files become in a scene.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use serde_json::json;
use specula::{
    glam::{DMat4, DQuat, DVec3, Mat4, Vec2, Vec3, Vec4, dvec3, vec2, vec3},
    *,
};

use crate::fixture::*;

#[test]
fn node_matrices_survive_mirrored_flattened_and_far_away() {
    let scales =
        [[2., 3., 4.], [-1., 1., 1.], [-1., -2., -3.], [1., 0., 2.], [0., 0., 5.], [0.; 3]];
    for scale in scales {
        let turn = DQuat::from_scaled_axis(dvec3(0.3, 2.0, -1.0));
        let matrix =
            DMat4::from_scale_rotation_translation(scale.into(), turn, DVec3::splat(1e7 + 0.001));
        let mut gltf = Gltf::triangle();
        gltf.json["nodes"][0]["matrix"] = json!(matrix.to_cols_array());
        let (scene, instance) = gltf.show();
        let world = scene.world_transform(instance.node("it").unwrap()).unwrap();
        assert!(DMat4::from(world).abs_diff_eq(matrix, 1e-5), "{scale:?}");
        assert!(gltf.load().unwrap().warnings().is_empty());
    }
}

#[test]
fn only_the_default_scene_is_added_under_one_root() {
    let mut gltf = Gltf::triangle();
    gltf.add("nodes", json!({"children": [2], "translation": [10, 0, 0], "scale": [-1, 1, 1]}));
    gltf.add("nodes", json!({"mesh": 0, "translation": [1, 0, 0]}));
    gltf.json["scene"] = json!(gltf.add("scenes", json!({"nodes": [1]})) as f64);
    let (mut scene, instance) = gltf.show();
    assert_eq!(instance.node("it"), None);
    assert_bounds(&scene, [8., 0., 0.], [9., 1., 0.]);
    scene.remove_node(instance.root()).unwrap();
    assert_eq!(scene.statistics().nodes, 0);
}

#[test]
fn an_accessor_without_a_view_is_zeros_plus_its_sparse_values() {
    let mut gltf = Gltf::triangle();
    let zeros = json!({"componentType": 5126, "count": 3, "type": "VEC3"});
    gltf.primitive()["targets"] = json!([{"POSITION": gltf.add("accessors", zeros.clone())}]);
    gltf.json["meshes"][0]["weights"] = json!([1]);
    assert_bounds(&gltf.show().0, [0.; 3], [1., 1., 0.]);

    let indices = json!({"bufferView": gltf.view(&[1, 0]), "componentType": 5123});
    let view = gltf.view(bytemuck::cast_slice(&[9f32, -2., 3., 4.]));
    let values = json!({"bufferView": view, "byteOffset": 4});
    let sparse = json!({"count": 1, "indices": indices, "values": values});
    gltf.json["accessors"][0]["sparse"] = sparse.clone();
    assert_bounds(&gltf.show().0, [-2., 0., 0.], [0., 3., 4.]);
    gltf.json["accessors"][0] = zeros;
    gltf.json["accessors"][0]["sparse"] = sparse;
    assert_bounds(&gltf.show().0, [-2., 0., 0.], [0., 3., 4.]);
}

#[test]
fn quantized_interleaved_positions_load_though_their_extension_is_required() {
    let mut gltf = Gltf::triangle();
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let padded = [99i16, -32768, 0, 0, 99, 32767, 0, 0, 99, 0, 16384, 0];
    let view = gltf.view(bytemuck::cast_slice(&padded));
    gltf.json["bufferViews"][view]["byteStride"] = 8.into();
    gltf.json["accessors"][0] = json!({
        "bufferView": view, "byteOffset": 2, "componentType": 5122, "count": 3, "type": "VEC3",
    });
    assert_bounds(&gltf.show().0, [-32768., 0., 0.], [32767., 16384., 0.]);
    gltf.json["accessors"][0]["normalized"] = true.into();
    assert_bounds(&gltf.show().0, [-1., 0., 0.], [1., 0.5, 0.]);
}

#[test]
fn an_extension_that_is_read_can_be_required() {
    let materials = "anisotropy clearcoat diffuse_transmission dispersion emissive_strength ior \
        iridescence pbrSpecularGlossiness sheen specular transmission unlit variants volume";
    let others = "KHR_animation_pointer KHR_lights_punctual KHR_node_visibility \
        KHR_texture_transform EXT_mesh_gpu_instancing";
    let names = materials.split(' ').map(|name| format!("KHR_materials_{name}"));
    let names: Vec<_> = names.chain(others.split(' ').map(String::from)).collect();
    let mut gltf = Gltf::everything();
    (gltf.json["extensionsUsed"], gltf.json["extensionsRequired"]) = (json!(names), json!(names));
    assert_eq!(gltf.load().unwrap().warnings(), [""; 0]);
}

#[test]
fn the_slips_of_exporters_are_put_up_with() {
    let mut gltf = Gltf::triangle();
    let uvs = gltf.floats("VEC2", &[0., f32::NAN, 1., 1., f32::INFINITY, 0.]);
    gltf.primitive()["attributes"]["TEXCOORD_0"] = uvs.into();
    gltf.json["nodes"][0]["name"] = "Geh#use".into();
    gltf.json["buffers"][0]["uri"] = data_uri(&gltf.binary).into();
    let text = format!("{}\0\0", gltf.json);
    let latin1: Vec<_> = text.bytes().map(|byte| if byte == b'#' { 0xe4 } else { byte }).collect();
    let model = import::Loader::new().load_bytes("cad.gltf", latin1).unwrap();
    assert!(matches!(model.warnings(), [only] if only.contains("not finite")));
    assert!(model.add_to(&mut Scene::new()).unwrap().node("Geh\u{fffd}use").is_some());
}

#[test]
fn primitives_share_meshes_and_take_only_their_own_vertices() {
    let mut gltf = Gltf::triangle();
    let positions =
        gltf.floats("VEC3", &(0..18u8).map(|n| f32::from(n * (n % 4))).collect::<Vec<_>>());
    let indices = gltf.accessor("SCALAR", 5121, &[5u8, 3, 4]);
    let attributes = json!({"POSITION": positions});
    let part =
        |material| json!({"attributes": attributes, "indices": indices, "material": material});
    gltf.json["materials"] = json!([{}, {"doubleSided": true}]);
    gltf.json["meshes"][0]["primitives"] = json!([part(0), part(1)]);
    let (scene, _) = gltf.show();
    let statistics = scene.statistics();
    assert_eq!((statistics.objects, statistics.meshes, statistics.materials), (2, 1, 2));
    assert_bounds(&scene, [0., 0., 17.], [45., 20., 33.]);
}

#[test]
fn each_texture_slot_has_its_own_coordinates_transform_and_sampler() {
    let mut gltf = Gltf::triangle();
    gltf.json["images"] = json!([{"uri": data_uri(&png(3, 2))}]);
    gltf.json["samplers"] =
        json!([{"magFilter": 9728, "minFilter": 9729, "wrapS": 33071, "wrapT": 33648}]);
    gltf.json["textures"] = json!([{"source": 0}, {"source": 0, "sampler": 0}]);
    let moved = |transform| json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    gltf.primitive()["material"] = 0.into();
    gltf.json["materials"] = json!([{
        "pbrMetallicRoughness": {
            "baseColorTexture": moved(json!({"scale": [5, 5]})), "roughnessFactor": 0.25,
        },
        "occlusionTexture": {"index": 1, "texCoord": 1, "strength": 0.5},
        "emissiveTexture": moved(json!({
            "offset": [0, 1], "rotation": FRAC_PI_2, "scale": [0.5, 0.5], "texCoord": 1,
        })),
        "emissiveFactor": [1, 0.5, 0],
        "alphaMode": "MASK",
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    }]);
    let (scene, instance) = gltf.show();
    let material = scene.material(objects(&scene, &instance)[0].material).unwrap();
    let [color, occlusion, emissive] =
        [material.base_color_texture, material.occlusion_texture, material.emissive_texture]
            .map(Option::unwrap);
    assert_eq!(
        [color, occlusion, emissive].map(|slot| slot.uv_set),
        [UvSet::First, UvSet::Second, UvSet::Second]
    );
    assert_eq!(color.transform.transform_point2(Vec2::ONE), Vec2::splat(5.0));
    assert_eq!(occlusion.transform, glam::Affine2::IDENTITY);
    // The extension's own example, which shows the picture's lower left quarter.
    assert!(emissive.transform.transform_point2(Vec2::ONE).abs_diff_eq(vec2(0.5, 0.5), 1e-6));
    assert_eq!((color.wrap, color.filter), ([Wrap::Repeat; 2], Filter::Linear));
    assert_eq!((occlusion.wrap, occlusion.filter), ([Wrap::Clamp, Wrap::Mirror], Filter::Nearest));
    assert!(color.mipmaps && !occlusion.mipmaps);
    assert!(color.texture == emissive.texture && color.texture != occlusion.texture);
    assert_eq!(
        (material.base_color, material.metallic, material.roughness),
        (Vec4::ONE, 1.0, 0.25)
    );
    assert_eq!((material.emissive, material.occlusion_strength), (vec3(4.0, 2.0, 0.0), 0.5));
    assert_eq!(material.alpha_mode, AlphaMode::Mask { cutoff: 0.5 });
}

#[test]
fn glass_has_its_factors_and_textures() {
    let mut gltf = Gltf::triangle();
    gltf.json["images"] = json!([{"uri": data_uri(&png(3, 2))}]);
    gltf.json["textures"] = json!([{"source": 0}]);
    gltf.primitive()["material"] = 0.into();
    gltf.json["materials"] = json!([{"alphaMode": "BLEND", "extensions": {
        "KHR_materials_ior": {"ior": 1.25},
        "KHR_materials_transmission": {"transmissionFactor": 0.5, "transmissionTexture": {"index": 0}},
        "KHR_materials_volume": {
            "thicknessFactor": 2, "thicknessTexture": {"index": 0, "texCoord": 1},
            "attenuationColor": [1, 0.5, 0], "attenuationDistance": 3,
        },
    }}]);
    let (scene, instance) = gltf.show();
    let glass = scene.material(objects(&scene, &instance)[0].material).unwrap();
    assert_eq!((glass.ior, glass.transmission, glass.thickness), (1.25, 0.5, 2.0));
    assert_eq!((glass.attenuation_color, glass.attenuation_distance), (vec3(1.0, 0.5, 0.0), 3.0));
    let sets = [glass.transmission_texture, glass.thickness_texture].map(|it| it.unwrap().uv_set);
    assert_eq!((sets, glass.alpha_mode), ([UvSet::First, UvSet::Second], AlphaMode::Blend));
}

#[test]
fn cameras_come_in_file_order_and_lights_have_the_defaults_of_their_extension() {
    let mut gltf = Gltf::triangle();
    gltf.add("cameras", json!({"orthographic": {"xmag": 1, "ymag": 2, "znear": 0, "zfar": 9}}));
    gltf.add("cameras", json!({"perspective": {"yfov": 0.5, "znear": 0.25}}));
    gltf.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {}}]}});
    gltf.add_root(json!({"camera": 1, "extensions": {"KHR_lights_punctual": {"light": 0}}}));
    gltf.add_root(json!({
        "camera": 0, "translation": [1, 2, 3], "rotation": [0, 1, 0, 0], "scale": [3, 3, 3],
    }));
    let (scene, instance) = gltf.show();
    let [first, second] = instance.cameras(&scene)[..] else { panic!("there are two cameras") };
    assert_eq!(
        first.projection,
        Projection::Orthographic { height: 4.0, depth_range: Some((0.0, 9.0)) }
    );
    assert_eq!((first.position, first.rotation * Vec3::NEG_Z), (dvec3(1.0, 2.0, 3.0), Vec3::Z));
    assert_eq!(second.projection, Projection::Perspective { vertical_fov: 0.5, near: Some(0.25) });
    assert_eq!(*scene.lights().next().unwrap().2, Light::spot(1.0, 0.0, FRAC_PI_4));
}

#[test]
fn instances_apply_before_their_node_and_hidden_nodes_hide_their_children() {
    let mut gltf = Gltf::triangle();
    let attributes = json!({
        "TRANSLATION": gltf.floats("VEC3", &[0., 0., 0., 0., 0., 5.]),
        "SCALE": gltf.floats("VEC3", &[1., 1., 1., -3., 1., 1.]),
    });
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    gltf.json["nodes"][0]["scale"] = json!([2, 2, 2]);
    let child = gltf.add("nodes", json!({"mesh": 0, "translation": [100, 0, 0]}));
    gltf.add_root(
        json!({"children": [child], "extensions": {"KHR_node_visibility": {"visible": false}}}),
    );
    let (scene, _) = gltf.show();
    assert_eq!(scene.statistics().instances, 3);
    assert_bounds(&scene, [-6., 0., 0.], [2., 2., 10.]);
}

#[test]
fn a_skin_uses_every_joint_set_and_ignores_its_own_node() {
    let mut gltf = Gltf::triangle();
    for (set, weight) in [0.0, 1.0].into_iter().enumerate() {
        let joints = gltf.accessor("VEC4", 5123, &[set as u16; 12]);
        let weights = gltf.floats("VEC4", &[0., 0., weight, 0.].repeat(3));
        gltf.primitive()["attributes"][format!("JOINTS_{set}")] = joints.into();
        gltf.primitive()["attributes"][format!("WEIGHTS_{set}")] = weights.into();
    }
    // The skeleton is not in the scene, as some exporters leave it.
    let child = gltf.add("nodes", json!({"translation": [0, 1, 0]}));
    let parent = gltf.add("nodes", json!({"children": [child], "scale": [1, 3, 1]}));
    let binds = [Mat4::IDENTITY, Mat4::from_translation(Vec3::X * 10.0)];
    let binds = gltf.floats("MAT4", bytemuck::cast_slice(&binds));
    gltf.add("skins", json!({"joints": [parent, child], "inverseBindMatrices": binds}));
    gltf.json["nodes"][0] = json!({"mesh": 0, "skin": 0, "translation": [0, 0, 77]});
    assert_bounds(&gltf.show().0, [10., 3., 0.], [11., 6., 0.]);
}

#[test]
fn what_cannot_be_shown_is_one_warning_of_each_kind() {
    let mut gltf = Gltf::triangle();
    let part =
        |mode: u32| json!({"attributes": {"POSITION": 0}, "mode": mode, "material": mode % 2});
    gltf.json["meshes"][0]["primitives"] = (0..=6).map(part).collect();
    gltf.json["materials"] = json!([{"alphaMode": "BLEND"}, {"alphaMode": "BLEND"}]);
    gltf.json["extensionsUsed"] = json!(["ACME_glitter", "KHR_texture_transform"]);
    let model = gltf.load().unwrap();
    let [extension] = model.warnings() else { panic!("{:?}", model.warnings()) };
    assert!(extension.contains("ACME_glitter"));
    assert_eq!(gltf.show().0.statistics().triangles, 3);
}

#[test]
fn points_and_lines_join_their_vertices_in_their_colours_and_count_in_the_bounds() {
    let mut gltf = Gltf::triangle();
    let colors = gltf.floats("VEC3", &[1., 0., 0., 0., 1., 0., 0., 0., 1.]);
    let part = |mode: u32| json!({"attributes": {"POSITION": 0, "COLOR_0": colors}, "mode": mode, "material": 0});
    gltf.json["meshes"][0]["primitives"] = (0..=3).map(part).collect();
    gltf.json["materials"] =
        json!([{"pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 0.1]}}]);
    assert_eq!(gltf.load().unwrap().warnings(), [""; 0]);
    let (scene, _) = gltf.show();
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y];
    let joins: [&[[usize; 2]]; 4] =
        [&[[0, 0], [1, 1], [2, 2]], &[[0, 1]], &[[0, 1], [1, 2], [2, 0]], &[[0, 1], [1, 2]]];
    let segment = |ends: &[usize; 2]| specula::Segment {
        ends: ends.map(|end| corners[end]),
        colors: ends.map(|end| (Vec3::AXES[end] * 0.5).extend(1.0)),
    };
    let read: Vec<_> = scene.all_lines().map(|(.., lines)| lines.segments.to_vec()).collect();
    assert_eq!(read, joins.map(|pairs| pairs.iter().map(segment).collect::<Vec<_>>()));
    assert_bounds(&scene, [0., 0., 0.], [1., 1., 0.]);
}

#[test]
fn nodes_that_share_a_name_each_have_it_and_their_own_bounds() {
    let mut gltf = Gltf::triangle();
    gltf.add("nodes", json!({"name": "it", "mesh": 0, "translation": [5, 0, 0]}));
    gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    let (scene, instance) = gltf.show();
    // A picture's ids count from 1.
    let found = [1, 2].map(|id| {
        let Some(specula::Item::Object(object, copy)) = scene.identify(id) else { panic!() };
        assert!(scene.object_bounds(object, copy + 1).is_err());
        let (node, bounds) =
            (scene.object(object).unwrap().node, scene.object_bounds(object, copy));
        (instance.node_name(node), instance.node("it") == Some(node), bounds.unwrap().max.x.round())
    });
    assert_eq!(found, [(Some("it"), true, 1.0), (Some("it"), false, 6.0)]);
    assert_eq!(instance.node_name(instance.root()), None);
}

//! Broken files get an error that names the file, the element and the cause.

use serde_json::{Value, json};
use specula::{Scene, import::Loader};

use crate::fixture::*;

#[test]
fn each_fault_is_located() {
    let huge = json!({"componentType": 5126, "count": 3_000_000_000u32, "type": "VEC3"});
    let cases = [
        ("/asset/version", json!("1.0"), ["asset", "glTF 1.0"]),
        ("/scenes/0/nodes/0", json!(2), ["scenes[0]", "nodes[2] is not a root"]),
        ("/nodes/0/mesh", json!(7), ["nodes[0]", "meshes[7] does not exist"]),
        ("/nodes/0/mesh", json!(-1), ["nodes[0].mesh", "not a whole number"]),
        ("/nodes/1/children", json!([2, 1]), ["nodes[1]", "its own ancestor"]),
        ("/nodes/1/children", json!([2, 2]), ["nodes[2]", "already has a parent"]),
        ("/nodes/2/scale/1", json!(1e300), ["nodes[2]", "not finite"]),
        ("/skins/0/joints", json!([1]), ["nodes[0]", "needs 2 joints"]),
        (
            "/accessors/0/count",
            json!(4),
            ["primitives[0]: POSITION: accessors[0]", "needs 48 bytes"],
        ),
        ("/accessors/0/count", json!(2), ["meshes[0]", "index 2 is out of range"]),
        ("/accessors/0/type", json!("VEC2"), ["accessors[0]", "not Vec3"]),
        ("/accessors/0", huge, ["accessors[0]", "limit"]),
        ("/accessors/1/count", json!(2), ["primitives[0]", "NORMAL has 2 elements"]),
        ("/bufferViews/0/byteOffset", json!(9999), ["bufferViews[0]", "past the end"]),
        ("/buffers/0/byteLength", json!(9999), ["buffers[0]", "cut short"]),
        ("/textures/0/source", json!(1), ["materials[0]: textures[0]", "images[1]"]),
        ("/images/0/bufferView", json!(0), ["images[0]", "format"]),
        ("/images/0", json!({"uri": data_uri(&png(16385, 1))}), ["images[0]", "16384"]),
        (
            "/animations/1/samplers/0/interpolation",
            json!("CUBICSPLINE"),
            ["animations[1]", "need 6"],
        ),
        (
            "/animations/4/channels/0/target/extensions/KHR_animation_pointer/pointer",
            json!("/cameras/3/perspective/yfov"),
            ["animations[4]: channels[0]", "cameras[3] does not exist"],
        ),
        (
            "/extensions/KHR_materials_variants/variants",
            json!([]),
            ["primitives[0]: mappings[0]", "variants[1] does not exist"],
        ),
        ("/extensions/KHR_lights_punctual/lights/0/range", json!(-1), ["lights[0]", "range"]),
    ];
    for (pointer, value, [element, cause]) in cases {
        let mut gltf = Gltf::everything();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_refused(gltf.load(), &["test.glb", element, cause]);
    }
}

#[test]
fn an_unknown_required_extension_is_named() {
    let mut gltf = Gltf::triangle();
    gltf.json["extensionsRequired"] = json!(["KHR_node_visibility", "ACME_glitter"]);
    assert_refused(gltf.load(), &["test.glb", "support for ACME_glitter"]);
}

#[test]
fn a_small_file_cannot_ask_for_more_than_the_limit() {
    let mut gltf = Gltf::triangle();
    gltf.paint(json!({"uri": data_uri(&png(1000, 1000))}));
    let load = |limit| Loader::new().max_bytes(limit).load_bytes("big.glb", gltf.glb());
    assert_refused(load(4_000_000), &["4000000 bytes", "max_bytes"]);
    load(8_000_000).unwrap();
}

#[test]
fn a_picture_that_is_cut_short_is_refused() {
    let noise = image::RgbImage::from_fn(32, 32, |x, y| [(x * y * 37) as u8, 9, x as u8].into());
    for format in [image::ImageFormat::Png, image::ImageFormat::Jpeg] {
        let mut file = std::io::Cursor::new(Vec::new());
        noise.write_to(&mut file, format).unwrap();
        let load = |bytes: &[u8]| {
            let mut gltf = Gltf::triangle();
            gltf.paint(json!({"uri": data_uri(bytes)}));
            gltf.load()
        };
        let file = file.into_inner();
        load(&[&file[..], b"a trailer"].concat()).unwrap();
        (0..10).for_each(|it| assert_refused(load(&file[..file.len() * it / 10]), &["images[0]"]));
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let file = Gltf::everything().glb();
    for length in 0..file.len() {
        assert_refused(Loader::new().load_bytes("cut.glb", &file[..length]), &["cut.glb"]);
    }
}

/// A random value somewhere inside `value`.
fn pick<'a>(value: &'a mut Value, rng: &mut fastrand::Rng) -> &'a mut Value {
    let count = value.as_array().map(Vec::len).or(value.as_object().map(|object| object.len()));
    let Some(index) = rng.choice(0..count.unwrap_or(0)) else { return value };
    let child = match value {
        Value::Object(object) => object.values_mut().nth(index).unwrap(),
        array => &mut array[index],
    };
    if rng.u8(..12) == 0 { child } else { pick(child, rng) }
}

#[test]
fn a_mutated_file_is_refused_or_can_be_added_and_played() {
    let loaded = load_mutants(&Gltf::everything(), 6000);
    assert!((1000..5000).contains(&loaded), "{loaded} loaded");
}

/// Returns how many of them load.
pub fn load_mutants(original: &Gltf, count: u64) -> u64 {
    let odd = json!([
        0,
        1,
        2,
        3,
        4,
        6,
        9,
        0.5,
        -1,
        5121,
        5125,
        65536,
        4294967295u32,
        1e30,
        1e300,
        null,
        [],
        {},
        "VEC4"
    ]);
    let mut loaded = 0;
    for seed in 0..count {
        let (mut gltf, mut rng) = (original.clone(), fastrand::Rng::with_seed(seed));
        for _ in 0..rng.u8(..3) {
            let value = rng.choice(odd.as_array().unwrap()).unwrap().clone();
            *pick(&mut gltf.json, &mut rng) = value;
        }
        let mut file = gltf.glb();
        let start = if rng.u8(..8) == 0 { 0 } else { file.len() - gltf.binary.len() };
        for _ in 0..rng.u8(..4) {
            let (at, any) = (rng.usize(start..file.len()), rng.u8(..));
            file[at] = rng.choice([0, 0x7f, 0xff, any]).unwrap();
        }
        let Ok(model) = Loader::new().max_bytes(1 << 26).load_bytes("mutant", file) else {
            continue;
        };
        let mut scene = Scene::new();
        let instance = model.add_to(&mut scene).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        for animation in instance.animations() {
            animation
                .apply(&mut scene, rng.f32())
                .unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        }
        for variant in instance.variants() {
            instance.set_variant(&mut scene, Some(variant)).unwrap();
        }
        instance.remove_from(&mut scene).unwrap();
        assert_eq!(scene.statistics(), Scene::new().statistics(), "seed {seed}");
        loaded += 1;
    }
    loaded
}

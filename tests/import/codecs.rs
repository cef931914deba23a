//! Compressed files give what their plain twins give, and no damage makes a decoder panic.
#![cfg(all(feature = "basisu", feature = "draco", feature = "meshopt", feature = "webp"))]

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, MeshEncoder, PointAttribute,
};
use optimesh::{indexcodec, vertexcodec};
use serde_json::{Value, json};
use specula::import::Loader;

use crate::{bad_files::load_mutants, fixture::*, ktx2::ktx2};

/// A 4×4 grid of vertices that spans 0 to 3, 6 and 9, and its 18 triangles.
fn grid() -> (Vec<[i32; 3]>, Vec<u32>) {
    let positions = (0..16).map(|at| [at % 4, at / 4 * 2, at % 4 * (at / 4)]);
    let cells = (0..11).filter(|at| at % 4 < 3);
    (positions.collect(), cells.flat_map(|at| [0, 1, 4, 4, 1, 5].map(|step| at + step)).collect())
}

fn grid_file(extension: &str) -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.json["accessors"] = json!([
        {"componentType": 5126, "count": 16, "type": "VEC3"},
        {"componentType": 5123, "count": 54, "type": "SCALAR"},
    ]);
    gltf.primitive()["indices"] = 1.into();
    gltf.json["extensionsRequired"] = json!([extension]);
    gltf
}

fn draco(speed: i32) -> Gltf {
    let ((positions, indices), mut mesh) = (grid(), draco_core::Mesh::new());
    let mut attribute = PointAttribute::new();
    attribute.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 16);
    let floats: Vec<_> = positions.as_flattened().iter().map(|&it| it as f32).collect();
    attribute.buffer_mut().write(0, bytemuck::cast_slice(&floats));
    mesh.set_num_points(16);
    mesh.add_attribute(attribute);
    mesh.set_num_faces(18);
    mesh.set_faces_from_flat_indices(&indices);
    let (mut encoder, mut options) = (MeshEncoder::new(), EncoderOptions::new());
    options.set_attribute_quantization(0, 20);
    options.set_compression_level(10 - speed);
    encoder.set_mesh(mesh);
    let mut stream = EncoderBuffer::new();
    encoder.encode(&options, &mut stream).unwrap();
    let mut gltf = grid_file("KHR_draco_mesh_compression");
    let stream = json!({"bufferView": gltf.view(stream.data()), "attributes": {"POSITION": 0}});
    gltf.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": stream});
    gltf
}

fn meshopt(extension: &str, index_mode: &str) -> Gltf {
    let ((positions, indices), mut gltf) = (grid(), grid_file(extension));
    let (mut vertices, mut corners) = (vec![0; 4096], vec![0; 4096]);
    // To the exponential filter, a small integer is that number times 2 to the 0.
    let words = bytemuck::cast_slice(&positions);
    let length = vertexcodec::encode_vertex_buffer(&mut vertices, words, 16, 12);
    vertices.truncate(length);
    let length = match index_mode {
        "TRIANGLES" => indexcodec::encode_index_buffer(&mut corners, &indices),
        _ => indexcodec::encode_index_sequence(&mut corners, &indices),
    };
    let streams = [
        (&vertices[..], 16, 12, "ATTRIBUTES", "EXPONENTIAL"),
        (&corners[..length], 54, 2, index_mode, "NONE"),
    ];
    for (accessor, (bytes, count, stride, mode, filter)) in streams.into_iter().enumerate() {
        let view = gltf.view(bytes);
        let mut stream = gltf.json["bufferViews"][view].take();
        let more = json!({"count": count, "byteStride": stride, "mode": mode, "filter": filter});
        stream.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        gltf.json["bufferViews"][view] =
            json!({"buffer": 1, "byteLength": count * stride, "extensions": {extension: stream}});
        gltf.json["accessors"][accessor]["bufferView"] = view.into();
    }
    gltf.add("buffers", json!({"byteLength": 300, "extensions": {extension: {"fallback": true}}}));
    gltf
}

fn geometries() -> [Gltf; 4] {
    let [ext, khr] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
    [draco(0), draco(10), meshopt(ext, "TRIANGLES"), meshopt(khr, "INDICES")]
}

fn pictured(extension: &str, picture: &[u8]) -> Gltf {
    let mut gltf = Gltf::triangle();
    let view = gltf.view(picture);
    gltf.paint(json!({"bufferView": view}));
    gltf.json["textures"][0] = json!({"extensions": {extension: {"source": 0}}});
    gltf.json["extensionsRequired"] = json!([extension]);
    gltf
}

fn pictures() -> [Gltf; 3] {
    let mut webp = std::io::Cursor::new(Vec::new());
    let noise =
        image::RgbaImage::from_fn(16, 8, |x, y| [(x * y * 37) as u8, 9, x as u8, 200].into());
    noise.write_to(&mut webp, image::ImageFormat::WebP).unwrap();
    let basis = |levels| pictured("KHR_texture_basisu", &ktx2([16, 8], levels, |_, _| [200; 4]));
    [pictured("EXT_texture_webp", webp.get_ref()), basis(1), basis(5)]
}

#[test]
fn compressed_geometry_has_the_shape_that_went_in() {
    for gltf in geometries() {
        let (scene, _) = gltf.show();
        assert_bounds(&scene, [0.; 3], [3., 6., 9.]);
        assert_eq!(scene.statistics().triangles, 18);
    }
}

#[test]
fn the_picture_of_an_extension_is_used_before_its_fallback() {
    for mut gltf in pictures() {
        gltf.json["textures"][0]["source"] =
            gltf.add("images", json!({"uri": "absent.png"})).into();
        assert_eq!(gltf.show().0.statistics().textures, 1);
    }
}

#[test]
fn sizes_are_refused_before_they_are_decoded() {
    let refuse = |mut gltf: Gltf, changes: &[(&str, Value)], words: &[&str]| {
        for (pointer, value) in changes {
            *gltf.json.pointer_mut(pointer).unwrap() = value.clone();
        }
        assert_refused(Loader::new().max_bytes(1 << 20).load_bytes("big", gltf.glb()), words);
    };
    let [draco, _, meshopt, _] = geometries();
    let few = [("/accessors/0/count", json!(3)), ("/accessors/1/count", json!(3))];
    refuse(draco.clone(), &few, &["primitives[0]: Draco", "ceiling"]);
    refuse(draco, &[("/accessors/1/count", json!(1e9))], &["Draco", "max_bytes"]);
    let count = ("/bufferViews/1/extensions/EXT_meshopt_compression/count", json!(1e8));
    let huge = [count, ("/bufferViews/1/byteLength", json!(1.2e9))];
    refuse(meshopt, &huge, &["bufferViews[1]", "max_bytes"]);
    // The width, and the size that the first level inflates to.
    for (at, value, word) in
        [(20, 16384, "max_bytes"), (20, 20000, "16384"), (96, 1 << 30, "larger")]
    {
        let mut picture = ktx2([16, 16], 1, |_, _| [0; 4]);
        picture[at..at + 4].copy_from_slice(&u32::to_le_bytes(value));
        refuse(pictured("KHR_texture_basisu", &picture), &[], &["images[0]", word]);
    }
}

#[test]
fn a_mutated_stream_is_refused_or_loads() {
    for gltf in geometries().into_iter().chain(pictures()) {
        let loaded = load_mutants(&gltf, 1500);
        assert!((100..1400).contains(&loaded), "{loaded} loaded");
    }
}

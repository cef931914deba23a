//! Vertices and texels, which the public API does not show.

use base64::{Engine, prelude::BASE64_STANDARD};
use glam::Vec3;
use serde_json::{Value, json};

use super::{Loader, Model};

/// A unit square in strip order, which faces +Z, with a 16-bit grey picture in its material.
fn square(primitive: Value, material: Value) -> Model {
    let positions = [0f32, 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0.];
    let (normals, uvs) = ([0., 0., 1.].repeat(4), [0., 0., 0., 1., 1., 0., 1., 1.]);
    let mut buffer: Vec<u8> =
        bytemuck::cast_slice(&[&positions[..], &normals, &uvs].concat()).to_vec();
    buffer.extend([0, 1, 3, 2]);
    let mut png = std::io::Cursor::new(Vec::new());
    let grey = image::ImageBuffer::from_pixel(1, 1, image::LumaA([0x4040u16, 0x8080]));
    grey.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let uri = |bytes: &[u8]| format!("data:;base64,{}", BASE64_STANDARD.encode(bytes));
    let accessor = |offset, component, shape| {
        json!({
            "bufferView": 0, "byteOffset": offset,
            "componentType": component, "count": 4, "type": shape,
        })
    };
    let file = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [material],
        "textures": [{"source": 0}],
        "images": [{"uri": uri(png.get_ref())}],
        "accessors": [
            accessor(0, 5126, "VEC3"),
            accessor(48, 5126, "VEC3"),
            accessor(96, 5126, "VEC2"),
            accessor(128, 5121, "SCALAR"),
        ],
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
        "buffers": [{"uri": uri(&buffer), "byteLength": buffer.len()}],
    });
    Loader::new().load_bytes("square", file.to_string()).unwrap()
}

#[test]
fn strips_and_fans_keep_their_winding_and_gain_no_normals() {
    let attributes = json!({"POSITION": 0, "COLOR_0": 1});
    let strip = json!({"attributes": attributes, "mode": 5});
    let fan = json!({"attributes": attributes, "mode": 6, "indices": 3});
    for primitive in [strip, fan] {
        let model = square(primitive, json!({}));
        let geometry = model.assets.meshes[0].geometry();
        let normal = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| geometry.vertices[vertex as usize].position);
            (b - a).cross(c - a)
        };
        assert_eq!(
            geometry.indices.as_chunks().0.iter().map(normal).collect::<Vec<_>>(),
            [Vec3::Z; 2]
        );
        assert!(!geometry.has_normals);
        assert_eq!(geometry.attributes[0].color.to_le_bytes(), [0, 0, 255, 255]);
    }
}

#[test]
fn tangents_are_made_only_for_a_normal_map_and_from_its_coordinates() {
    for set in 0..3 {
        let attributes = json!({"POSITION": 0, "NORMAL": 1, format!("TEXCOORD_{set}"): 2});
        let primitive = json!({"attributes": attributes, "mode": 5, "material": 0});
        let texture = json!({"index": 0, "texCoord": set});
        let plain = square(primitive.clone(), json!({"emissiveTexture": texture}));
        assert!(!plain.assets.meshes[0].geometry().has_tangents);
        let bumpy = square(primitive, json!({"normalTexture": texture}));
        let geometry = bumpy.assets.meshes[0].geometry();
        assert_eq!(geometry.has_second_uvs, set == 1);
        // U runs along +Y and V along +X, so the tangent is +Y and the handedness is 1.
        assert_eq!(geometry.attributes[0].tangent, 32767 << 16);
    }
}

#[test]
fn a_grey_picture_of_16_bits_becomes_rgba() {
    let primitive = json!({"attributes": {"POSITION": 0}, "mode": 5, "material": 0});
    let model = square(primitive, json!({"occlusionTexture": {"index": 0}}));
    let texture = &model.assets.textures[&(0, crate::ColorSpace::Linear)];
    assert_eq!(
        texture.levels(0..1, crate::scene::Encoding::Rgba8)[0].as_ref(),
        [0x40, 0x40, 0x40, 0x80]
    );
}

//! A small writer of glTF files.

use std::io::Cursor;

use base64::Engine;
use serde_json::{Value, json};
use specula::{
    glam::DVec3,
    import::{ImportError, Loader, Model, ModelInstance},
    *,
};

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl Gltf {
    /// A node named "it" with a triangle that spans 0 to 1 in X and Y.
    pub fn triangle() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}]});
        let mut gltf = Self { json, binary: Vec::new() };
        let positions = gltf.floats("VEC3", &[0., 0., 0., 1., 0., 0., 0., 1., 0.]);
        gltf.add("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
        gltf.add("nodes", json!({"name": "it", "mesh": 0}));
        gltf
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn add(&mut self, list: &str, element: Value) -> usize {
        let mut elements = self.json[list].as_array().cloned().unwrap_or_default();
        elements.push(element);
        let index = elements.len() - 1;
        self.json[list] = elements.into();
        index
    }

    pub fn add_root(&mut self, node: Value) -> usize {
        let index = self.add("nodes", node);
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
        index
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.binary.len()}]);
        self.add("bufferViews", view)
    }

    pub fn accessor<T: bytemuck::Pod>(
        &mut self,
        shape: &str,
        component: u32,
        values: &[T],
    ) -> usize {
        let width = if shape == "MAT4" { 16 } else { shape[3..].parse().unwrap_or(1) };
        let (view, count) = (self.view(bytemuck::cast_slice(values)), values.len() / width);
        let accessor =
            json!({"bufferView": view, "componentType": component, "count": count, "type": shape});
        self.add("accessors", accessor)
    }

    pub fn floats(&mut self, shape: &str, values: &[f32]) -> usize {
        self.accessor(shape, 5126, values)
    }

    /// Gives the triangle a material with `image` as its base colour.
    pub fn paint(&mut self, image: Value) {
        let source = self.add("images", image);
        let index = self.add("textures", json!({"source": source}));
        let material = json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": index}}});
        self.primitive()["material"] = self.add("materials", material).into();
    }

    /// Adds an animation of one property of node 0.
    pub fn animate(&mut self, path: &str, interpolation: &str, times: &[f32], values: &[f32]) {
        let shape = match path {
            "rotation" => "VEC4",
            "weights" => "SCALAR",
            _ => "VEC3",
        };
        self.add_animation(
            path,
            json!({"node": 0, "path": path}),
            (shape, interpolation),
            times,
            values,
        );
    }

    /// Adds an animation, named after `pointer`, that goes from one value to another in a second.
    pub fn point(&mut self, pointer: &str, from: &[f32], to: &[f32]) {
        let extensions = json!({"KHR_animation_pointer": {"pointer": pointer}});
        let target = json!({"path": "pointer", "extensions": extensions});
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][from.len() - 1];
        self.add_animation(pointer, target, (shape, "LINEAR"), &[0., 1.], &[from, to].concat());
    }

    fn add_animation(
        &mut self,
        name: &str,
        target: Value,
        (shape, interpolation): (&str, &str),
        times: &[f32],
        values: &[f32],
    ) {
        let (input, output) = (self.floats("SCALAR", times), self.floats(shape, values));
        let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
        let channels = json!([{"sampler": 0, "target": target}]);
        self.add("animations", json!({"name": name, "samplers": samplers, "channels": channels}));
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.binary.len())];
        let chunks = [[word(text.len()), *b"JSON"], [word(self.binary.len()), *b"BIN\0"]];
        let [json, binary] = chunks.each_ref().map(|chunk| chunk.as_flattened());
        [header.as_flattened(), json, &text, binary, &self.binary].concat()
    }

    pub fn load(&self) -> std::result::Result<Model, ImportError> {
        Loader::new().load_bytes("test.glb", self.glb())
    }

    pub fn show(&self) -> (Scene, ModelInstance) {
        let mut scene = Scene::new();
        let instance = self.load().unwrap().add_to(&mut scene).unwrap();
        (scene, instance)
    }

    /// A file that uses nearly everything that the importer reads.
    pub fn everything() -> Self {
        let mut gltf = Self::triangle();
        let attributes = [
            ("NORMAL", gltf.floats("VEC3", &[0., 0., 1.].repeat(3))),
            ("TEXCOORD_0", gltf.floats("VEC2", &[0., 1., 1., 1., 0., 0.])),
            ("COLOR_0", gltf.floats("VEC3", &[0.5; 9])),
            ("JOINTS_0", gltf.accessor("VEC4", 5121, &[0u8, 1, 0, 0].repeat(3))),
            ("WEIGHTS_0", gltf.floats("VEC4", &[0.5, 0.5, 0., 0.].repeat(3))),
        ];
        attributes
            .into_iter()
            .for_each(|(name, at)| gltf.primitive()["attributes"][name] = at.into());
        let (indices, values) = (gltf.view(&[1]), gltf.view(bytemuck::cast_slice(&[1f32; 3])));
        let indices = json!({"bufferView": indices, "componentType": 5121});
        let sparse = json!({"count": 1, "indices": indices, "values": {"bufferView": values}});
        let offsets = json!({"componentType": 5126, "count": 3, "type": "VEC3", "sparse": sparse});
        gltf.primitive()["targets"] = json!([{"POSITION": gltf.add("accessors", offsets)}]);
        gltf.primitive()["indices"] = gltf.accessor("SCALAR", 5123, &[0u16, 1, 2]).into();
        gltf.primitive()["mode"] = 5.into();
        let image = gltf.view(&png(2, 2));
        gltf.paint(json!({"bufferView": image}));
        let transform = json!({"KHR_texture_transform": {"rotation": 1, "texCoord": 0}});
        gltf.json["materials"][0]["normalTexture"] = json!({"index": 0, "extensions": transform});

        let identity = glam::Mat4::IDENTITY.to_cols_array();
        let binds = gltf.floats("MAT4", &identity.repeat(2));
        gltf.add_root(json!({"children": [2], "camera": 0, "matrix": identity}));
        let light = json!({"KHR_lights_punctual": {"light": 0}});
        gltf.add(
            "nodes",
            json!({"rotation": [0, 0, 0, 1], "scale": [1, 2, 1], "extensions": light}),
        );
        gltf.json["nodes"][0]["skin"] =
            gltf.add("skins", json!({"joints": [1, 2], "inverseBindMatrices": binds})).into();
        let copies = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
        gltf.add_root(json!({"mesh": 0, "weights": [0.5], "extensions": copies}));
        gltf.add("cameras", json!({"perspective": {"yfov": 1, "znear": 0.1}}));
        let spot = json!({"type": "spot", "range": 5, "spot": {"outerConeAngle": 1}});
        gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [spot]}});
        gltf.animate("rotation", "CUBICSPLINE", &[0., 1.], &[0.5; 24]);
        gltf.animate("weights", "LINEAR", &[0., 1.], &[0., 1.]);
        gltf.point(
            "/materials/0/normalTexture/extensions/KHR_texture_transform/scale",
            &[1.; 2],
            &[2.; 2],
        );
        gltf.point("/extensions/KHR_lights_punctual/lights/0/range", &[1.], &[2.]);
        gltf.point("/cameras/0/perspective/yfov", &[1.], &[2.]);
        let red = json!({"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}});
        let mappings =
            json!({"mappings": [{"material": gltf.add("materials", red), "variants": [1]}]});
        gltf.primitive()["extensions"] = json!({"KHR_materials_variants": mappings});
        gltf.json["extensions"]["KHR_materials_variants"] =
            json!({"variants": [{"name": "same"}, {"name": "red"}]});
        gltf
    }
}

pub fn png(width: u32, height: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::GrayImage::new(width, height).write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(bytes)
    )
}

/// The objects of the node named "it".
pub fn objects(scene: &Scene, instance: &ModelInstance) -> Vec<Object> {
    let ids = scene.node_objects(instance.node("it").unwrap()).unwrap();
    ids.map(|id| *scene.object(id).unwrap()).collect()
}

#[track_caller]
pub fn assert_bounds(scene: &Scene, min: [f64; 3], max: [f64; 3]) {
    let bounds = scene.bounds();
    let near = |found: DVec3, expected: [f64; 3]| found.abs_diff_eq(expected.into(), 1e-4);
    assert!(near(bounds.min, min) && near(bounds.max, max), "{bounds:?}");
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(
    result: std::result::Result<T, ImportError>,
    words: &[&str],
) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

//! The parts of glTF's JSON that specula reads. Anything else is skipped.

use std::{collections::BTreeMap, f32::consts::FRAC_PI_4, ops::Deref};

use serde::Deserialize;

use super::error::{Locate, Result};

/// The extensions that the types below cover.
pub(super) const EXTENSIONS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// The extensions that need a decoder, each with its cargo feature and whether that is on.
pub(super) const CODECS: &[(&str, &str, bool)] = &[
    ("EXT_meshopt_compression", "meshopt", cfg!(feature = "meshopt")),
    ("EXT_texture_webp", "webp", cfg!(feature = "webp")),
    ("KHR_draco_mesh_compression", "draco", cfg!(feature = "draco")),
    ("KHR_meshopt_compression", "meshopt", cfg!(feature = "meshopt")),
    ("KHR_texture_basisu", "basisu", cfg!(feature = "basisu")),
];

/// An index, size or code. glTF lets a file write it as `3`, `3.0` or `3e0`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Int(pub u32);

impl TryFrom<f64> for Int {
    type Error = String;

    fn try_from(number: f64) -> std::result::Result<Self, String> {
        let whole = Some(Self(number as u32)).filter(|whole| f64::from(whole.0) == number);
        whole.ok_or_else(|| format!("{number} is not a whole number from 0 to {}", u32::MAX))
    }
}

impl Int {
    pub fn get(self) -> usize {
        self.0 as usize
    }
}

/// An array whose elements are referred to by index.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct List<T>(pub Vec<T>);

/// An element of a [`List`].
pub(super) trait Element {
    /// The list's name in the file.
    const LIST: &str;
}

impl<T: Element> List<T> {
    /// Reads an element, and names it in any fault.
    pub fn read<'a, R>(&'a self, index: Int, read: impl FnOnce(&'a T) -> Result<R>) -> Result<R> {
        let (list, count) = (T::LIST, self.len());
        let missing = || format!("{list}[{}] does not exist: there are {count}", index.0);
        read(self.0.get(index.get()).ok_or_else(missing)?).at(format_args!("{list}[{}]", index.0))
    }

    pub fn find(&self, index: Int) -> Result<&T> {
        self.read(index, Ok)
    }

    /// Reads every element, as [`Self::read`] does.
    pub fn read_all<'a, R>(
        &'a self,
        mut read: impl FnMut(Int, &'a T) -> Result<R>,
    ) -> Result<Vec<R>> {
        let indices = (0..self.len() as u32).map(Int);
        indices.map(|index| self.read(index, |element| read(index, element))).collect()
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Defines JSON objects with camel-case keys. `Name in "list"` makes one an [`Element`]. A field is
/// required unless it is an `Option` or marked `#[serde(default)]`.
macro_rules! objects {
    ($($(#[$meta:meta])* $name:ident $(in $list:literal)? {
        $($(#[$field_meta:meta])* $field:ident: $ty:ty),* $(,)?
    })*) => {$(
        #[derive(Deserialize)]
        $(#[$meta])*
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$field_meta])* pub $field: $ty),*
        }

        $(impl Element for $name {
            const LIST: &str = $list;
        })?
    )*};
}

/// From a semantic such as `POSITION` to an accessor.
pub(super) type Attributes = BTreeMap<String, Int>;

objects! {
    #[derive(Default)]
    #[serde(default)]
    Document {
        asset: Option<Asset>,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<Int>,
        scenes: List<Scene>,
        nodes: List<Node>,
        cameras: List<Camera>,
        skins: List<Skin>,
        animations: List<Animation>,
        meshes: List<Mesh>,
        materials: List<Material>,
        textures: List<Texture>,
        samplers: List<Sampler>,
        images: List<Image>,
        accessors: List<Accessor>,
        buffer_views: List<BufferView>,
        buffers: List<Buffer>,
        extensions: DocumentExtensions,
    }
    Asset { version: String, min_version: Option<String> }
    #[derive(Default)]
    DocumentExtensions {
        #[serde(default, rename = "KHR_lights_punctual")] punctual: Lights,
        #[serde(default, rename = "KHR_materials_variants")] variants: Variants,
    }
    #[derive(Default)]
    Variants { #[serde(default)] variants: List<Variant> }
    Variant in "variants" { #[serde(default)] name: String }
    #[derive(Default)]
    Lights { #[serde(default)] lights: List<Light> }

    Scene in "scenes" { name: Option<String>, #[serde(default)] nodes: Vec<Int> }
    #[derive(Default)]
    #[serde(default)]
    Node in "nodes" {
        name: Option<Box<str>>,
        children: Box<[Int]>,
        matrix: Option<Box<[f64; 16]>>,
        translation: [f64; 3],
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        mesh: Option<Int>,
        skin: Option<Int>,
        camera: Option<Int>,
        weights: Option<Box<[f32]>>,
        extensions: Option<Box<NodeExtensions>>,
    }
    NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")] light: Option<NodeLight>,
        #[serde(rename = "KHR_node_visibility")] visibility: Option<Visibility>,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<Instancing>,
    }
    NodeLight { light: Int }
    Visibility { visible: Option<bool> }
    Instancing { #[serde(default)] attributes: Attributes }
    Skin in "skins" { joints: Vec<Int>, inverse_bind_matrices: Option<Int> }

    #[derive(Clone, Copy)]
    Camera in "cameras" { perspective: Option<Perspective>, orthographic: Option<Orthographic> }
    #[derive(Clone, Copy)]
    Perspective { yfov: f32, znear: f32 }
    #[derive(Clone, Copy)]
    Orthographic { ymag: f32, znear: f32, zfar: f32 }
    Light in "lights" {
        r#type: LightType,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        #[serde(default)] spot: Spot,
    }
    #[serde(default)]
    Spot { inner_cone_angle: f32, outer_cone_angle: f32 }

    Animation in "animations" {
        name: Option<String>,
        #[serde(default)] channels: List<Channel>,
        #[serde(default)] samplers: List<AnimationSampler>,
    }
    Channel in "channels" { sampler: Int, target: Target }
    Target { node: Option<Int>, path: String, extensions: Option<Box<TargetExtensions>> }
    TargetExtensions { #[serde(rename = "KHR_animation_pointer")] pointer: Option<Pointer> }
    Pointer { pointer: String }
    AnimationSampler in "samplers" {
        input: Int,
        output: Int,
        #[serde(default)] interpolation: Interpolation,
    }

    Mesh in "meshes" { primitives: List<Primitive>, #[serde(default)] weights: Vec<f32> }
    Primitive in "primitives" {
        attributes: Attributes,
        indices: Option<Int>,
        material: Option<Int>,
        mode: Option<Int>,
        #[serde(default)] targets: Vec<Attributes>,
        #[serde(default)] extensions: PrimitiveExtensions,
    }
    #[derive(Default)]
    PrimitiveExtensions {
        #[cfg(feature = "draco")]
        #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>,
        #[serde(default, rename = "KHR_materials_variants")] variants: Mappings,
    }
    #[derive(Default)]
    Mappings { #[serde(default)] mappings: List<Mapping> }
    Mapping in "mappings" { material: Int, variants: Vec<Int> }
    #[cfg(feature = "draco")]
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    Draco { buffer_view: Int, attributes: Attributes }

    #[derive(Default)]
    #[serde(default)]
    Material in "materials" {
        pbr_metallic_roughness: Pbr,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: [f32; 3],
        alpha_mode: AlphaMode,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    #[derive(Default)]
    Pbr {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureUse>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureUse>,
    }
    #[derive(Default)]
    MaterialExtensions {
        #[serde(default, rename = "KHR_materials_emissive_strength")] emission: Emission,
        #[serde(default, rename = "KHR_materials_ior")] refraction: Refraction,
        #[serde(default, rename = "KHR_materials_transmission")] transmission: Transmission,
        #[serde(default, rename = "KHR_materials_volume")] volume: Volume,
        #[serde(flatten)] layers: super::layers::Layers,
    }
    #[derive(Default)]
    Refraction { ior: Option<f32> }
    #[derive(Default)]
    #[serde(default)]
    Transmission { transmission_factor: f32, transmission_texture: Option<TextureUse> }
    #[derive(Default)]
    #[serde(default)]
    Volume {
        thickness_factor: f32,
        thickness_texture: Option<TextureUse>,
        attenuation_color: Option<[f32; 3]>,
        attenuation_distance: Option<f32>,
    }
    #[derive(Default)]
    Emission { emissive_strength: Option<f32> }
    TextureUse {
        index: Int,
        #[serde(default)] tex_coord: Int,
        scale: Option<f32>,
        strength: Option<f32>,
        #[serde(default)] extensions: TextureUseExtensions,
    }
    #[derive(Default)]
    TextureUseExtensions {
        #[serde(default, rename = "KHR_texture_transform")] transform: TextureTransform,
    }
    #[derive(Default)]
    #[serde(default)]
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<Int>,
    }
    Texture in "textures" {
        source: Option<Int>,
        sampler: Option<Int>,
        #[serde(default)] extensions: TextureExtensions,
    }
    #[derive(Default)]
    TextureExtensions {
        #[serde(default, rename = "KHR_texture_basisu")] basisu: OtherImage,
        #[serde(default, rename = "EXT_texture_webp")] webp: OtherImage,
    }
    #[derive(Default)]
    OtherImage { source: Option<Int> }
    #[derive(Clone, Copy, Default)]
    Sampler in "samplers" {
        mag_filter: Option<Int>,
        min_filter: Option<Int>,
        wrap_s: Option<Int>,
        wrap_t: Option<Int>,
    }
    Image in "images" { uri: Option<String>, buffer_view: Option<Int> }

    Accessor in "accessors" {
        buffer_view: Option<Int>,
        #[serde(default)] byte_offset: Int,
        component_type: Int,
        #[serde(default)] normalized: bool,
        count: Int,
        r#type: Shape,
        sparse: Option<Box<Sparse>>,
        /// Packed elements, in place of a view.
        #[serde(skip)] decoded: Option<Box<[u8]>>,
    }
    Sparse { count: Int, indices: SparseIndices, values: SparseValues }
    SparseIndices { buffer_view: Int, #[serde(default)] byte_offset: Int, component_type: Int }
    SparseValues { buffer_view: Int, #[serde(default)] byte_offset: Int }
    BufferView in "bufferViews" {
        buffer: Int,
        #[serde(default)] byte_offset: Int,
        byte_length: Int,
        #[serde(default)] byte_stride: Int,
        #[cfg(feature = "meshopt")] #[serde(default)] extensions: ViewExtensions,
        /// Its bytes, in place of those in its buffer.
        #[serde(skip)] decoded: Option<Vec<u32>>,
    }
    #[cfg(feature = "meshopt")]
    #[derive(Default)]
    ViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<Box<Meshopt>>,
    }
    #[cfg(feature = "meshopt")]
    Meshopt {
        buffer: Int,
        #[serde(default)] byte_offset: Int,
        byte_length: Int,
        byte_stride: Int,
        count: Int,
        mode: String,
        filter: Option<String>,
    }
    Buffer in "buffers" {
        uri: Option<String>,
        byte_length: Int,
        #[serde(default)] extensions: BufferExtensions,
    }
    #[derive(Default)]
    BufferExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
        meshopt: Option<MeshoptBuffer>,
    }
    MeshoptBuffer { #[serde(default)] fallback: bool }
}

impl Default for Spot {
    fn default() -> Self {
        Self { inner_cone_angle: 0.0, outer_cone_angle: FRAC_PI_4 }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum LightType {
    Directional,
    Point,
    Spot,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Shape {
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

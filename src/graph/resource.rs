//! Handles to the buffers and textures of a frame that is being planned.

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

use super::StructurePart;

/// Names a resource from frame to frame. The number tells apart those of one name.
pub(crate) type Key = (&'static str, u32);

/// How long a resource's contents last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// Starts the frame undefined, and is allocated only if a node that runs uses it.
    Frame,
    /// Starts as zeros, and lasts for as long as every frame asks for it. Growing a buffer or
    /// adding layers to a texture keeps what it holds.
    Kept,
    /// The same, but part of the scene's copy, which all its views share.
    Scene,
    /// One of the caller's textures. The number in its key is a `TargetSlot`.
    Target,
}

#[derive(Debug)]
pub(crate) struct Resource {
    pub key: Key,
    pub lifetime: Lifetime,
    pub shape: Shape,
    /// The first and last node that use it.
    pub uses: Option<(usize, usize)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shape {
    Buffer { size: u64, zeroed: bool },
    Texture(TextureDesc),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureDesc {
    pub size: UVec2,
    /// The depth of a 3D texture.
    pub layers: u32,
    pub levels: u32,
    pub format: TextureFormat,
    pub usage: TextureUsages,
    pub dimension: TextureViewDimension,
}

impl TextureDesc {
    /// A 2D texture that compute shaders write.
    pub fn new(size: UVec2, format: TextureFormat) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING;
        Self { size, layers: 1, levels: 1, format, usage, dimension: TextureViewDimension::D2 }
    }

    pub fn array(self, layers: u32) -> Self {
        Self { layers, dimension: TextureViewDimension::D2Array, ..self }
    }

    pub fn cube(self) -> Self {
        Self { layers: 6, dimension: TextureViewDimension::Cube, ..self }
    }

    pub fn volume(self, depth: u32) -> Self {
        Self { layers: depth, dimension: TextureViewDimension::D3, ..self }
    }

    pub fn levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }

    /// Written by draws instead.
    pub fn attachment(self) -> Self {
        self.written_by(TextureUsages::RENDER_ATTACHMENT)
    }

    /// Written from the CPU instead.
    pub fn uploaded(self) -> Self {
        self.written_by(TextureUsages::COPY_DST | TextureUsages::COPY_SRC)
    }

    /// Copied from and to as well.
    pub fn copied(self) -> Self {
        self.written_by(self.usage | TextureUsages::COPY_SRC | TextureUsages::COPY_DST)
    }

    /// Written with atomic operations too.
    pub fn atomic(self) -> Self {
        self.written_by(TextureUsages::STORAGE_BINDING | TextureUsages::STORAGE_ATOMIC)
    }

    fn written_by(self, usage: TextureUsages) -> Self {
        Self { usage: usage | TextureUsages::TEXTURE_BINDING, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Buffer {
    pub id: usize,
}

/// A texture, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Texture {
    pub id: usize,
    /// Of its first level.
    pub size: UVec2,
    pub format: TextureFormat,
    pub part: Part,
}

/// Which level and layer; `None` is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub level: Option<u16>,
    pub layer: Option<u16>,
}

impl Texture {
    pub fn level(self, level: u32) -> Self {
        let size = (self.size >> level).max(UVec2::ONE);
        Self { size, part: Part { level: Some(level as u16), ..self.part }, ..self }
    }

    pub fn layer(self, layer: u32) -> Self {
        Self { part: Part { layer: Some(layer as u16), ..self.part }, ..self }
    }
}

/// Two textures that swap places in every frame.
#[derive(Clone, Copy)]
pub(crate) struct History {
    /// What the last frame wrote, if `valid`.
    pub previous: Texture,
    pub current: Texture,
    pub valid: bool,
}

/// Anything that a shader can be given.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Handle {
    Buffer(Buffer),
    Texture(Texture),
    Structure(StructurePart),
}

impl Handle {
    pub fn id(self) -> Option<usize> {
        match self {
            Self::Buffer(Buffer { id }) | Self::Texture(Texture { id, .. }) => Some(id),
            Self::Structure(_) => None,
        }
    }
}

impl From<StructurePart> for Handle {
    fn from(part: StructurePart) -> Self {
        Self::Structure(part)
    }
}

impl From<Buffer> for Handle {
    fn from(buffer: Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl From<Texture> for Handle {
    fn from(texture: Texture) -> Self {
        Self::Texture(texture)
    }
}

//! Depth, normals and ids, read back.

use glam::{DVec3, UVec2, Vec3};
use half::f16;
use rustc_hash::FxHashMap;

use crate::{FrameView, Item, Scene};

/// The opaque surface at the centre of each pixel, as in [`Targets`](crate::Targets).
#[derive(Clone, Debug, PartialEq)]
pub struct Surfaces {
    view: FrameView,
    depths: Vec<f32>,
    normals: Vec<[f16; 4]>,
    ids: Vec<u32>,
    items: FxHashMap<u32, Option<Item>>,
}

/// What one pixel shows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// What it belongs to.
    pub item: Item,
    /// In metres, along the camera's axis.
    pub distance: f32,
    /// In the world.
    pub position: DVec3,
    /// The shading normal, along the world's axes.
    pub normal: Vec3,
    /// Perceptual, with what is added against sparkle.
    pub roughness: f32,
}

impl Surfaces {
    pub(super) fn new(
        scene: &Scene,
        view: FrameView,
        depths: Vec<f32>,
        normals: Vec<[f16; 4]>,
        ids: Vec<u32>,
    ) -> Self {
        let mut items = FxHashMap::default();
        for &id in &ids {
            items.entry(id).or_insert_with(|| scene.identify(id));
        }
        Self { view, depths, normals, ids, items }
    }

    /// The width and the height.
    pub fn size(&self) -> UVec2 {
        self.view.size
    }

    /// Counted from the top left. `None` for the background, and outside the picture.
    pub fn at(&self, pixel: impl Into<UVec2>) -> Option<Surface> {
        let (pixel, size) = (pixel.into(), self.size());
        let index = pixel.cmplt(size).all().then(|| (pixel.y * size.x + pixel.x) as usize)?;
        let item = self.items[&self.ids[index]]?;
        let distance = self.view.distance(self.depths[index]);
        let [x, y, z, roughness] = self.normals[index].map(f16::to_f32);
        let position = self.view.position(pixel, distance);
        Some(Surface { item, distance, position, normal: Vec3::new(x, y, z), roughness })
    }

    /// Each pixel that shows something, row by row from the top.
    pub fn iter(&self) -> impl Iterator<Item = (UVec2, Surface)> {
        let size = self.size();
        let pixels = (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)));
        pixels.filter_map(|pixel| Some((pixel, self.at(pixel)?)))
    }
}

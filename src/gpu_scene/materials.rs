//! One GPU record for each material.

use glam::{Vec3, Vec4};

use super::{
    layers::{self, LayersRecord},
    records::Records,
    texture_pages::TexturePages,
};
use crate::{
    AlphaMode, Filter, Material, Scene, TextureSlot, UvSet, Wrap,
    graph::{Buffer, Graph},
    scene::{Cursor, extinction},
    shader_types::{shader_constants, shader_struct},
};

shader_constants! { MATERIAL_CONSTANTS;
    SLOT_BASE_COLOR = 0;
    SLOT_METALLIC_ROUGHNESS = 1;
    SLOT_NORMAL = 2;
    SLOT_OCCLUSION = 3;
    SLOT_EMISSIVE = 4;
    SLOT_TRANSMISSION = 5;
    SLOT_THICKNESS = 6;
    SLOT_SPECULAR = 7;
    SLOT_SPECULAR_COLOR = 8;
    SLOT_GLOSSINESS = 9;
    SLOT_COAT = 10;
    SLOT_COAT_ROUGHNESS = 11;
    SLOT_COAT_NORMAL = 12;
    SLOT_SHEEN_COLOR = 13;
    SLOT_SHEEN_ROUGHNESS = 14;
    SLOT_FILM = 15;
    SLOT_FILM_THICKNESS = 16;
    SLOT_ANISOTROPY = 17;
    SLOT_TRANSLUCENCY = 18;
    SAMPLE_PAGE_MASK = 0xf;
    SAMPLE_SECOND_UVS = 1 << 4;
    SAMPLE_NEAREST = 1 << 5;
    /// For U; the next bit is for V.
    SAMPLE_CLAMP = 1 << 6;
    /// Likewise. It comes with `SAMPLE_CLAMP`.
    SAMPLE_MIRROR = 1 << 8;
    SAMPLE_NO_MIPMAPS = 1 << 10;
    /// Four bits: how many of the finest levels have not been uploaded yet.
    SAMPLE_MISSING_SHIFT = 12;
    SAMPLE_LAYER_SHIFT = 16;
}

shader_struct! {
    pub(crate) struct SlotRecord {
        u_from_uv: Vec3,
        sampling: u32,
        v_from_uv: Vec3,
        /// Width and height as two u16.
        size: u32,
    }

    pub(crate) struct MaterialRecord {
        base_color: Vec4,
        emissive: Vec3,
        /// Negative if it is blended.
        alpha_cutoff: f32,
        metallic: f32,
        roughness: f32,
        normal_scale: f32,
        occlusion_strength: f32,
        /// A bit for each slot that has a texture.
        textured: u32,
        ior: f32,
        transmission: f32,
        thickness: f32,
        extinction: Vec3,
        pad: u32,
        layers: LayersRecord,
        slots: [SlotRecord; 20],
    }
}

#[derive(Default)]
pub(super) struct Materials {
    cursor: Cursor,
    records: Records<MaterialRecord>,
    /// How many of them have layers.
    layered: usize,
}

impl Materials {
    pub fn have_layers(&self) -> bool {
        self.layered > 0
    }

    pub fn sync(
        &mut self,
        scene: &Scene,
        pages: &TexturePages,
        textures_moved: bool,
        graph: &mut Graph,
    ) -> Buffer {
        if textures_moved {
            self.cursor = Cursor::default();
        }
        for (index, material) in scene.materials.changes(&mut self.cursor) {
            let new = material.map(|material| record(scene, material, pages)).unwrap_or_default();
            self.layered += usize::from(new.layers.kinds != 0);
            self.layered -= usize::from(self.records.get(index).layers.kinds != 0);
            self.records.set(index, new);
        }
        self.records.flush("materials", graph)
    }
}

fn record(scene: &Scene, material: &Material, pages: &TexturePages) -> MaterialRecord {
    let slots = material.slots();
    MaterialRecord {
        base_color: material.base_color.clamp(Vec4::ZERO, Vec4::ONE),
        emissive: material.emissive.max(Vec3::ZERO),
        alpha_cutoff: match material.alpha_mode {
            AlphaMode::Blend => -1.0,
            mode => mode.cutoff().unwrap_or(0.0).max(0.0),
        },
        metallic: material.metallic.clamp(0.0, 1.0),
        roughness: material.roughness.clamp(0.0, 1.0),
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength.clamp(0.0, 1.0),
        textured: (0..).zip(slots).map(|(bit, slot)| u32::from(slot.is_some()) << bit).sum(),
        ior: material.ior.min(1e6),
        transmission: material.transmission.clamp(0.0, 1.0),
        thickness: material.thickness.max(0.0),
        extinction: extinction(material.attenuation_color, material.attenuation_distance),
        pad: 0,
        layers: layers::record(material),
        slots: slots
            .map(|slot| slot.map(|slot| slot_record(scene, slot, pages)).unwrap_or_default()),
    }
}

pub(super) fn slot_record(scene: &Scene, slot: &TextureSlot, pages: &TexturePages) -> SlotRecord {
    let (page, layer) = pages.place(slot.texture);
    let [wrap_u, wrap_v] = slot.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 0,
        Wrap::Clamp => SAMPLE_CLAMP,
        Wrap::Mirror => SAMPLE_CLAMP | SAMPLE_MIRROR,
    });
    let second = SAMPLE_SECOND_UVS * u32::from(slot.uv_set == UvSet::Second);
    let nearest = SAMPLE_NEAREST * u32::from(slot.filter == Filter::Nearest);
    let no_mipmaps = SAMPLE_NO_MIPMAPS * u32::from(!slot.mipmaps);
    let missing = pages.missing_levels(scene, slot.texture).min(15) << SAMPLE_MISSING_SHIFT;
    let size = pages.grid(scene, slot.texture).min(glam::UVec2::splat(0xffff));
    let transform = glam::Mat3::from(slot.transform);
    SlotRecord {
        u_from_uv: transform.row(0),
        sampling: page
            | missing
            | second
            | nearest
            | no_mipmaps
            | wrap_u
            | wrap_v << 1
            | layer << SAMPLE_LAYER_SHIFT,
        v_from_uv: transform.row(1),
        size: size.x | size.y << 16,
    }
}

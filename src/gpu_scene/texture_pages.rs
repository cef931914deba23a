//! Packs all material textures into the few array textures that WebGPU lets one shader see.
//!
//! A page holds textures of one size and colour space. While a scene has more kinds than there are
//! pages, the two that cost least to join are enlarged to a common size.

use std::collections::BTreeMap;

use glam::UVec2;
use wgpu::TextureFormat;

use super::records::slot;
use crate::{
    ColorSpace, Error, Result, Scene, TextureId,
    gpu::Capabilities,
    graph::{Graph, Texture, TextureDesc},
    scene::Cursor,
};

pub(super) const PAGES: usize = 8;
pub(super) const PAGE_NAMES: [&str; PAGES] =
    ["page0", "page1", "page2", "page3", "page4", "page5", "page6", "page7"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    color_space: ColorSpace,
    size: [u32; 2],
}

impl Kind {
    /// A texture too large for the device loses its finest levels.
    fn of(texture: &crate::Texture, max_size: u32) -> Self {
        let mut sizes = texture.levels.iter().map(|level| level.size);
        let size = sizes.find(|size| size.max_element() <= max_size).unwrap_or(UVec2::ONE);
        Self { color_space: texture.color_space, size: size.into() }
    }

    fn texels(self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1])
    }

    fn joined(self, other: Self) -> Option<Self> {
        let size = UVec2::from(self.size).max(other.size.into()).into();
        (self.color_space == other.color_space).then_some(Self { size, ..self })
    }
}

struct Page {
    kind: Kind,
    /// Which of its layers hold a texture.
    taken: Vec<bool>,
    /// The layers of the GPU texture.
    capacity: u32,
}

#[derive(Default)]
pub(super) struct TexturePages {
    cursor: Cursor,
    pages: [Option<Page>; PAGES],
    /// Each texture's page and layer.
    places: Vec<Option<(u32, u32)>>,
}

impl TexturePages {
    pub fn place(&self, texture: TextureId) -> (u32, u32) {
        self.places[texture.index() as usize].expect("every texture has been placed")
    }

    /// The pages, and whether any texture has been placed anew.
    pub fn sync(
        &mut self,
        scene: &Scene,
        limits: &Capabilities,
        graph: &mut Graph,
    ) -> Result<([Texture; PAGES], bool)> {
        let changed: Vec<_> =
            scene.textures.changes(&mut self.cursor).map(|(index, _)| index).collect();
        changed.iter().for_each(|&index| self.evict(index));
        let arrivals = if changed.is_empty() { Vec::new() } else { self.arrange(scene, limits)? };

        let desc = |size, format| TextureDesc::new(size, format).uploaded();
        let (blank, _) = graph
            .kept_texture(("blank page", 0), desc(UVec2::ONE, TextureFormat::Rgba8Unorm).array(1));
        let textures = std::array::from_fn(|index| {
            let Some(page) = &mut self.pages[index] else { return blank };
            let (size, layers) = (UVec2::from(page.kind.size), page.taken.len() as u32);
            if layers > page.capacity {
                page.capacity = layers.max(page.capacity * 3 / 2).min(limits.max_texture_layers);
            }
            let format = match page.kind.color_space {
                ColorSpace::Srgb => TextureFormat::Rgba8UnormSrgb,
                ColorSpace::Linear => TextureFormat::Rgba8Unorm,
            };
            let desc =
                desc(size, format).array(page.capacity).levels(size.max_element().ilog2() + 1);
            graph.kept_texture(("texture page", index as u32), desc).0
        });
        for &id in &arrivals {
            let (page, layer) = self.place(id);
            upload(&scene.textures[id], textures[page as usize].layer(layer), graph);
        }
        Ok((textures, !arrivals.is_empty()))
    }

    /// Gives every texture a place, moving as few as it can, and returns those that have a new one.
    fn arrange(&mut self, scene: &Scene, limits: &Capabilities) -> Result<Vec<TextureId>> {
        let textures = scene
            .textures
            .iter()
            .map(|(id, texture)| (id, Kind::of(texture, limits.max_texture_size)));
        let textures: Vec<_> = textures.collect();
        let homes =
            choose_homes(textures.iter().map(|(_, kind)| *kind), limits.max_texture_layers)?;
        for (id, kind) in &textures {
            let page = self.places[id.index() as usize]
                .and_then(|(page, _)| self.pages[page as usize].as_ref());
            if page.is_some_and(|page| page.kind != homes[kind]) {
                self.evict(id.index());
            }
        }
        for page in &mut self.pages {
            page.take_if(|page| !page.taken.contains(&true));
        }
        let mut arrivals = Vec::new();
        for (id, kind) in &textures {
            if self.places[id.index() as usize].is_none() {
                let Some(place) = self.find_room(homes[kind], limits.max_texture_layers) else {
                    // Removals have left holes in too many pages. From a clean start, all fit.
                    self.pages = Default::default();
                    self.places.fill(None);
                    return self.arrange(scene, limits);
                };
                self.places[id.index() as usize] = Some(place);
                arrivals.push(*id);
            }
        }
        Ok(arrivals)
    }

    fn find_room(&mut self, kind: Kind, max_layers: u32) -> Option<(u32, u32)> {
        let has_room = |page: &Page| {
            page.kind == kind
                && (page.taken.len() < max_layers as usize || page.taken.contains(&false))
        };
        let existing = self.pages.iter().position(|page| page.as_ref().is_some_and(has_room));
        let index = existing.or_else(|| self.pages.iter().position(Option::is_none))?;
        let page = self.pages[index].get_or_insert(Page { kind, taken: Vec::new(), capacity: 0 });
        let layer = page.taken.iter().position(|taken| !taken).unwrap_or(page.taken.len()) as u32;
        *slot(&mut page.taken, layer, || false) = true;
        Some((index as u32, layer))
    }

    fn evict(&mut self, texture: u32) {
        if let Some((page, layer)) = slot(&mut self.places, texture, || None).take()
            && let Some(page) = &mut self.pages[page as usize]
        {
            page.taken[layer as usize] = false;
        }
    }
}

/// For each kind of texture, the kind of page that holds it.
fn choose_homes(
    textures: impl Iterator<Item = Kind>,
    max_layers: u32,
) -> Result<BTreeMap<Kind, Kind>> {
    let mut counts = BTreeMap::<Kind, u64>::new();
    textures.for_each(|kind| *counts.entry(kind).or_default() += 1);
    let mut homes: BTreeMap<_, _> = counts.keys().map(|&kind| (kind, kind)).collect();
    while counts.values().map(|count| count.div_ceil(max_layers.into())).sum::<u64>() > PAGES as u64
    {
        let pairs = counts.keys().flat_map(|&a| counts.range(..a).map(move |(&b, _)| (a, b)));
        let waste = |kind: Kind, home: Kind| (home.texels() - kind.texels()) * counts[&kind];
        let joins = pairs.filter_map(|(a, b)| Some((a, b, a.joined(b)?)));
        let Some((a, b, home)) = joins.min_by_key(|&(a, b, home)| waste(a, home) + waste(b, home))
        else {
            let (needed, limit) = (counts.values().sum(), PAGES as u64 * u64::from(max_layers));
            return Err(Error::DeviceLimit {
                what: "the number of textures".into(),
                needed,
                limit,
            });
        };
        let moved: u64 = [a, b].iter().filter_map(|kind| counts.remove(kind)).sum();
        *counts.entry(home).or_default() += moved;
        homes.values_mut().filter(|old| [a, b].contains(old)).for_each(|old| *old = home);
    }
    Ok(homes)
}

fn upload(texture: &crate::Texture, layer: Texture, graph: &mut Graph) {
    struct SharedLevel(crate::Texture, usize);
    impl AsRef<[u8]> for SharedLevel {
        fn as_ref(&self) -> &[u8] {
            &self.0.levels[self.1].texels
        }
    }
    for level in 0..=layer.size.max_element().ilog2() {
        let destination = layer.level(level);
        let covering = texture.levels.iter().rposition(|it| it.size.cmpge(destination.size).all());
        let index = covering.unwrap_or(0);
        let source = &texture.levels[index];
        if source.size == destination.size {
            graph.upload_texture(destination, SharedLevel(texture.clone(), index));
        } else {
            let picture = image::ImageBuffer::<image::Rgba<u8>, _>::from_raw(
                source.size.x,
                source.size.y,
                &*source.texels,
            );
            let (width, height) = destination.size.into();
            let filter = image::imageops::FilterType::Triangle;
            let resized =
                image::imageops::resize(&picture.expect("a level is whole"), width, height, filter);
            graph.upload_texture(destination, resized.into_raw());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(width: u32, height: u32) -> Kind {
        Kind { color_space: ColorSpace::Srgb, size: [width, height] }
    }

    #[test]
    fn only_the_cheapest_kinds_are_joined_and_none_shrinks() {
        let kinds: Vec<_> =
            (3..12).map(|power| kind(1 << power, 1 << power)).chain([kind(4, 16)]).collect();
        let homes = choose_homes(kinds.iter().copied(), 256).unwrap();
        let moved: Vec<_> = homes.iter().filter(|(kind, home)| kind != home).collect();
        assert_eq!(moved, [(&kind(4, 16), &kind(16, 16)), (&kind(8, 8), &kind(16, 16))]);
    }

    #[test]
    fn more_textures_than_layers_are_refused() {
        let many = |count| choose_homes(std::iter::repeat_n(kind(4, 4), count), 256);
        assert!(many(2048).is_ok());
        assert!(matches!(many(2049), Err(Error::DeviceLimit { needed: 2049, limit: 2048, .. })));
    }
}

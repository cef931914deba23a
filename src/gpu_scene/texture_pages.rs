//! Packs all material textures into the few array textures that WebGPU lets one shader see.
//!
//! A page holds textures of one size and format. While a scene has more kinds than there are
//! pages, the two that cost least to join are enlarged to a common size.

use std::collections::{BTreeMap, BTreeSet};

use glam::UVec2;
use wgpu::{AstcBlock, AstcChannel, TextureFormat};

use super::{
    records::slot,
    texture_uploads::{Delivery, deliver},
};
use crate::{
    ColorSpace, Error, Filter, Result, Scene, TextureId,
    gpu::Capabilities,
    graph::{Graph, Texture, TextureDesc},
    scene::{Cursor, Encoding},
};

pub(super) const PAGES: usize = 8;
pub(super) const PAGE_NAMES: [&str; PAGES] =
    ["page0", "page1", "page2", "page3", "page4", "page5", "page6", "page7"];

/// Choosing what to join takes cubic time, so more sizes are first rounded to powers of two.
const MOST_KINDS_COMPARED: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    color_space: ColorSpace,
    size: [u32; 2],
    encoding: Encoding,
}

impl Kind {
    /// A texture too large for the device loses its finest levels.
    fn of(texture: &crate::Texture, limits: &Capabilities) -> Self {
        let fits = |size: &UVec2| size.max_element() <= limits.max_texture_size;
        let size = texture.level_sizes().find(fits).unwrap_or(UVec2::ONE);
        let in_blocks = texture.is_compressed() && size % 4 == UVec2::ZERO;
        let encoding = if in_blocks { limits.compression } else { Encoding::Rgba8 };
        Self { color_space: texture.color_space, size: size.into(), encoding }
    }

    fn bytes(self) -> u64 {
        self.encoding.bytes(self.size.into())
    }

    /// Blocks cannot be enlarged, so what is joined is not compressed.
    fn joined(self, other: Self) -> Option<Self> {
        let size = UVec2::from(self.size).max(other.size.into()).into();
        let joined = Self { size, encoding: Encoding::Rgba8, ..self };
        (self.color_space == other.color_space).then_some(joined)
    }

    fn rounded_up(self, largest: u32) -> Self {
        let size = self.size.map(|side| side.next_power_of_two().min(largest));
        if size == self.size { self } else { Self { size, encoding: Encoding::Rgba8, ..self } }
    }

    fn format(self) -> TextureFormat {
        let linear = match self.encoding {
            Encoding::Rgba8 => TextureFormat::Rgba8Unorm,
            Encoding::Bc7 => TextureFormat::Bc7RgbaUnorm,
            Encoding::Astc => {
                TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm }
            }
            Encoding::Etc2 => TextureFormat::Etc2Rgba8Unorm,
        };
        if self.color_space == ColorSpace::Srgb { linear.add_srgb_suffix() } else { linear }
    }

    /// How many fit into one page. Mipmaps add a third.
    fn per_page(self, limits: &Capabilities) -> u32 {
        let fitting = limits.max_texture_bytes / (self.bytes() * 4 / 3);
        fitting.clamp(1, limits.max_texture_layers.into()) as u32
    }

    fn levels(self) -> u32 {
        UVec2::from(self.size).max_element().ilog2() + 1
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
    /// By index, the textures that lack levels, and how many.
    incomplete: BTreeMap<u32, (TextureId, u32)>,
    material_cursor: Cursor,
    /// By index, the textures that some material shows unfiltered. Enlarging must not blur them.
    blocky: BTreeSet<u32>,
}

impl TexturePages {
    pub fn place(&self, texture: TextureId) -> (u32, u32) {
        self.places[texture.index() as usize].expect("every texture has been placed")
    }

    /// The pages, and whether records made earlier may be out of date. `budget` is in bytes.
    pub fn sync(
        &mut self,
        scene: &Scene,
        limits: &Capabilities,
        budget: u64,
        graph: &mut Graph,
    ) -> Result<([Texture; PAGES], bool)> {
        let before = self.cursor;
        let changed: Vec<_> = scene.textures.changed_slots(&mut self.cursor).collect();
        // Only a material that has changed since can use a texture that is new.
        let is_old = |index: u32| scene.textures.held_since(before, index).is_some();
        for &index in &changed {
            self.evict(index);
            self.blocky.remove(&index);
        }
        let mut arrivals = Vec::new();
        if !changed.is_empty() {
            arrivals = self.arrange(scene, limits)?;
        }
        if changed.iter().copied().any(is_old) {
            self.material_cursor = Cursor::default();
        }
        arrivals.extend(self.newly_blocky(scene));

        let desc = |size, format| TextureDesc::new(size, format).uploaded();
        let (blank, _) = graph
            .kept_texture(("blank page", 0), desc(UVec2::ONE, TextureFormat::Rgba8Unorm).array(1));
        let textures = std::array::from_fn(|index| {
            let Some(page) = &mut self.pages[index] else { return blank };
            let (size, layers) = (UVec2::from(page.kind.size), page.taken.len() as u32);
            if layers > page.capacity {
                page.capacity = layers.max(page.capacity * 3 / 2).min(page.kind.per_page(limits));
            }
            let desc = desc(size, page.kind.format()).array(page.capacity);
            graph.kept_texture(("texture page", index as u32), desc.levels(page.kind.levels())).0
        });
        for id in arrivals {
            self.incomplete.insert(id.index(), (id, self.kind(id).levels()));
        }
        let delivery = |&(texture, missing): &(TextureId, u32)| {
            let (page, layer) = self.place(texture);
            let layer = textures[page as usize].layer(layer);
            let blocky = self.blocky.contains(&texture.index());
            Delivery { texture, layer, encoding: self.kind(texture).encoding, blocky, missing }
        };
        let mut deliveries: Vec<_> = self.incomplete.values().map(delivery).collect();
        if deliveries.is_empty() {
            return Ok((textures, false));
        }
        deliver(scene, &mut deliveries, budget, graph);
        let waiting = deliveries.iter().filter(|it| it.missing > 0);
        self.incomplete =
            waiting.map(|it| (it.texture.index(), (it.texture, it.missing))).collect();
        Ok((textures, deliveries.iter().any(|it| is_old(it.texture.index()))))
    }

    /// How many textures lack some of their levels.
    pub fn waiting(&self) -> usize {
        self.incomplete.len()
    }

    /// How many of a texture's own finest levels must not be sampled yet.
    pub fn missing_levels(&self, scene: &Scene, texture: TextureId) -> u32 {
        self.incomplete.get(&texture.index()).map_or(0, |&(_, missing)| {
            let own = scene.textures[texture].level_sizes().count() as u32;
            missing + own.saturating_sub(self.kind(texture).levels())
        })
    }

    /// The texels that addressing counts in: its own, or its page's where those are sharp blocks.
    pub fn grid(&self, scene: &Scene, texture: TextureId) -> UVec2 {
        let own = scene.textures[texture].size();
        let blocky = self.blocky.contains(&texture.index());
        if blocky { own.max(self.kind(texture).size.into()) } else { own }
    }

    /// The enlarged textures that have just got their first unfiltered use.
    fn newly_blocky(&mut self, scene: &Scene) -> Vec<TextureId> {
        let materials = scene.materials.changes(&mut self.material_cursor).filter_map(|it| it.1);
        let slots = materials.flat_map(|material| material.slots()).flatten();
        let mut textures: Vec<_> =
            slots.filter(|slot| slot.filter == Filter::Nearest).map(|slot| slot.texture).collect();
        textures.retain(|&id| {
            self.blocky.insert(id.index()) && self.grid(scene, id) != scene.textures[id].size()
        });
        textures
    }

    fn kind(&self, texture: TextureId) -> Kind {
        self.pages[self.place(texture).0 as usize].as_ref().expect("a page in use exists").kind
    }

    /// Gives every texture a place, moving as few as it can, and returns those that have a new one.
    fn arrange(&mut self, scene: &Scene, limits: &Capabilities) -> Result<Vec<TextureId>> {
        let textures = scene.textures.iter().map(|(id, texture)| (id, Kind::of(texture, limits)));
        let textures: Vec<_> = textures.collect();
        let homes = choose_homes(textures.iter().map(|(_, kind)| *kind), limits)?;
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
                let Some(place) = self.find_room(homes[kind], homes[kind].per_page(limits)) else {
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
        self.incomplete.remove(&texture);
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
    limits: &Capabilities,
) -> Result<BTreeMap<Kind, Kind>> {
    let textures: Vec<_> = textures.collect();
    let mut homes: BTreeMap<_, _> = textures.iter().map(|&kind| (kind, kind)).collect();
    if homes.len() > MOST_KINDS_COMPARED {
        let largest = homes.keys().flat_map(|kind| kind.size).max().unwrap_or(1);
        homes.values_mut().for_each(|home| *home = home.rounded_up(largest));
    }
    let mut counts = BTreeMap::<Kind, u64>::new();
    textures.iter().for_each(|kind| *counts.entry(homes[kind]).or_default() += 1);
    let per_page = |kind: &Kind| u64::from(kind.per_page(limits));
    while counts.iter().map(|(kind, count)| count.div_ceil(per_page(kind))).sum::<u64>()
        > PAGES as u64
    {
        let pairs = counts.keys().flat_map(|&a| counts.range(..a).map(move |(&b, _)| (a, b)));
        let waste =
            |kind: Kind, home: Kind| home.bytes().saturating_sub(kind.bytes()) * counts[&kind];
        let joins = pairs.filter_map(|(a, b)| Some((a, b, a.joined(b)?)));
        let Some((a, b, home)) = joins.min_by_key(|&(a, b, home)| waste(a, home) + waste(b, home))
        else {
            let limit = PAGES as u64 * counts.keys().map(per_page).min().unwrap_or(0);
            let needed = counts.values().sum();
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

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(width: u32, height: u32) -> Kind {
        Kind { color_space: ColorSpace::Srgb, size: [width, height], encoding: Encoding::Rgba8 }
    }

    fn limits() -> Capabilities {
        Capabilities::new(wgpu::Features::empty(), &wgpu::Limits::default())
    }

    #[test]
    fn no_page_outgrows_what_a_driver_allocates_at_once() {
        let roomy = Capabilities { max_texture_layers: 2048, ..limits() };
        for side in [1024, 4096, 16384] {
            let texels = u64::from(kind(side, side).per_page(&roomy) * side * side);
            assert!((1 << 30..1 << 31).contains(&(texels * 16 / 3)));
        }
    }

    #[test]
    fn only_the_cheapest_kinds_are_joined_and_none_shrinks() {
        let kinds: Vec<_> =
            (3..12).map(|power| kind(1 << power, 1 << power)).chain([kind(4, 16)]).collect();
        let homes = choose_homes(kinds.iter().copied(), &limits()).unwrap();
        let moved: Vec<_> = homes.iter().filter(|(kind, home)| kind != home).collect();
        assert_eq!(moved, [(&kind(4, 16), &kind(16, 16)), (&kind(8, 8), &kind(16, 16))]);
    }

    #[test]
    fn hundreds_of_sizes_share_the_pages_and_none_shrinks() {
        let kinds = (0..500).map(|index| kind(1 + index, 1 + index * 7 % 400));
        let homes = choose_homes(kinds, &limits()).unwrap();
        assert!(homes.values().collect::<BTreeSet<_>>().len() <= PAGES);
        let holds = |home: &Kind, kind: &Kind| home.joined(*kind) == Some(*home);
        assert!(
            homes
                .iter()
                .all(|(kind, home)| holds(home, kind) && holds(&self::kind(500, 500), home))
        );
    }

    #[test]
    fn more_textures_than_layers_are_refused() {
        let many = |count| choose_homes(std::iter::repeat_n(kind(4, 4), count), &limits());
        assert!(many(2048).is_ok());
        assert!(matches!(many(2049), Err(Error::DeviceLimit { needed: 2049, limit: 2048, .. })));
    }
}

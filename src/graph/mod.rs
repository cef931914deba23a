//! The frame graph: a frame's uploads, resources and GPU work as plain data, with no GPU in sight.

mod node;
mod resource;
mod structure;

use bytemuck::Pod;
use glam::UVec2;
pub(crate) use node::{
    Bindings, CustomCall, Draw, DrawTarget, GRAPH_CONSTANTS, Node, NodeBuilder, PARAMS_ALIGNMENT,
    Work,
};
pub(crate) use resource::{
    Buffer, Handle, History, Key, Lifetime, Part, Resource, Shape, Texture, TextureDesc,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub(crate) use structure::{RayGeometry, StructurePart, StructureUpdate};

use crate::{PassId, targets::TargetSlot};

/// What one frame leaves to the next.
#[derive(Default)]
pub(crate) struct Carryover {
    frames: u32,
    textures: FxHashMap<Key, TextureDesc>,
}

pub(crate) enum Upload {
    Buffer {
        buffer: Buffer,
        offset: u64,
        /// One after the other.
        parts: SmallVec<[Box<dyn AsRef<[u8]>>; 1]>,
    },
    /// Fills one level of one layer, or of a whole 3D texture.
    Texture { texture: Texture, bytes: Box<dyn AsRef<[u8]>> },
}

#[derive(Default)]
pub(crate) struct Graph {
    pub resources: Vec<Resource>,
    /// They happen before any node runs.
    pub uploads: Vec<Upload>,
    pub nodes: Vec<Node>,
    /// The `params` of all nodes.
    pub params: Vec<u8>,
    /// Three words: how long a work list that was too short should have been, how long it was, and
    /// how many see-through fragments asked for a place in their pool.
    pub overflow: Option<Buffer>,
    pub structures: Option<StructureUpdate>,
    /// Another view traces the scene, so the structures stay even if this frame has no use for them.
    pub keeps_structures: bool,
    before: Carryover,
    /// The pass that `within` gives all nodes to.
    host: Option<PassId>,
}

impl Graph {
    pub fn after(before: Carryover) -> Self {
        Self { before, ..Self::default() }
    }

    /// Runs other passes' work a second time, as part of `pass` and with histories and kept buffers
    /// of its own.
    pub fn within<T>(&mut self, pass: PassId, plan: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.host.replace(pass);
        let result = plan(self);
        self.host = outer;
        result
    }

    /// What `plan` keeps belongs to the scene's copy. Each frame of each view must ask for it.
    pub fn for_scene<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.resources.len();
        let result = plan(self);
        let kept = self.resources[first..].iter_mut().filter(|it| it.lifetime == Lifetime::Kept);
        kept.for_each(|resource| resource.lifetime = Lifetime::Scene);
        result
    }

    /// Room for `count` items, undefined until written.
    pub fn buffer<T>(&mut self, name: &'static str, count: u64) -> Buffer {
        self.add_buffer::<T>(self.next_key(name), Lifetime::Frame, count, false)
    }

    /// Like `buffer`, but all who ask for this name get the same one, large enough for each.
    pub fn shared_buffer<T>(&mut self, name: &'static str, count: u64) -> Buffer {
        let Some(id) = self.resources.iter().position(|resource| resource.key.0 == name) else {
            return self.buffer::<T>(name, count);
        };
        if let Shape::Buffer { size, .. } = &mut self.resources[id].shape {
            *size = buffer_size::<T>(count).max(*size);
        }
        Buffer { id }
    }

    /// The buffer in which shaders tell the CPU of a list that was too short.
    pub fn overflow(&mut self) -> Buffer {
        let buffer = self
            .overflow
            .unwrap_or_else(|| self.add_buffer::<u32>(("overflow", 0), Lifetime::Kept, 3, true));
        *self.overflow.insert(buffer)
    }

    /// Room for a few counters that start the frame at zero.
    pub fn zeroed_buffer<T>(&mut self, name: &'static str, count: u64) -> Buffer {
        self.add_buffer::<T>(self.next_key(name), Lifetime::Frame, count, true)
    }

    /// This frame's copy of `items`.
    pub fn buffer_of<T: Pod>(&mut self, name: &'static str, items: &[T]) -> Buffer {
        self.array_of(name, items.len() as u32, items)
    }

    /// The same without a copy, for a long list that was made in parts.
    pub fn buffer_from<T: Pod>(
        &mut self,
        name: &'static str,
        parts: impl Into<Vec<Vec<T>>>,
    ) -> Buffer {
        let parts = parts.into();
        let buffer = self.buffer::<T>(name, parts.iter().map(|part| part.len() as u64).sum());
        self.upload_owned(buffer, 0, parts);
        buffer
    }

    /// `items` at the start of a uniform array of `capacity`.
    pub fn array_of<T: Pod>(&mut self, name: &'static str, capacity: u32, items: &[T]) -> Buffer {
        let buffer = self.buffer::<T>(name, capacity.into());
        self.upload(buffer, 0, items);
        buffer
    }

    pub fn kept_buffer<T>(&mut self, name: &'static str, count: u64) -> Buffer {
        let owner = self.host.map_or(0, |pass| 1 + pass as u32);
        self.add_buffer::<T>((name, owner), Lifetime::Kept, count, false)
    }

    /// The last frame's value and this frame's.
    pub fn history_buffers<T>(&mut self, name: &'static str) -> [Buffer; 2] {
        self.history_lists::<T>(name, 1)
    }

    /// The last frame's list, as long as it was then, and room for `count` items in this frame's.
    pub fn history_lists<T>(&mut self, name: &'static str, count: u64) -> [Buffer; 2] {
        let [last, this] = self.turns();
        [(last, 1), (this, count)]
            .map(|(turn, count)| self.add_buffer::<T>((name, turn), Lifetime::Kept, count, false))
    }

    /// Undefined until written; it may share memory with others that are in use at other times.
    pub fn texture(&mut self, name: &'static str, desc: TextureDesc) -> Texture {
        self.add_texture((name, 0), Lifetime::Frame, desc)
    }

    /// The texture, and whether it still holds what the last frame left in it.
    pub fn kept_texture(&mut self, key: Key, desc: TextureDesc) -> (Texture, bool) {
        let intact = self.before.textures.get(&key) == Some(&desc);
        (self.add_texture(key, Lifetime::Kept, desc), intact)
    }

    /// If the size has changed, `previous` still has the old one.
    pub fn history(&mut self, name: &'static str, desc: TextureDesc) -> History {
        let [last, this] = self.turns().map(|turn| (name, turn));
        let before = self.before.textures.get(&last).copied();
        let previous = self.add_texture(last, Lifetime::Kept, before.unwrap_or(desc));
        let current = self.add_texture(this, Lifetime::Kept, desc);
        History { previous, current, valid: before.is_some() }
    }

    pub fn target(&mut self, slot: TargetSlot, desc: TextureDesc) -> Texture {
        self.add_texture(("target", slot as u32), Lifetime::Target, desc)
    }

    /// Writes `items` from the index `first` on.
    pub fn upload<T: Pod>(&mut self, buffer: Buffer, first: u32, items: &[T]) {
        self.upload_owned(buffer, first, [items.to_vec()]);
    }

    fn upload_owned<T: Pod>(
        &mut self,
        buffer: Buffer,
        first: u32,
        parts: impl IntoIterator<Item = Vec<T>>,
    ) {
        struct Items<T>(Vec<T>);
        impl<T: Pod> AsRef<[u8]> for Items<T> {
            fn as_ref(&self) -> &[u8] {
                bytemuck::cast_slice(&self.0)
            }
        }
        let parts = parts.into_iter().filter(|items| !items.is_empty());
        let parts: SmallVec<_> = parts.map(|items| Box::new(Items(items)) as Box<_>).collect();
        if !parts.is_empty() {
            let offset = u64::from(first) * size_of::<T>() as u64;
            self.uploads.push(Upload::Buffer { buffer, offset, parts });
        }
    }

    pub fn upload_texture(&mut self, texture: Texture, bytes: impl AsRef<[u8]> + 'static) {
        self.uploads.push(Upload::Texture { texture, bytes: Box::new(bytes) });
    }

    /// Drops the nodes whose results nothing uses, and works out when each resource is in use.
    pub fn finish(&mut self) -> Carryover {
        let lasting = |resource: &Resource| resource.lifetime != Lifetime::Frame;
        let mut needed: Vec<bool> = self.resources.iter().map(lasting).collect();
        self.nodes.reverse();
        self.nodes.retain(|node| {
            let has_work =
                !matches!(node.work, Work::Dispatch(threads) if threads.min_element() == 0);
            let matters =
                node.writes_records() || node.accesses().any(|(id, writes)| writes && needed[id]);
            let runs = has_work && matters;
            node.accesses().for_each(|(id, _)| needed[id] |= runs);
            runs
        });
        self.nodes.reverse();
        for (index, node) in self.nodes.iter().enumerate() {
            for (id, _) in node.accesses() {
                self.resources[id].uses.get_or_insert((index, index)).1 = index;
            }
        }
        self.uploads.retain(|upload| match upload {
            Upload::Buffer { buffer, .. } => needed[buffer.id],
            Upload::Texture { texture, .. } => needed[texture.id],
        });
        let kept = self.resources.iter().filter_map(|resource| match resource.shape {
            Shape::Texture(desc) if lasting(resource) => Some((resource.key, desc)),
            _ => None,
        });
        Carryover { frames: self.before.frames.wrapping_add(1), textures: kept.collect() }
    }

    pub fn uploaded_bytes(&self) -> u64 {
        let size = |upload: &Upload| match upload {
            Upload::Buffer { parts, .. } => parts.iter().map(|part| (**part).as_ref().len()).sum(),
            Upload::Texture { bytes, .. } => (**bytes).as_ref().len(),
        };
        (self.params.len() + self.uploads.iter().map(size).sum::<usize>()) as u64
    }

    /// The passes that have work, in the order in which they start.
    pub fn passes(&self) -> Vec<PassId> {
        let mut passes = Vec::new();
        for node in &self.nodes {
            if node.custom.is_none() && !passes.contains(&node.pass) {
                passes.push(node.pass);
            }
        }
        passes
    }

    fn turns(&self) -> [u32; 2] {
        let first = self.host.map_or(0, |pass| 2 + 2 * pass as u32);
        [!self.before.frames & 1, self.before.frames & 1].map(|turn| first + turn)
    }

    fn next_key(&self, name: &'static str) -> Key {
        (name, self.resources.iter().filter(|resource| resource.key.0 == name).count() as u32)
    }

    fn add_buffer<T>(&mut self, key: Key, lifetime: Lifetime, count: u64, zeroed: bool) -> Buffer {
        Buffer {
            id: self.add(key, lifetime, Shape::Buffer { size: buffer_size::<T>(count), zeroed }),
        }
    }

    fn add_texture(&mut self, key: Key, lifetime: Lifetime, desc: TextureDesc) -> Texture {
        let desc = TextureDesc { size: desc.size.max(UVec2::ONE), ..desc };
        let id = self.add(key, lifetime, Shape::Texture(desc));
        Texture { id, size: desc.size, format: desc.format, part: Part::default() }
    }

    fn add(&mut self, key: Key, lifetime: Lifetime, shape: Shape) -> usize {
        self.resources.push(Resource { key, lifetime, shape, uses: None });
        self.resources.len() - 1
    }
}

/// A binding may not be empty, and a uniform one is read in rows of 16 bytes.
fn buffer_size<T>(count: u64) -> u64 {
    (count.max(1) * size_of::<T>() as u64).next_multiple_of(16)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn desc(side: u32) -> TextureDesc {
        TextureDesc::new(UVec2::splat(side), wgpu::TextureFormat::R32Float)
    }

    #[test]
    fn work_that_nothing_uses_is_dropped_with_its_resources() {
        let mut graph = Graph::default();
        let [lit, glow, spare] = ["lit", "glow", "spare"].map(|name| graph.texture(name, desc(4)));
        let (target, table) =
            (graph.target(TargetSlot::Color, desc(4)), graph.buffer_of("table", &[1u32]));
        graph.node(PassId::Main, "").write("out", lit).dispatch(lit.size);
        graph.node(PassId::Bloom, "").read("in", lit).write("out", glow).dispatch(lit.size);
        let fog = graph.node(PassId::Fog, "").read("in", glow).read("table", table);
        fog.write("out", spare).dispatch(lit.size);
        graph.node(PassId::Composite, "").read("in", lit).write("out", target).dispatch(lit.size);
        graph.finish();
        assert_eq!(graph.passes(), [PassId::Main, PassId::Composite]);
        assert_eq!(graph.resources[lit.id].uses, Some((0, 1)));
        assert_eq!([glow.id, spare.id, table.id].map(|id| graph.resources[id].uses), [None; 3]);
        assert!(graph.uploads.is_empty());
    }

    #[test]
    fn history_swaps_and_is_lost_when_a_frame_goes_without_it() {
        let mut carryover = Carryover::default();
        let mut frame = |side: Option<u32>| {
            let mut graph = Graph::after(std::mem::take(&mut carryover));
            let history = side.map(|side| graph.history("color", desc(side)));
            carryover = graph.finish();
            let key = |texture: Texture| graph.resources[texture.id].key;
            history.map(|it| (it.valid, it.previous.size.x, key(it.previous), key(it.current)))
        };
        let (first, second) = (frame(Some(4)).unwrap(), frame(Some(8)).unwrap());
        assert!(!first.0);
        assert_eq!(second, (true, 4, first.3, first.2));
        frame(None);
        assert!(!frame(Some(8)).unwrap().0);
    }
}

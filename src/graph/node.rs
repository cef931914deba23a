//! One dispatch or draw, with what it reads and writes.

use glam::{UVec2, UVec3};
use smallvec::SmallVec;

use super::{Buffer, Graph, Handle, StructurePart, Texture};
use crate::{
    CustomPassId, PassCamera, PassId,
    shader_types::{ShaderStruct, shader_constants},
    shaders::{UserSource, Variant},
};

shader_constants! { GRAPH_CONSTANTS;
    /// A long list is dispatched in rows of this many threads; see `list_index`.
    LIST_ROW = 1 << 20;
}

/// Every device accepts uniform offsets that are multiples of this.
pub(crate) const PARAMS_ALIGNMENT: usize = 256;

#[derive(Debug)]
pub(crate) struct Node {
    pub pass: PassId,
    pub shader: Variant,
    pub bindings: Vec<Binding>,
    /// Where its `params` start in the frame's block of them.
    pub params_offset: u32,
    pub work: Work,
    /// With this, the node's time counts towards the caller's pass instead of `pass`.
    pub custom: Option<Box<CustomCall>>,
}

/// A caller's pass, which is recorded right after a node that binds the same textures.
#[derive(Debug)]
pub(crate) struct CustomCall {
    pub id: CustomPassId,
    pub color: Texture,
    pub output: Texture,
    pub depth: Texture,
    pub normals: Option<Texture>,
    pub camera: PassCamera,
}

/// A resource under the name of a shader's variable. One that the shader lacks is ignored.
#[derive(Debug)]
pub(crate) struct Binding {
    pub name: &'static str,
    pub handle: Handle,
    pub writes: bool,
}

#[derive(Debug)]
pub(crate) enum Work {
    /// At least this many threads.
    Dispatch(UVec3),
    DispatchIndirect(Buffer, u64),
    Draw(Draw),
    /// One layer of a texture to one of another. It has no shader.
    Copy(Texture, Texture),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Draw {
    pub target: DrawTarget,
    /// Starts from zeros, which in reverse Z is the far plane.
    pub clear: bool,
    pub cull_back_faces: bool,
    /// Replaces the depth that is there, even if that is nearer.
    pub overwrites: bool,
    /// Where the draw's arguments are; without them it is `triangles`.
    pub arguments: Option<(Buffer, u64)>,
    pub triangles: u32,
}

impl Draw {
    /// One triangle, on top of what is there.
    pub fn onto(target: DrawTarget) -> Self {
        Self {
            target,
            clear: false,
            cull_back_faces: false,
            overwrites: false,
            arguments: None,
            triangles: 1,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct DrawTarget {
    pub color: Option<Texture>,
    pub depth: Option<Texture>,
}

impl Node {
    pub fn writes_records(&self) -> bool {
        self.bindings
            .iter()
            .any(|binding| matches!(binding.handle, Handle::Structure(StructurePart::Records)))
    }

    /// The id of each resource that it touches, and whether it writes it.
    pub fn accesses(&self) -> impl Iterator<Item = (usize, bool)> {
        let (arguments, target) = match self.work {
            Work::Dispatch(_) | Work::Copy(..) => Default::default(),
            Work::DispatchIndirect(buffer, _) => (Some(buffer), DrawTarget::default()),
            Work::Draw(draw) => (draw.arguments.map(|(buffer, _)| buffer), draw.target),
        };
        let attachments = [target.color, target.depth].into_iter().flatten();
        (self.bindings.iter().filter_map(|binding| Some((binding.handle.id()?, binding.writes))))
            .chain(arguments.map(|buffer| (buffer.id, false)))
            .chain(attachments.map(|texture| (texture.id, true)))
    }
}

/// Resources that go together, bound under the names that their WGSL module declares.
pub(crate) trait Bindings {
    fn bind<'g>(&self, node: NodeBuilder<'g>) -> NodeBuilder<'g>;
}

#[must_use = "a node joins the graph when it is given its work"]
pub(crate) struct NodeBuilder<'g> {
    graph: &'g mut Graph,
    node: Node,
}

impl Graph {
    /// Starts a node that runs `wgsl/<module>.wgsl`.
    pub fn node(&mut self, pass: PassId, module: &'static str) -> NodeBuilder<'_> {
        let pass = self.host.unwrap_or(pass);
        let shader = Variant { module, flags: SmallVec::new(), params: None, user: None };
        let (bindings, work) = (Vec::with_capacity(32), Work::Dispatch(UVec3::ZERO));
        NodeBuilder {
            graph: self,
            node: Node { pass, shader, bindings, params_offset: 0, work, custom: None },
        }
    }

    pub fn copy(&mut self, pass: PassId, from: Texture, to: Texture) {
        self.node(pass, "").read("from", from).write("to", to).finish(Work::Copy(from, to));
    }
}

impl NodeBuilder<'_> {
    /// Chooses a side of the shader's `#if flag`.
    pub fn flag(mut self, flag: &'static str, on: bool) -> Self {
        if on && !self.node.shader.flags.contains(&flag) {
            self.node.shader.flags.push(flag);
        }
        self
    }

    /// Gives the shader a uniform named `params`, declared from the Rust struct.
    pub fn params<T: ShaderStruct>(mut self, params: T) -> Self {
        let block = &mut self.graph.params;
        self.node.shader.params = Some(T::LAYOUT);
        self.node.params_offset = block.len() as u32;
        block.extend_from_slice(bytemuck::bytes_of(&params));
        block.resize(block.len().next_multiple_of(PARAMS_ALIGNMENT), 0);
        self
    }

    pub fn user_source(mut self, source: &UserSource) -> Self {
        self.node.shader.user = Some(source.clone());
        self
    }

    pub fn then_call(mut self, call: CustomCall) -> Self {
        self.node.custom = Some(Box::new(call));
        self
    }

    pub fn read(mut self, name: &'static str, handle: impl Into<Handle>) -> Self {
        self.node.bindings.push(Binding { name, handle: handle.into(), writes: false });
        self
    }

    pub fn write(mut self, name: &'static str, handle: impl Into<Handle>) -> Self {
        self.node.bindings.push(Binding { name, handle: handle.into(), writes: true });
        self
    }

    /// Reads the resource if there is one, and tells the shader so by `flag`.
    pub fn read_if(
        self,
        flag: &'static str,
        name: &'static str,
        handle: Option<impl Into<Handle>>,
    ) -> Self {
        match handle {
            Some(handle) => self.flag(flag, true).read(name, handle),
            None => self,
        }
    }

    /// Writes the resource if there is one, and tells the shader so by `flag`.
    pub fn write_if(
        self,
        flag: &'static str,
        name: &'static str,
        handle: Option<impl Into<Handle>>,
    ) -> Self {
        match handle {
            Some(handle) => self.flag(flag, true).write(name, handle),
            None => self,
        }
    }

    pub fn with(self, bindings: &impl Bindings) -> Self {
        bindings.bind(self)
    }

    /// A thread for each pixel.
    pub fn dispatch(self, size: UVec2) {
        self.dispatch_layers(size, 1);
    }

    pub fn dispatch_layers(self, size: UVec2, layers: u32) {
        self.finish(Work::Dispatch(size.extend(layers)));
    }

    /// A thread for each item of a list.
    pub fn dispatch_list(self, count: u32) {
        self.dispatch_list_layers(count, 1);
    }

    pub fn dispatch_list_layers(self, count: u32, layers: u32) {
        self.dispatch_layers(UVec2::new(count.min(LIST_ROW), count.div_ceil(LIST_ROW)), layers);
    }

    pub fn dispatch_indirect(self, arguments: Buffer, offset: u64) {
        self.finish(Work::DispatchIndirect(arguments, offset));
    }

    pub fn draw(self, draw: Draw) {
        self.finish(Work::Draw(draw));
    }

    /// One triangle over the whole target.
    pub fn draw_full_screen(self, target: DrawTarget) {
        self.draw(Draw { clear: true, ..Draw::onto(target) });
    }

    fn finish(self, work: Work) {
        self.graph.nodes.push(Node { work, ..self.node });
    }
}

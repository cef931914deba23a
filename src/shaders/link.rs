//! Joins WGSL files into one shader. They may use three things beyond WGSL:
//!
//! - `#import folder/file` brings that file in, once.
//! - `#if FLAG`, `#if !FLAG`, `#else` and `#endif` keep or drop lines.
//! - `@bind` stands for `@group(0) @binding(n)` with the next free `n`.
//!
//! Every shader also sees the structs and constants that Rust shares.

use std::{fmt::Write, sync::LazyLock};

use super::Variant;
use crate::{
    gpu_scene, graph,
    mesh::geometry,
    passes,
    shader_types::{ShaderStruct, StructLayout},
};

pub(crate) const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/wgsl.rs"));

const GEOMETRY_STRUCTS: &[&StructLayout] = &[
    geometry::Vertex::LAYOUT,
    geometry::Attributes::LAYOUT,
    geometry::Cluster::LAYOUT,
    geometry::Level::LAYOUT,
];

pub(super) fn shared_structs() -> Vec<&'static StructLayout> {
    [GEOMETRY_STRUCTS, gpu_scene::STRUCTS, passes::STRUCTS].concat()
}

static SHARED: LazyLock<String> = LazyLock::new(|| {
    let lists = [graph::GRAPH_CONSTANTS, geometry::GEOMETRY_CONSTANTS];
    let constants = [&lists, gpu_scene::CONSTANTS, passes::CONSTANTS].concat().concat();
    let constants = constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n"));
    constants.chain(shared_structs().iter().map(|layout| layout.declaration())).collect()
});

pub(crate) struct Linked {
    pub source: String,
    /// The files that went into it.
    pub modules: Vec<&'static str>,
    /// `enable` directives, which must come first.
    directives: String,
    bindings: u32,
}

pub(crate) fn link(variant: &Variant) -> Linked {
    let (modules, directives) = Default::default();
    let mut linked = Linked { source: SHARED.clone(), modules, directives, bindings: 0 };
    if let Some(params) = variant.params {
        linked.source += &params.declaration();
        linked.push(&format!("@bind var<uniform> params: {};", params.name));
    }
    linked.import(variant.module, &variant.flags);
    linked.source.extend(variant.user.as_ref().map(|user| &*user.text));
    linked.source.insert_str(0, &linked.directives);
    linked
}

impl Linked {
    fn import(&mut self, module: &'static str, flags: &[&str]) {
        if self.modules.contains(&module) {
            return;
        }
        self.modules.push(module);
        let supplied = [("native_rt/record", crate::gpu::RECORD_WGSL)];
        let file = FILES.iter().chain(&supplied).find(|(name, _)| *name == module);
        let (_, text) = file.unwrap_or_else(|| panic!("there is no wgsl/{module}.wgsl"));
        let mut conditions = Vec::new();
        for line in text.lines() {
            let (word, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            match word {
                "#if" => conditions.push(match rest.strip_prefix('!') {
                    Some(flag) => !flags.contains(&flag),
                    None => flags.contains(&rest),
                }),
                "#else" => *conditions.last_mut().expect("#else follows #if") ^= true,
                "#endif" => _ = conditions.pop().expect("#endif follows #if"),
                _ if conditions.contains(&false) => {}
                "#import" => self.import(rest, flags),
                "enable" => self.directives += line,
                _ => self.push(line),
            }
        }
    }

    fn push(&mut self, line: &str) {
        if let Some(declaration) = line.strip_prefix("@bind ") {
            _ = writeln!(self.source, "@group(0) @binding({}) {declaration}", self.bindings);
            self.bindings += 1;
        } else {
            self.source.extend([line, "\n"]);
        }
    }
}

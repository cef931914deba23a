//! From a glTF primitive to a mesh.

use std::ops::Range;

use bytemuck::Pod;
use glam::{Vec2, Vec3, Vec4};

use super::{
    error::{Locate, Result, ensure},
    materials::VertexNeeds,
    schema::{Attributes, Int, Primitive, Shape},
    source::Source,
};
use crate::{Influences, Mesh, MeshData, MorphTarget, mesh::geometry::MORPH_WORDS};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topology {
    List,
    Strip,
    Fan,
}

/// All that decides a mesh, so that primitives with equal recipes can share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Recipe<'a> {
    attributes: &'a Attributes,
    targets: &'a [Attributes],
    indices: Option<Int>,
    topology: Topology,
    vertex_count: usize,
    needs: VertexNeeds,
}

impl<'a> Recipe<'a> {
    /// `None`, with a warning, for a primitive that has no triangles.
    pub fn new(
        source: &Source,
        primitive: &'a Primitive,
        needs: VertexNeeds,
    ) -> Result<Option<Self>> {
        let Primitive { attributes, targets, indices, mode, .. } = primitive;
        let topology = match mode.map_or(4, |mode| mode.0) {
            4 => Topology::List,
            5 => Topology::Strip,
            6 => Topology::Fan,
            other => return Err(format!("{other} is not a primitive mode").into()),
        };
        let vertex_count = attributes.get("POSITION").map_or(Ok(0), |&at| source.count(at))?;
        if vertex_count == 0 || indices.map_or(Ok(vertex_count), |at| source.count(at))? < 3 {
            source.warn("primitives without positions or triangles were left out");
            return Ok(None);
        }
        Ok(Some(Self { attributes, targets, indices: *indices, topology, vertex_count, needs }))
    }

    pub fn build(&self, source: &Source) -> Result<Mesh> {
        let (corners, range) = corners(source, self.indices, self.vertex_count).at("indices")?;
        source
            .budget
            .spend(range.len() as u64 * self.targets.len() as u64 * u64::from(MORPH_WORDS * 4))?;
        let reader =
            |attributes| Reader { source, attributes, range: &range, count: self.vertex_count };
        let vertices = reader(self.attributes);
        let uvs = |set: Option<u32>| set.map_or(Ok(Vec::new()), |set| vertices.uvs(set));
        let target = |attributes| -> Result<_> {
            let offsets = reader(attributes);
            Ok(MorphTarget {
                positions: offsets.floats("POSITION")?,
                normals: offsets.floats("NORMAL")?,
                tangents: offsets.floats("TANGENT")?,
            })
        };
        let mut data = MeshData {
            positions: vertices.floats("POSITION")?,
            normals: vertices.floats("NORMAL")?,
            tangents: vertices.floats("TANGENT")?,
            uvs: [uvs(self.needs.tex_coords[0])?, uvs(self.needs.tex_coords[1])?],
            colors: vertices.colors()?,
            influences: vertices.influences()?,
            morph_targets: self.targets.iter().map(target).collect::<Result<_>>().at("targets")?,
            indices: Vec::new(),
        };
        data.indices =
            self.topology.triangles(corners.unwrap_or_else(|| (0..range.end as u32).collect()));
        let lacking = data.tangents.is_empty() && !data.normals.is_empty();
        if let Some(set) =
            self.needs.tangents.filter(|&set| lacking && !data.uvs[set as usize].is_empty())
        {
            data.generate_tangents(set)?;
        }
        Ok(Mesh::new(data)?)
    }
}

/// The indices, counted from the first vertex in use, and the range of those in use. Exporters
/// often put every primitive's vertices in one accessor, which must not be read whole for each.
pub(super) fn corners(
    source: &Source,
    indices: Option<Int>,
    count: usize,
) -> Result<(Option<Vec<u32>>, Range<usize>)> {
    let Some(accessor) = indices else { return Ok((None, 0..count)) };
    let mut corners: Vec<u32> = source.integers_in(accessor, 0..source.count(accessor)?)?;
    let (first, last) =
        corners.iter().fold((u32::MAX, 0), |(low, high), &at| (low.min(at), high.max(at)));
    ensure!((last as usize) < count, "index {last} is out of range for {count} vertices");
    corners.iter_mut().for_each(|corner| *corner -= first);
    Ok((Some(corners), first as usize..last as usize + 1))
}

impl Topology {
    fn triangles(self, corners: Vec<u32>) -> Vec<u32> {
        let starts = 0..corners.len() - 2;
        match self {
            Self::List => corners,
            Self::Strip => {
                starts.flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2]).map(|i| corners[i]).collect()
            }
            Self::Fan => starts.flat_map(|i| [i + 1, i + 2, 0]).map(|i| corners[i]).collect(),
        }
    }
}

/// Reads a range of vertices. An absent attribute gives an empty list.
pub(super) struct Reader<'a> {
    pub source: &'a Source<'a>,
    pub attributes: &'a Attributes,
    pub range: &'a Range<usize>,
    /// How many elements each attribute must have.
    pub count: usize,
}

impl Reader<'_> {
    fn read<T>(
        &self,
        name: &str,
        read: impl Fn(Int, Range<usize>) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let Some(&accessor) = self.attributes.get(name) else { return Ok(Vec::new()) };
        let count = self.source.count(accessor).at(name)?;
        ensure!(count == self.count, "{name} has {count} elements for {} vertices", self.count);
        read(accessor, self.range.clone()).at(name)
    }

    pub fn floats<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        self.read(name, |accessor, range| self.source.floats_in(accessor, range))
    }

    /// Exporters leave NaN on faces that they could not unwrap, which is no reason to show nothing.
    fn uvs(&self, set: u32) -> Result<Vec<Vec2>> {
        let mut uvs: Vec<Vec2> = self.floats(&format!("TEXCOORD_{set}"))?;
        if !uvs.iter().all(|uv| uv.is_finite()) {
            uvs.iter_mut().filter(|uv| !uv.is_finite()).for_each(|uv| *uv = Vec2::ZERO);
            self.source.warn("texture coordinates that are not finite were set to 0");
        }
        Ok(uvs)
    }

    pub fn colors(&self) -> Result<Vec<Vec4>> {
        self.read("COLOR_0", |accessor, range| {
            if self.source.document.accessors.find(accessor)?.r#type != Shape::Vec3 {
                return self.source.floats_in(accessor, range);
            }
            let colors: Vec<Vec3> = self.source.floats_in(accessor, range)?;
            Ok(colors.iter().map(|color| color.extend(1.0)).collect())
        })
    }

    fn influences(&self) -> Result<Vec<Influences>> {
        let joints = |accessor, range| {
            let wide: Vec<[u32; 4]> = self.source.integers_in(accessor, range)?;
            let fits = wide.as_flattened().iter().all(|&joint| joint <= u16::MAX.into());
            ensure!(fits, "a joint index is over {}", u16::MAX);
            Ok(wide.iter().map(|joints| joints.map(|joint| joint as u16)).collect())
        };
        let names = (0..).map(|set| (format!("JOINTS_{set}"), format!("WEIGHTS_{set}")));
        names
            .take_while(|(name, _)| self.attributes.contains_key(name))
            .map(|(name, weights)| {
                Ok(Influences {
                    joints: self.read(&name, joints)?,
                    weights: self.floats(&weights)?,
                })
            })
            .collect()
    }
}

//! MikkTSpace tangents, the ones that normal maps are baked against.

use bevy_mikktspace::TangentSpace;
use glam::{Vec2, Vec4};

use super::{MeshData, data::distinct};
use crate::{Result, UvSet, error::require};

impl MeshData {
    /// Replaces the tangents by MikkTSpace's for a normal map that uses `uv_set`. A vertex is split
    /// where its triangles disagree, as on a mirror line. Needs normals and those coordinates.
    pub fn generate_tangents(&mut self, uv_set: UvSet) -> Result {
        self.validate()?;
        let possible = !self.normals.is_empty() && !self.uvs[uv_set as usize].is_empty();
        require(possible, "mesh", "tangents need normals and texture coordinates")?;
        self.index();
        self.repair_normals();
        let tangents = vec![[1.0, 0.0, 0.0, 1.0]; self.indices.len()];
        let mut corners = Corners { mesh: self, uvs: &self.uvs[uv_set as usize], tangents };
        bevy_mikktspace::generate_tangents(&mut corners).expect("its error type has no values");

        let tangents = corners.tangents.into_iter().map(|tangent| tangent.map(f32::to_bits));
        let (vertices, indices) = distinct(self.indices.iter().copied().zip(tangents));
        self.select(&vertices.iter().map(|&(vertex, _)| vertex).collect::<Vec<_>>());
        self.tangents = vertices.iter().map(|(_, t)| Vec4::from(t.map(f32::from_bits))).collect();
        self.indices = indices;
        Ok(())
    }
}

struct Corners<'a> {
    mesh: &'a MeshData,
    uvs: &'a [Vec2],
    tangents: Vec<[f32; 4]>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.mesh.indices[face * 3 + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.normals[self.vertex(face, corner)].into()
    }

    /// MikkTSpace's V points up the picture and glTF's down.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.uvs[self.vertex(face, corner)];
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        if let Some(space) = space {
            self.tangents[face * 3 + corner] = space.tangent_encoded();
        }
    }
}

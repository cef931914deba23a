//! Writing a clustered mesh in the form that the GPU reads.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles, Vec4};
use half::f16;
use rayon::prelude::*;

use super::{
    MeshData,
    bounds::{Extent, enclose},
    clusters::Patch,
    data::renumber,
    geometry::{Attributes, Cluster, Geometry, INFLUENCE_WORDS, Level, MORPH_WORDS, Vertex},
    hierarchy::{Detail, Node},
};

/// No axis and a cutoff of 1.
const NO_CONE: u32 = 127 << 24;

pub(super) fn geometry(mesh: &MeshData, levels: &[Vec<Node>]) -> Geometry {
    // Storing vertices in the order in which clusters use them keeps each cluster's together. With
    // the coarsest first, posing can stop at the level that is drawn.
    let is_rigid = mesh.influences.is_empty() && mesh.morph_targets.is_empty();
    let ordered_by = if is_rigid { &levels[..1] } else { levels };
    let uses = ordered_by.iter().rev().flatten().flat_map(|node| &node.patch.vertices);
    let order = renumber(&mut uses.copied().collect::<Vec<_>>(), mesh.positions.len());
    let mut numbers = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&vertex, number)| numbers[vertex as usize] = number);
    let mut indices = Vec::with_capacity(mesh.indices.len());
    let corners = levels[0].iter().flat_map(|node| node.patch.indices());
    indices.extend(corners.map(|vertex| numbers[vertex as usize]));

    let mut geometry = Geometry {
        indices,
        deformation: deformation(mesh, &order),
        influence_sets: mesh.influences.len() as u32,
        has_normals: !mesh.normals.is_empty(),
        has_tangents: !mesh.tangents.is_empty(),
        has_second_uvs: !mesh.uvs[1].is_empty(),
        ..Geometry::default()
    };
    add_vertices(&mut geometry, mesh, &order);
    levels.iter().for_each(|nodes| add_level(&mut geometry, nodes, &mesh.positions, &numbers));
    let mut vertex_count = 0;
    for level in geometry.levels.iter_mut().rev() {
        vertex_count = level.vertex_count.max(vertex_count);
        level.vertex_count = vertex_count;
    }
    geometry.topology.shrink_to_fit();
    // Every other sphere is inside that of a root.
    let roots = levels.iter().flatten().filter(|node| node.parent.is_none());
    geometry.lod_sphere = enclose(roots.map(|node| node.own.sphere));
    geometry
}

fn add_vertices(geometry: &mut Geometry, mesh: &MeshData, order: &[u32]) {
    geometry.vertices.reserve_exact(order.len());
    geometry.attributes.reserve_exact(order.len() + mesh.uvs[1].len());
    for vertex in order.iter().map(|&vertex| vertex as usize) {
        let normal = mesh.normals.get(vertex).map_or(0, |&normal| octahedral(normal));
        geometry.vertices.push(Vertex { position: mesh.positions[vertex], normal });
        let tangent = |t: &Vec4| octahedral(t.truncate()) & !1 | u32::from(t.w < 0.0);
        let color = |color: &Vec4| {
            let encoded = color.truncate().map(f32::sqrt).extend(color.w) * 255.0 + 0.5;
            u32::from_le_bytes(encoded.to_array().map(|channel| channel as u8))
        };
        geometry.attributes.push(Attributes {
            uv: mesh.uvs[0].get(vertex).copied().unwrap_or_default(),
            tangent: mesh.tangents.get(vertex).map_or(0, tangent),
            color: mesh.colors.get(vertex).map_or(u32::MAX, color),
        });
        let second = mesh.uvs[1].get(vertex).map(|&uv| Attributes { uv, ..Attributes::default() });
        geometry.attributes.extend(second);
    }
}

fn add_level(geometry: &mut Geometry, nodes: &[Node], positions: &[Vec3], numbers: &[u32]) {
    let first = geometry.clusters.len();
    geometry.clusters.par_extend(nodes.par_iter().with_min_len(64).map(|n| cluster(n, positions)));
    let (clusters, words) = (&mut geometry.clusters[first..], &mut geometry.topology);
    for (cluster, Node { patch, .. }) in clusters.iter_mut().zip(nodes) {
        words.extend(patch.vertices.iter().rev().map(|&vertex| numbers[vertex as usize]));
        cluster.topology = words.len() as u32;
        words.push((patch.triangles.len() + patch.vertices.len() * 256) as u32);
        words.extend(patch.triangles.iter().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0])));
    }
    let used = nodes.iter().flat_map(|node| &node.patch.vertices);
    geometry.levels.push(Level {
        vertex_count: used.map(|&vertex| numbers[vertex as usize] + 1).max().unwrap_or(0),
        first_cluster: first as u32,
        end_cluster: (first + nodes.len()) as u32,
        least_error: clusters.iter().map(|cluster| cluster.error).fold(Vec2::MAX, Vec2::min),
        most_parent_error: clusters
            .iter()
            .map(|cluster| cluster.parent_error)
            .fold(Vec2::ZERO, Vec2::max),
        pad: 0,
    });
}

fn cluster(node: &Node, positions: &[Vec3]) -> Cluster {
    let extent = Extent::of(node.patch.vertices.iter().map(|&vertex| positions[vertex as usize]));
    let parent = node.parent.unwrap_or(Detail { error: Vec2::MAX, ..node.own });
    Cluster {
        center: extent.center().into(),
        half_size: extent.half_size().into(),
        cone: normal_cone(&node.patch, positions),
        lod_sphere: node.own.sphere,
        error: node.own.error,
        parent_sphere: parent.sphere,
        parent_error: parent.error,
        ..Cluster::default()
    }
}

/// The cutoff is the sine of the cone's half angle. It is measured about the rounded axis and
/// scaled by that axis's length, so the shader can use the four values as they unpack.
fn normal_cone(patch: &Patch, positions: &[Vec3]) -> u32 {
    let position = |corner: u8| positions[patch.vertices[usize::from(corner)] as usize].as_dvec3();
    let normal = |triangle: &[u8; 3]| {
        let [a, b, c] = triangle.map(position);
        (b - a).cross(c - a).try_normalize()
    };
    let normals: Vec<DVec3> = patch.triangles.iter().filter_map(normal).collect();
    let middle = normals.iter().copied().collect::<crate::Bounds>().center();
    let Some(axis) = middle.try_normalize().map(|axis| (axis * 127.0).round()) else {
        return NO_CONE;
    };
    let length = axis.length();
    let cosine = normals.iter().map(|normal| normal.dot(axis)).fold(length, f64::min) / length;
    // One more step covers an axis that is a little too long, which understates the radius.
    let cutoff = ((1.0 - cosine * cosine).sqrt() * length).ceil() + 1.0;
    if cosine <= 0.0 || cutoff >= 127.0 {
        return NO_CONE;
    }
    u32::from_le_bytes(axis.extend(cutoff).to_array().map(|value| value as i8 as u8))
}

fn octahedral(direction: Vec3) -> u32 {
    let point = direction / direction.abs().element_sum();
    let folded = if point.z < 0.0 {
        let sign = Vec2::select(point.xy().cmplt(Vec2::ZERO), Vec2::NEG_ONE, Vec2::ONE);
        (1.0 - point.yx().abs()) * sign
    } else {
        point.xy()
    };
    bytemuck::cast((folded * 32767.0).round().to_array().map(|value| value as i16))
}

fn deformation(mesh: &MeshData, order: &[u32]) -> Vec<u32> {
    let per_vertex = mesh.influences.len() * INFLUENCE_WORDS as usize
        + mesh.morph_targets.len() * MORPH_WORDS as usize;
    let mut words = Vec::with_capacity(order.len() * per_vertex);
    let vertices = order.iter().map(|&vertex| vertex as usize);
    for vertex in vertices.clone() {
        // Rounding the running total, not each weight, makes them add up to exactly 1.
        let sets = mesh.influences.iter().flat_map(|set| set.weights[vertex].to_array());
        let total: f64 = sets.map(f64::from).sum();
        let (mut sum, mut given) = (0.0, 0);
        for set in &mesh.influences {
            let weights = set.weights[vertex].to_array().map(|weight| {
                sum += f64::from(weight);
                let due = (sum / total * 65535.0).round() as u16;
                due - std::mem::replace(&mut given, due)
            });
            words.extend(bytemuck::cast::<_, [u32; 4]>([set.joints[vertex], weights]));
        }
    }
    for target in &mesh.morph_targets {
        for vertex in vertices.clone() {
            let offset =
                |offsets: &[Vec3]| offsets.get(vertex).copied().unwrap_or_default().to_array();
            let narrow = |value: f32| f16::from_f32(value).clamp(f16::MIN, f16::MAX);
            let directions =
                [&target.normals, &target.tangents].map(|list| offset(list).map(narrow));
            words.extend(offset(&target.positions).map(f32::to_bits));
            words.extend(bytemuck::cast::<_, [u32; 3]>(directions));
        }
    }
    words
}

//! `KHR_draco_mesh_compression`. Each stream becomes plain accessors, which its primitives then use.

use std::collections::BTreeMap;

use draco_core::{
    DataType, DecodeLimits, DecoderBuffer, Mesh, MeshDecoder, PointAttribute, PointIndex,
};
use rayon::prelude::*;

use super::{
    error::{Locate, Result},
    schema::{Accessor, Draco, Int, Primitive, Shape},
    source::Source,
};

/// What a stream may decode to for each corner that its accessors declare, in bytes.
const MAX_VERTEX_BYTES: u64 = 512;
/// Roughly what the decoder's tables take for each corner.
const CORNER_BYTES: u64 = 32;

struct Decoded {
    attributes: Vec<(String, Accessor)>,
    indices: Option<Accessor>,
}

pub(super) fn decompress(source: &mut Source, used_meshes: &[bool]) -> Result {
    let meshes = &source.document.meshes;
    let mut users = BTreeMap::<_, Vec<[usize; 2]>>::new();
    for (index, mesh) in meshes.iter().enumerate().filter(|&(index, _)| used_meshes[index]) {
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            if let Some(stream) = &primitive.extensions.draco {
                users.entry(stream).or_default().push([index, number]);
            }
        }
    }
    let streams = users.into_par_iter().map(|(stream, users)| {
        let [mesh, number] = users[0];
        let decoded = decode(source, &meshes[mesh].primitives[number], stream);
        (decoded.at(format_args!("meshes[{mesh}]: primitives[{number}]: Draco")), users)
    });
    for (decoded, users) in streams.collect::<Vec<_>>() {
        let (Decoded { attributes, indices }, document) = (decoded?, &mut source.document);
        let mut add = |accessor| {
            document.accessors.0.push(accessor);
            Int(document.accessors.len() as u32 - 1)
        };
        let indices = indices.map(&mut add);
        let attributes: Vec<_> = attributes.into_iter().map(|(name, it)| (name, add(it))).collect();
        for [mesh, number] in users {
            let primitive = &mut document.meshes.0[mesh].primitives.0[number];
            primitive.attributes.extend(attributes.iter().cloned());
            if indices.is_some() {
                // Strips too come out as a list of triangles.
                (primitive.indices, primitive.mode) = (indices, None);
            }
        }
    }
    Ok(())
}

fn decode(source: &Source, primitive: &Primitive, stream: &Draco) -> Result<Decoded> {
    let mut corners = 0;
    for &accessor in primitive.indices.iter().chain(primitive.attributes.get("POSITION")) {
        corners = corners.max(source.count(accessor)? as u64);
    }
    source.budget.spend(corners * CORNER_BYTES)?;
    // Exporters declare the counts from before compression, so these leave room.
    let limits = DecodeLimits::default()
        .with_max_faces(corners)
        .with_max_points(corners * 3)
        .with_max_decoded_bytes((corners * MAX_VERTEX_BYTES).min(source.budget.left()));
    let mut input = DecoderBuffer::new(source.view(stream.buffer_view)?.0).with_limits(limits);
    let mut mesh = Mesh::new();
    MeshDecoder::new().decode(&mut input, &mut mesh)?;

    let mut attributes = Vec::new();
    for (name, &Int(id)) in &stream.attributes {
        let Some(&declared) = primitive.attributes.get(name) else { continue };
        let normalized = source.document.accessors.find(declared).at(name)?.normalized;
        let attribute = mesh.attribute_by_unique_id(id);
        let attribute = attribute.ok_or_else(|| format!("{name}: there is no attribute {id}"))?;
        let accessor = expand(source, attribute, mesh.num_points()).at(name)?;
        attributes.push((name.clone(), Accessor { normalized, ..accessor }));
    }
    let indices = (mesh.num_faces() > 0).then(|| {
        let bytes = mesh.faces().iter().flatten().flat_map(|point| point.0.to_le_bytes());
        accessor(bytes.collect(), 5125, Shape::Scalar, mesh.num_faces() * 3)
    });
    Ok(Decoded { attributes, indices })
}

/// A value for each point. In the stream, points share them.
fn expand(source: &Source, attribute: &PointAttribute, points: usize) -> Result<Accessor> {
    let component = match attribute.data_type() {
        DataType::Int8 => 5120,
        DataType::Uint8 => 5121,
        DataType::Int16 => 5122,
        DataType::Uint16 => 5123,
        DataType::Uint32 => 5125,
        DataType::Float32 => 5126,
        other => return Err(format!("glTF has no components of type {other:?}").into()),
    };
    let width = usize::from(attribute.num_components());
    let shapes = [Shape::Scalar, Shape::Vec2, Shape::Vec3, Shape::Vec4];
    let shape = *shapes.get(width.wrapping_sub(1)).ok_or("it must have 1 to 4 components")?;
    let size = width * attribute.data_type().byte_length();
    source.budget.spend(points as u64 * size as u64)?;
    let mut bytes = Vec::with_capacity(points * size);
    for point in (0..points as u32).map(PointIndex) {
        let value = attribute.mapped_index(point).0 as usize;
        let value = attribute.buffer().data().chunks_exact(size).nth(value);
        bytes.extend_from_slice(value.ok_or("a point has no value")?);
    }
    Ok(accessor(bytes, component, shape, points))
}

fn accessor(bytes: Vec<u8>, component: u32, shape: Shape, count: usize) -> Accessor {
    Accessor {
        buffer_view: None,
        byte_offset: Int(0),
        component_type: Int(component),
        normalized: false,
        count: Int(count as u32),
        r#type: shape,
        sparse: None,
        decoded: Some(bytes.into()),
    }
}

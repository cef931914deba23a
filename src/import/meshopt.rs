//! `EXT_meshopt_compression` and `KHR_meshopt_compression`, which compress buffer views.

use bytemuck::{Pod, cast_slice_mut, zeroed_vec};
use optimesh::{
    indexcodec::{self, IndexWrite},
    vertexcodec, vertexfilter,
};
use rayon::prelude::*;

use super::{
    error::{Locate, Result, ensure},
    schema::{Int, Meshopt},
    source::Source,
};

const DAMAGED: &str = "its compressed data is damaged";

/// Gives each compressed view its decoded bytes.
pub(super) fn decompress(source: &mut Source) -> Result {
    let views = &source.document.buffer_views;
    let decode_view = |index| {
        views.read(Int(index), |view| {
            let stream = view.extensions.meshopt.as_ref();
            stream.map(|stream| decode(source, stream, view.byte_length).at("meshopt")).transpose()
        })
    };
    let decoded: Vec<_> = (0..views.len() as u32).into_par_iter().map(decode_view).collect();
    for (view, bytes) in source.document.buffer_views.0.iter_mut().zip(decoded) {
        view.decoded = bytes?;
    }
    Ok(())
}

/// Gives words, so that the filters' components are aligned.
fn decode(source: &Source, stream: &Meshopt, length: Int) -> Result<Vec<u32>> {
    let input = source.slice(stream.buffer, stream.byte_offset, stream.byte_length)?;
    let (count, stride, length) = (stream.count.get(), stream.byte_stride.get(), length.get());
    let fills = count.checked_mul(stride) == Some(length);
    ensure!(fills, "{count} elements of {stride} bytes do not make its view's {length}");
    source.budget.spend(length as u64)?;
    let mut words: Vec<u32> = zeroed_vec(length.div_ceil(4));
    let output = &mut cast_slice_mut(&mut words)[..length];
    match (stream.mode.as_str(), stride) {
        _ if count == 0 => {}
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => {
            vertexcodec::decode_vertex_buffer(output, count, stride, input).or(Err(DAMAGED))?;
            unfilter(output, stream.filter.as_deref().unwrap_or("NONE"), stride)?;
        }
        (mode @ ("TRIANGLES" | "INDICES"), 2) => indices::<u16>(output, input, mode)?,
        (mode @ ("TRIANGLES" | "INDICES"), 4) => indices::<u32>(output, input, mode)?,
        (mode, _) => return Err(format!("there is no mode {mode} of stride {stride}").into()),
    }
    Ok(words)
}

fn indices<T: IndexWrite + Pod>(output: &mut [u8], input: &[u8], mode: &str) -> Result {
    let output: &mut [T] = cast_slice_mut(output);
    let decoded = if mode == "TRIANGLES" {
        ensure!(output.len().is_multiple_of(3), "{} indices are not whole triangles", output.len());
        indexcodec::decode_index_buffer(output, input)
    } else {
        indexcodec::decode_index_sequence(output, input)
    };
    Ok(decoded.or(Err(DAMAGED))?)
}

fn unfilter(bytes: &mut [u8], filter: &str, stride: usize) -> Result {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(bytes)),
        ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(bytes)),
        ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(bytes)),
        ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(cast_slice_mut(bytes)),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(bytes),
        ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(bytes)),
        _ => return Err(format!("there is no filter {filter} of stride {stride}").into()),
    }
    Ok(())
}

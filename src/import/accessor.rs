//! Reading typed arrays out of buffers, with every bound checked.

use std::ops::Range;

use bytemuck::Pod;

use super::{
    error::{Locate, Result, ensure},
    schema::{Accessor, Int, Shape, Sparse},
    source::Source,
};

/// An accessor without a buffer view costs its file nothing, so its length has a limit of its own.
const MAX_IMPLICIT_ELEMENTS: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn new(code: Int) -> Result<Self> {
        Ok(match code.0 {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            other => return Err(format!("{other} is not a component type").into()),
        })
    }

    fn unsigned(code: Int) -> Result<Self> {
        let component = Self::new(code)?;
        let unsigned = matches!(component, Self::U8 | Self::U16 | Self::U32);
        ensure!(unsigned, "it must hold unsigned integers, not component type {}", code.0);
        Ok(component)
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The bits of one component.
    fn bits(bytes: &[u8]) -> u32 {
        match *bytes {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            _ => bytes[0].into(),
        }
    }

    fn float(self, bits: u32, normalized: bool) -> f32 {
        let (value, most) = match self {
            Self::F32 => return f32::from_bits(bits),
            Self::I8 => (f32::from(bits as i8), 127.0),
            Self::U8 => (bits as f32, 255.0),
            Self::I16 => (f32::from(bits as i16), 32767.0),
            Self::U16 => (bits as f32, 65535.0),
            Self::U32 => (bits as f32, u32::MAX as f32),
        };
        if normalized { (value / most).max(-1.0) } else { value }
    }
}

/// Equally spaced elements that are known to lie inside their buffer view.
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    size: usize,
}

impl Elements<'_> {
    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.size]
    }
}

impl Source<'_> {
    pub fn count(&self, accessor: Int) -> Result<usize> {
        Ok(self.document.accessors.find(accessor)?.count.get())
    }

    /// A whole accessor, as [`Self::floats_in`] reads it.
    pub fn floats<T: Pod>(&self, accessor: Int) -> Result<Vec<T>> {
        self.floats_in(accessor, 0..self.count(accessor)?)
    }

    /// `T` is made of one `f32` for each component. Integers are converted.
    pub fn floats_in<T: Pod>(&self, accessor: Int, range: Range<usize>) -> Result<Vec<T>> {
        self.document.accessors.read(accessor, |accessor| {
            let component = Component::new(accessor.component_type)?;
            self.decode(accessor, component, range, |bits| {
                component.float(bits, accessor.normalized)
            })
        })
    }

    /// `T` is made of one `u32` for each component.
    pub fn integers_in<T: Pod>(&self, accessor: Int, range: Range<usize>) -> Result<Vec<T>> {
        self.document.accessors.read(accessor, |accessor| {
            self.decode(accessor, Component::unsigned(accessor.component_type)?, range, |bits| bits)
        })
    }

    fn decode<T: Pod, C: Pod>(
        &self,
        accessor: &Accessor,
        component: Component,
        range: Range<usize>,
        convert: impl Fn(u32) -> C,
    ) -> Result<Vec<T>> {
        let (width, count) = (size_of::<T>() / size_of::<C>(), accessor.count.get());
        let shape = match width {
            1 => Shape::Scalar,
            2 => Shape::Vec2,
            3 => Shape::Vec3,
            4 => Shape::Vec4,
            _ => Shape::Mat4,
        };
        ensure!(accessor.r#type == shape, "its type is {:?}, not {shape:?}", accessor.r#type);
        ensure!(range.end <= count, "it has {count} elements, but {} are needed", range.end);
        let size = width * component.size();
        let stored = accessor.buffer_view;
        let stored = stored.map(|view| self.elements(view, accessor.byte_offset, count, size));
        let decoded = accessor.decoded.as_ref().map(|bytes| Elements { bytes, stride: size, size });
        let stored = stored.transpose()?.or(decoded);
        ensure!(
            stored.is_some() || count <= MAX_IMPLICIT_ELEMENTS,
            "it has {count} elements; the limit without a view is {MAX_IMPLICIT_ELEMENTS}"
        );
        self.budget.spend(range.len() as u64 * size_of::<T>() as u64)?;

        let write = |value: &mut T, bytes: &[u8]| {
            let slots = bytemuck::cast_slice_mut::<T, C>(std::slice::from_mut(value));
            for (slot, bytes) in slots.iter_mut().zip(bytes.chunks_exact(component.size())) {
                *slot = convert(Component::bits(bytes));
            }
        };
        let mut values = bytemuck::zeroed_vec(range.len());
        if let Some(stored) = stored {
            values
                .iter_mut()
                .zip(range.clone())
                .for_each(|(value, at)| write(value, stored.get(at)));
        }
        if let Some(sparse) = &accessor.sparse {
            let replace = |index: usize, bytes: &[u8]| {
                if range.contains(&index) {
                    write(&mut values[index - range.start], bytes);
                }
            };
            self.visit_sparse(sparse, count, size, replace).at("sparse")?;
        }
        Ok(values)
    }

    fn visit_sparse(
        &self,
        Sparse { count, indices, values }: &Sparse,
        limit: usize,
        size: usize,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result {
        let (count, index_size) =
            (count.get(), Component::unsigned(indices.component_type)?.size());
        let indices = self.elements(indices.buffer_view, indices.byte_offset, count, index_size)?;
        let values = self.elements(values.buffer_view, values.byte_offset, count, size)?;
        for entry in 0..count {
            let index = Component::bits(indices.get(entry)) as usize;
            ensure!(index < limit, "index {index} is out of range for {limit} elements");
            visit(index, values.get(entry));
        }
        Ok(())
    }

    fn elements(&self, view: Int, offset: Int, count: usize, size: usize) -> Result<Elements<'_>> {
        let (bytes, stride) = self.view(view)?;
        let stride = if stride == 0 { size } else { stride };
        ensure!(stride >= size, "a stride of {stride} is too short for elements of {size} bytes");
        let span =
            (count as u64).checked_sub(1).map_or(0, |last| last * stride as u64 + size as u64);
        let (end, length) = (u64::from(offset.0) + span, bytes.len() as u64);
        ensure!(
            end <= length,
            "it needs {end} bytes of bufferViews[{}], which has {length}",
            view.0
        );
        Ok(Elements { bytes: &bytes[offset.get()..], stride, size })
    }
}

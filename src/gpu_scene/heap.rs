//! Hands out ranges of one growing GPU buffer.

use std::{marker::PhantomData, ops::Range};

use range_alloc::RangeAllocator;

use crate::{
    Error, Result,
    graph::{Buffer, Graph},
};

pub(super) struct Heap<T> {
    ranges: RangeAllocator<u32>,
    /// The highest end of any range so far.
    end: u32,
    item: PhantomData<T>,
}

impl<T> Default for Heap<T> {
    fn default() -> Self {
        Self { ranges: RangeAllocator::new(0..u32::MAX), end: 0, item: PhantomData }
    }
}

impl<T> Heap<T> {
    pub fn allocate(&mut self, count: usize) -> Result<Range<u32>> {
        if count == 0 {
            return Ok(0..0);
        }
        let range =
            u32::try_from(count).ok().and_then(|count| self.ranges.allocate_range(count).ok());
        let range = range.ok_or(Error::OutOfMemory)?;
        self.end = self.end.max(range.end);
        Ok(range)
    }

    pub fn free(&mut self, range: Range<u32>) {
        if !range.is_empty() {
            self.ranges.free_range(range);
        }
    }

    pub fn end(&self) -> u32 {
        self.end
    }

    /// Call this after the frame's allocations.
    pub fn buffer(&self, name: &'static str, graph: &mut Graph) -> Buffer {
        graph.kept_buffer::<T>(name, self.end.into())
    }
}

//! An array with a copy on the GPU.

use bytemuck::Pod;

use crate::graph::{Buffer, Graph};

/// Below this many bytes apart, one write that spans two changes is cheaper than two.
const CHEAP_GAP: usize = 4096;

#[derive(Default)]
pub(super) struct Records<T> {
    items: Vec<T>,
    changed: Vec<u32>,
}

impl<T: Pod + PartialEq> Records<T> {
    pub fn get(&self, index: u32) -> T {
        self.items.get(index as usize).copied().unwrap_or_else(T::zeroed)
    }

    pub fn set(&mut self, index: u32, item: T) {
        if std::mem::replace(slot(&mut self.items, index, T::zeroed), item) != item {
            self.changed.push(index);
        }
    }

    pub fn flush(&mut self, name: &'static str, graph: &mut Graph) -> Buffer {
        let buffer = graph.kept_buffer::<T>(name, self.items.len() as u64);
        self.changed.sort_unstable();
        for run in self.changed.chunk_by(|a, b| (b - a) as usize * size_of::<T>() <= CHEAP_GAP) {
            graph.upload(
                buffer,
                run[0],
                &self.items[run[0] as usize..=run[run.len() - 1] as usize],
            );
        }
        self.changed.clear();
        buffer
    }
}

/// The item at `index`, after growing the list to reach it.
pub(super) fn slot<T>(items: &mut Vec<T>, index: u32, fill: impl FnMut() -> T) -> &mut T {
    if items.len() <= index as usize {
        items.resize_with(index as usize + 1, fill);
    }
    &mut items[index as usize]
}

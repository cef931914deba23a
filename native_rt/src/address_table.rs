//! The GPU table of BLAS addresses by geometry slot.

use std::ops::Range;
use std::sync::Arc;

use crate::Error;
use crate::backend::Backend;
use crate::error::catch;
use crate::resources::{Charge, Gpu};

const ADDRESS_SIZE: usize = size_of::<u64>();

pub(crate) struct AddressTable<B: Backend> {
    buffer: wgpu::Buffer,
    addresses: Vec<u64>,
    changed: Option<Range<usize>>,
    _charge: Charge<B>,
}

impl<B: Backend> AddressTable<B> {
    pub fn new(gpu: &Arc<Gpu<B>>, slot_count: usize) -> Result<Self, Error> {
        let capacity = slot_count.next_power_of_two().max(64);
        let size = (capacity * ADDRESS_SIZE) as u64;
        let buffer = catch(&gpu.device, || {
            gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("native_rt BLAS addresses"),
                size,
                usage: wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        })?;
        Ok(Self {
            buffer,
            addresses: vec![0; capacity],
            changed: None,
            _charge: Charge::new(gpu, size),
        })
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    /// Makes room for `slot_count` slots. wgpu keeps the old buffer alive for the work that binds
    /// it.
    pub fn reserve(&mut self, gpu: &Arc<Gpu<B>>, slot_count: usize) -> Result<(), Error> {
        let old_count = self.addresses.len();
        if slot_count > old_count {
            let mut larger = Self::new(gpu, slot_count)?;
            larger.addresses[..old_count].copy_from_slice(&self.addresses);
            larger.changed = Some(0..old_count);
            *self = larger;
        }
        Ok(())
    }

    /// Sets the address of a slot that has been reserved; zero stands for no BLAS.
    pub fn set(&mut self, slot: usize, address: u64) {
        self.addresses[slot] = address;
        let changed = self.changed.get_or_insert(slot..slot);
        *changed = changed.start.min(slot)..changed.end.max(slot + 1);
    }

    pub fn upload_changes(&mut self, queue: &wgpu::Queue) {
        if let Some(changed) = self.changed.take() {
            let offset = (changed.start * ADDRESS_SIZE) as u64;
            queue.write_buffer(
                &self.buffer,
                offset,
                bytemuck::cast_slice(&self.addresses[changed]),
            );
        }
    }
}

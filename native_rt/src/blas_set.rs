//! The BLAS of each geometry slot. Changes are staged, which can fail but alters nothing, and then
//! committed.

use std::collections::VecDeque;
use std::sync::Arc;

use wgpu::hal;

use crate::address_table::AddressTable;
use crate::backend::Backend;
use crate::encode::{BlasBuild, BlasWork, Sources, blas_flags};
use crate::in_flight::{InFlight, Serial};
use crate::plan::{self, Contents, Step};
use crate::resources::{Blas, Gpu, HalBuffer};
use crate::{Error, Geometry, Stats};

/// Each compaction allocates, so those of a large load are spread over several frames.
const COMPACTIONS_PER_UPDATE: usize = 128;

struct Slot<B: Backend> {
    wanted: Option<Geometry>,
    held: Option<Held<B>>,
    is_edited: bool,
}

impl<B: Backend> Slot<B> {
    fn step(&self) -> Step {
        plan::step(self.held.as_ref().map(|held| &held.contents), self.wanted)
    }
}

struct Held<B: Backend> {
    blas: Blas<B>,
    contents: Contents,
    sizes: hal::AccelerationStructureBuildSizes,
    built_in: Serial,
    /// Receives the compacted size of a rigid BLAS that is not compacted yet.
    size_probe: Option<HalBuffer<B>>,
}

enum Change<B: Backend> {
    Build(Held<B>),
    Refit(Contents),
    Rebuild(Contents),
    Compact(Blas<B>),
    Retire,
}

/// The changes of one update, with their memory allocated.
pub(crate) struct Staged<B: Backend> {
    changes: Vec<(usize, Change<B>)>,
    compactions_examined: usize,
    deforming_made: u64,
}

impl<B: Backend> Staged<B> {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }
}

pub(crate) struct BlasSet<B: Backend> {
    gpu: Arc<Gpu<B>>,
    slots: Vec<Slot<B>>,
    /// The slots to plan for. No other is visited, so an update costs what changed and not what
    /// exists.
    edited: Vec<usize>,
    /// Rigid builds that await compaction, oldest first. An entry is void once its slot holds
    /// another BLAS.
    uncompacted: VecDeque<(Serial, usize)>,
    wanted_count: usize,
    deforming_made: u64,
    pub addresses: AddressTable<B>,
}

impl<B: Backend> BlasSet<B> {
    pub fn new(gpu: &Arc<Gpu<B>>) -> Result<Self, Error> {
        Ok(Self {
            gpu: Arc::clone(gpu),
            slots: Vec::new(),
            edited: Vec::new(),
            uncompacted: VecDeque::new(),
            wanted_count: 0,
            deforming_made: 0,
            addresses: AddressTable::new(gpu, 0)?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.wanted_count == 0
    }

    pub fn pending_compactions(&self) -> usize {
        self.uncompacted.len()
    }

    pub fn has_work(&self, in_flight: &InFlight) -> bool {
        !self.edited.is_empty()
            || self.uncompacted.front().is_some_and(|&(serial, _)| in_flight.has_finished(serial))
    }

    /// Records what the caller wants in a slot, and returns whether that is news.
    pub fn want(&mut self, index: usize, wanted: Option<Geometry>) -> bool {
        if self.slots.get(index).and_then(|slot| slot.wanted) == wanted {
            return false;
        }
        if index >= self.slots.len() {
            self.slots.resize_with(index + 1, || Slot {
                wanted: None,
                held: None,
                is_edited: false,
            });
        }
        let old = std::mem::replace(&mut self.slots[index].wanted, wanted);
        self.wanted_count =
            self.wanted_count + usize::from(wanted.is_some()) - usize::from(old.is_some());
        self.mark_edited(index);
        true
    }

    fn mark_edited(&mut self, index: usize) {
        if !std::mem::replace(&mut self.slots[index].is_edited, true) {
            self.edited.push(index);
        }
    }

    pub fn stage(
        &mut self,
        sources: &Sources<'_, B>,
        in_flight: &InFlight,
    ) -> Result<Staged<B>, Error> {
        self.addresses.reserve(&self.gpu, self.slots.len())?;
        let mut staged = Staged {
            changes: Vec::with_capacity(self.edited.len()),
            compactions_examined: 0,
            deforming_made: self.deforming_made,
        };
        for &index in &self.edited {
            let slot = &self.slots[index];
            if let Some(geometry) = &slot.wanted {
                sources.buffers.check_bounds(index as u32, geometry)?;
            }
            let change = match slot.step() {
                Step::Reuse => continue,
                Step::Build(geometry) => {
                    let contents = Contents::new(geometry, staged.deforming_made);
                    staged.deforming_made += u64::from(geometry.pose.is_some());
                    Change::Build(self.allocate(contents, sources, in_flight.open_serial())?)
                }
                Step::Refit(contents) => Change::Refit(contents),
                Step::Rebuild(contents) => Change::Rebuild(contents),
                Step::Retire => Change::Retire,
            };
            staged.changes.push((index, change));
        }
        // Refits go first, where they can be recorded apart from the rest.
        staged.changes.sort_by_key(|(_, change)| !matches!(change, Change::Refit(_)));
        let finished =
            self.uncompacted.iter().take_while(|(serial, _)| in_flight.has_finished(*serial));
        for &(serial, index) in finished.take(COMPACTIONS_PER_UPDATE) {
            staged.compactions_examined += 1;
            // SAFETY: update `serial` has finished.
            let compacted = unsafe { self.allocate_compacted(&self.slots[index], serial) };
            staged.changes.extend(compacted.map(|blas| (index, Change::Compact(blas))));
        }
        Ok(staged)
    }

    fn allocate(
        &self,
        contents: Contents,
        sources: &Sources<'_, B>,
        built_in: Serial,
    ) -> Result<Held<B>, Error> {
        let geometry = &contents.geometry;
        let is_rigid = geometry.pose.is_none();
        let sizes = self.gpu.build_sizes(&sources.triangles(geometry), blas_flags(geometry));
        let blas = Blas::new(&self.gpu, sizes.acceleration_structure_size, is_rigid)?;
        let size_probe = is_rigid.then(|| HalBuffer::size_probe(&self.gpu)).transpose()?;
        Ok(Held { blas, contents, sizes, built_in, size_probe })
    }

    /// Memory for the compacted copy of the BLAS that update `serial` built, if the slot is keeping
    /// that one. A failure only leaves it uncompacted.
    ///
    /// # Safety
    ///
    /// Update `serial` has finished.
    unsafe fn allocate_compacted(&self, slot: &Slot<B>, serial: Serial) -> Option<Blas<B>> {
        let held = slot
            .held
            .as_ref()
            .filter(|held| held.built_in == serial && slot.step() == Step::Reuse)?;
        // SAFETY: the update that built the BLAS wrote its probe.
        let size = unsafe { held.size_probe.as_ref()?.read_size() }.ok()?;
        // Even a copy of equal size is worth having: hal puts compactable structures in a pool for
        // short-lived memory.
        (1..=held.blas.size()).contains(&size).then(|| Blas::new(&self.gpu, size, false).ok())?
    }

    /// The GPU work that `staged` stands for.
    pub fn work<'a>(&'a self, staged: &'a Staged<B>, sources: &Sources<'a, B>) -> BlasWork<'a, B> {
        use hal::AccelerationStructureBuildMode::{Build, Update};
        let mut work = BlasWork::with_capacity(staged.changes.len());
        for (index, change) in &staged.changes {
            let (held, geometry, mode) = match (change, &self.slots[*index].held) {
                (Change::Build(new), _) => (new, &new.contents.geometry, Build),
                (Change::Refit(contents), Some(held)) => (held, &contents.geometry, Update),
                (Change::Rebuild(contents), Some(held)) => (held, &contents.geometry, Build),
                (Change::Compact(compacted), Some(held)) => {
                    work.compactions.push((held.blas.raw(), compacted.raw()));
                    continue;
                }
                (Change::Retire, _) | (_, None) => continue,
            };
            let scratch_size = if mode == Build {
                held.sizes.build_scratch_size
            } else {
                held.sizes.update_scratch_size
            };
            work.builds.push(BlasBuild {
                blas: held.blas.raw(),
                triangles: sources.triangles(geometry),
                flags: blas_flags(geometry),
                mode,
                scratch_offset: work.scratch.place(scratch_size),
                size_probe: held.size_probe.as_ref().map(HalBuffer::raw),
            });
        }
        work
    }

    pub fn commit(&mut self, staged: Staged<B>, in_flight: &mut InFlight, stats: &mut Stats) {
        self.uncompacted.drain(..staged.compactions_examined);
        self.deforming_made = staged.deforming_made;
        for index in self.edited.drain(..) {
            self.slots[index].is_edited = false;
        }
        for (index, change) in staged.changes {
            match (change, &mut self.slots[index].held) {
                (Change::Build(new), held) => {
                    stats.blas_builds += 1;
                    self.uncompacted
                        .extend(new.size_probe.is_some().then_some((new.built_in, index)));
                    self.addresses.set(index, new.blas.address());
                    in_flight.retire(held.replace(new));
                }
                (Change::Refit(contents), Some(held)) => {
                    stats.blas_refits += 1;
                    held.contents = contents;
                }
                (Change::Rebuild(contents), Some(held)) => {
                    stats.blas_rebuilds += 1;
                    held.contents = contents;
                }
                (Change::Compact(compacted), Some(held)) => {
                    stats.blas_compactions += 1;
                    self.addresses.set(index, compacted.address());
                    held.size_probe = None;
                    in_flight.retire(Some(std::mem::replace(&mut held.blas, compacted)));
                }
                (Change::Retire, _) | (_, None) => self.retire(index, in_flight),
            }
        }
    }

    fn retire(&mut self, index: usize, in_flight: &mut InFlight) {
        if let Some(held) = self.slots[index].held.take() {
            self.addresses.set(index, 0);
            in_flight.retire(Some(held));
        }
    }

    /// Retires the BLASes of removed geometries, and leaves other edits for a later update.
    pub fn retire_removed(&mut self, in_flight: &mut InFlight) {
        for position in 0..self.edited.len() {
            let index = self.edited[position];
            if self.slots[index].wanted.is_none() {
                self.retire(index, in_flight);
            }
        }
        self.uncompacted.retain(|&(_, index)| self.slots[index].held.is_some());
    }

    /// Retires every BLAS, so that the next update builds all that are wanted.
    pub fn retire_all(&mut self, in_flight: &mut InFlight) {
        self.uncompacted.clear();
        for index in 0..self.slots.len() {
            self.retire(index, in_flight);
            self.mark_edited(index);
        }
    }
}

//! The scene: what the caller edits, and the update that brings the structures in line with it.

use std::sync::Arc;

use crate::backend::{Backend as _, Native};
use crate::blas_set::BlasSet;
use crate::encode::{Job, Sources};
use crate::in_flight::InFlight;
use crate::placeholder::patch_pipeline;
use crate::resources::{Gpu, HalBuffer};
use crate::top_level::TopLevel;
use crate::{Error, Geometry, GeometryBuffers, Route, plan};

/// When the structures follow the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RtDynamicMode {
    /// Only when something has changed.
    #[default]
    Auto,
    /// Never, once there is a TLAS. Changes are remembered, and applied when the mode is left.
    Off,
    /// The TLAS is rebuilt in every frame.
    Always,
}

/// The caller's side of one frame.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// Where the geometries are now.
    pub buffers: GeometryBuffers<'a>,
    /// The number of instance slots, the empty and hidden ones included.
    pub instance_count: u32,
    /// Whether any instance's record would differ from that of the last frame, apart from its BLAS
    /// address.
    pub instances_changed: bool,
    /// When to update.
    pub mode: RtDynamicMode,
}

/// The GPU work of one frame. Write the records, then submit the commands.
#[derive(Debug)]
#[must_use = "the structures are built only when the commands are submitted"]
pub struct Update {
    /// A storage buffer of `array<TlasRecord>`. Write all of the first [`Frame::instance_count`],
    /// in every update.
    pub records: wgpu::Buffer,
    /// A storage buffer of `array<vec2<u32>>`: the BLAS address of each geometry slot, or zero
    /// where there is none. It covers every slot that has been set, and is replaced when it has to
    /// grow.
    pub blas_addresses: wgpu::Buffer,
    /// Submit these together and in order, after the passes that write vertices and records and
    /// before the traces. If they are dropped instead, there is no TLAS until the next update,
    /// which builds everything anew.
    pub commands: Vec<wgpu::CommandBuffer>,
}

/// Counts of work since the scene was made, and what it holds now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// BLASes built for new or rewritten geometry.
    pub blas_builds: u64,
    /// BLASes refitted to a new pose.
    pub blas_refits: u64,
    /// BLASes rebuilt for a new pose, to undo the drift of their refits.
    pub blas_rebuilds: u64,
    /// BLASes replaced by compacted copies.
    pub blas_compactions: u64,
    /// TLAS builds.
    pub tlas_builds: u64,
    /// TLASes made. A bind group that holds [`RayScene::tlas`] or [`Update::records`] is stale once
    /// this changes.
    pub tlas_allocations: u64,
    /// Updates that returned an error.
    pub failed_updates: u64,
    /// BLASes that wait to be compacted. Until none does, even a still scene has updates.
    pub pending_compactions: u64,
    /// GPU memory held, with what is retired but may still be in use.
    pub bytes_held: u64,
}

/// A TLAS and its BLASes, kept in line with the caller's geometries and instances.
///
/// Drop it only after submitting all work that uses it; its memory is freed once that work has
/// finished.
pub struct RayScene {
    queue: wgpu::Queue,
    gpu: Arc<Gpu<Native>>,
    blases: BlasSet<Native>,
    top: Option<TopLevel<Native>>,
    scratch: Option<HalBuffer<Native>>,
    patch_pipeline: Option<wgpu::ComputePipeline>,
    in_flight: InFlight,
    max_triangles: u32,
    max_instances: u32,
    instance_count: u32,
    instances_changed: bool,
    /// Whether an empty scene may still hold something that it should free.
    may_hold_unused: bool,
    is_failing: bool,
    stats: Stats,
}

const _: () = {
    const fn is_thread_safe<T: Send + Sync>() {}
    is_thread_safe::<RayScene>();
};

impl RayScene {
    /// An empty scene on a device that has [`crate::features`] and [`crate::limits`].
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, Error> {
        let limits = device.limits();
        let max_instances = TopLevel::<Native>::max_capacity(&limits);
        if Route::available(device.features()).next().is_none() || max_instances == 0 {
            return Err(Error::Unsupported);
        }
        let gpu = Gpu::new(device, queue)?;
        Ok(Self {
            queue: queue.clone(),
            blases: BlasSet::new(&gpu)?,
            gpu,
            top: None,
            scratch: None,
            patch_pipeline: patch_pipeline::<Native>(device)?,
            in_flight: InFlight::default(),
            max_triangles: limits.max_blas_primitive_count,
            max_instances,
            instance_count: 0,
            instances_changed: false,
            may_hold_unused: false,
            is_failing: false,
            stats: Stats::default(),
        })
    }

    /// Puts `geometry` in `slot` from the next update on. Setting what the slot already holds
    /// causes no work.
    pub fn set_geometry(&mut self, slot: u32, geometry: Geometry) -> Result<(), Error> {
        geometry.check(slot, self.max_triangles)?;
        self.blases.want(slot as usize, Some(geometry));
        Ok(())
    }

    /// Empties `slot` from the next update on. Instances that still name it become inactive.
    pub fn remove_geometry(&mut self, slot: u32) {
        self.may_hold_unused |= self.blases.want(slot as usize, None);
    }

    /// The structure to bind, or `None` while the scene has no geometry or no instances.
    ///
    /// Do not clone it: a [`wgpu::Tlas`] carries a vector with an entry for each instance.
    pub fn tlas(&self) -> Option<&wgpu::Tlas> {
        self.top.as_ref().filter(|_| !self.in_flight.is_abandoned()).map(|top| &top.tlas)
    }

    /// The most instance slots that a [`Frame`] can have on this device.
    pub fn max_instances(&self) -> u32 {
        self.max_instances
    }

    /// The counters, and the memory held.
    pub fn stats(&self) -> Stats {
        let pending_compactions = self.blases.pending_compactions() as u64;
        Stats { pending_compactions, bytes_held: self.gpu.bytes_held(), ..self.stats }
    }

    /// Call once in each frame. Returns the work that brings the structures up to date, or `None`
    /// if there is none. It never waits for the GPU.
    ///
    /// After an error, [`Self::tlas`] is still the last good structure, and the next call tries
    /// again. The first error of a streak is logged.
    ///
    /// # Safety
    ///
    /// The driver follows addresses and indices that only the GPU sees, so nothing can check these
    /// rules:
    ///
    /// - Each index of a geometry is below its `vertex_count`. A new pose changes no index, and no
    ///   position to or from NaN.
    /// - Before [`Update::commands`] run, each of the first [`Frame::instance_count`] records is
    ///   written by the functions of [`crate::RecordLayout::wgsl`], with an address from this
    ///   update's [`Update::blas_addresses`].
    /// - The commands go into one submission on the scene's queue, or are dropped, before the next
    ///   call. So does all work that traces the scene, and it binds the TLAS that [`Self::tlas`]
    ///   returns after this call.
    /// - No other thread destroys a buffer of `frame`, or the device, during the call.
    pub unsafe fn update(&mut self, frame: &Frame<'_>) -> Result<Option<Update>, Error> {
        self.in_flight.free_finished();
        if self.in_flight.take_abandoned() {
            self.retire_everything();
        }
        self.instances_changed |=
            frame.instances_changed || frame.instance_count != self.instance_count;
        self.instance_count = frame.instance_count;

        // SAFETY: the same contract.
        let result = unsafe { self.try_update(frame) };
        // A lost device takes its buffers with it, which would pass for bad input.
        let result =
            result.map_err(|error| if self.gpu.is_lost() { Error::DeviceLost } else { error });
        self.gpu.backend.commit_residency();
        if let Err(error) = &result {
            self.stats.failed_updates += 1;
            if !self.is_failing {
                tracing::warn!(%error, "acceleration structures were not updated; the last good ones stay in use");
            }
        }
        self.is_failing = result.is_err();
        result
    }

    unsafe fn try_update(&mut self, frame: &Frame<'_>) -> Result<Option<Update>, Error> {
        if frame.mode == RtDynamicMode::Off && self.top.is_some() {
            return Ok(None);
        }
        if self.blases.is_empty() || frame.instance_count == 0 {
            self.free_unused();
            return Ok(None);
        }
        let tlas_is_stale =
            self.instances_changed || self.top.is_none() || frame.mode == RtDynamicMode::Always;
        if !tlas_is_stale && !self.blases.has_work(&self.in_flight) {
            return Ok(None);
        }
        if frame.instance_count > self.max_instances {
            return Err(Error::TooManyInstances {
                count: frame.instance_count,
                limit: self.max_instances,
            });
        }

        // SAFETY: the caller destroys no buffer during the call.
        let sources = unsafe { Sources::new(frame.buffers) }?;
        let staged = self.blases.stage(&sources, &self.in_flight)?;
        if !tlas_is_stale && staged.is_empty() {
            self.blases.commit(staged, &mut self.in_flight, &mut self.stats);
            return Ok(None);
        }

        let capacity = self.top.as_ref().map_or(0, |top| top.capacity);
        let new_capacity = plan::resize_tlas(capacity, frame.instance_count, self.max_instances);
        let new_top = new_capacity
            .map(|capacity| TopLevel::new(&self.gpu, capacity, self.patch_pipeline.as_ref()))
            .transpose()?;
        let top = new_top
            .as_ref()
            .or(self.top.as_ref())
            .expect("a missing TLAS has no capacity, so it is made");

        let mut blases = self.blases.work(&staged, &sources);
        if let Some(placeholder) = new_top.as_ref().and_then(|top| top.placeholder.as_ref()) {
            blases.builds.push(placeholder.build(&mut blases.scratch)?);
        }
        let scratch_needed = blases.scratch.peak().max(top.scratch_size).max(1);
        let new_size =
            plan::resize_scratch(self.scratch.as_ref().map_or(0, HalBuffer::size), scratch_needed);
        let new_scratch = new_size.map(|size| HalBuffer::scratch(&self.gpu, size)).transpose()?;
        let scratch = new_scratch
            .as_ref()
            .or(self.scratch.as_ref())
            .expect("missing scratch has no size, so it is made");

        let job = Job {
            gpu: &self.gpu,
            buffers: frame.buffers,
            blases,
            top,
            traced_top: self.top.as_ref(),
            instance_count: frame.instance_count,
            scratch: scratch.raw(),
        };
        // SAFETY: staging checked the bounds, the storage was sized above, and all of it is freed
        // through `in_flight`.
        let commands = unsafe { job.encode() }?;
        let records = top.records.clone();

        // Nothing below can fail, and nothing above has touched the last good structure.
        self.blases.commit(staged, &mut self.in_flight, &mut self.stats);
        self.blases.addresses.upload_changes(&self.queue);
        self.stats.tlas_builds += 1;
        self.stats.tlas_allocations += u64::from(new_top.is_some());
        self.in_flight.retire(new_top.and_then(|top| self.top.replace(top)));
        self.in_flight.retire(new_scratch.and_then(|scratch| self.scratch.replace(scratch)));
        self.instances_changed = false;
        self.may_hold_unused = true;
        commands[commands.len() - 1].on_submitted_work_done(self.in_flight.close());
        Ok(Some(Update {
            records,
            blas_addresses: self.blases.addresses.buffer().clone(),
            commands,
        }))
    }

    /// An empty scene keeps only the BLASes of the geometries that it still has.
    fn free_unused(&mut self) {
        if std::mem::take(&mut self.may_hold_unused) {
            self.blases.retire_removed(&mut self.in_flight);
            self.in_flight.retire(self.top.take());
            self.in_flight.retire(self.scratch.take());
            self.queue.on_submitted_work_done(self.in_flight.close());
        }
    }

    fn retire_everything(&mut self) {
        self.blases.retire_all(&mut self.in_flight);
        self.may_hold_unused = true;
        self.free_unused();
    }
}

impl Drop for RayScene {
    fn drop(&mut self) {
        self.retire_everything();
        let retired = std::mem::take(&mut self.in_flight);
        self.queue.on_submitted_work_done(move || drop(retired));
    }
}

impl std::fmt::Debug for RayScene {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("RayScene").field("stats", &self.stats()).finish_non_exhaustive()
    }
}

//! Records an update's commands.

use rayon::prelude::*;
use wgpu::hal::{self, CommandEncoder as _};
use wgpu::{AccelerationStructureFlags as Flags, BufferUses as Uses};

use crate::backend::{Backend, Barrier, RawBuffer, RawEncoder, RawStructure};
use crate::error::catch;
use crate::geometry::INDEX_SIZE;
use crate::plan::ScratchPacker;
use crate::resources::{Gpu, raw_buffer};
use crate::top_level::{TLAS_FLAGS, TopLevel, instances};
use crate::{Error, Geometry, GeometryBuffers};

/// The state that wgpu believes the inputs to be in. It is a writing one, so that wgpu never omits
/// the next barrier.
///
/// wgpu must not see `BUILD_STATE`. It would merge that barrier with those of shaders, which Vulkan
/// forbids on a device without ray queries (VUID-vkCmdPipelineBarrier-dstAccessMask-06257).
const TRACKED_STATE: Uses = Uses::STORAGE_READ_WRITE;
const BUILD_STATE: Uses = Uses::BOTTOM_LEVEL_ACCELERATION_STRUCTURE_INPUT
    .union(Uses::TOP_LEVEL_ACCELERATION_STRUCTURE_INPUT);

/// A driver takes microseconds to record each refit, so a crowd's are recorded in parallel.
const REFITS_PER_THREAD: usize = 128;
/// Each thread's share costs the GPU a fixed time.
const MOST_THREADS: usize = 4;

pub(crate) fn blas_flags(geometry: &Geometry) -> Flags {
    match geometry.pose {
        None => Flags::PREFER_FAST_TRACE | Flags::ALLOW_COMPACTION,
        Some(_) => Flags::PREFER_FAST_BUILD | Flags::ALLOW_UPDATE,
    }
}

/// The caller's geometry buffers, checked, with the hal buffers inside them.
pub(crate) struct Sources<'a, B: Backend> {
    pub buffers: GeometryBuffers<'a>,
    positions: &'a RawBuffer<B>,
    posed_positions: &'a RawBuffer<B>,
    indices: &'a RawBuffer<B>,
}

impl<'a, B: Backend> Sources<'a, B> {
    /// # Safety
    ///
    /// The buffers are not destroyed while the result lives.
    pub unsafe fn new(buffers: GeometryBuffers<'a>) -> Result<Self, Error> {
        buffers.check()?;
        // SAFETY: passed on to the caller.
        let raw = |buffer| unsafe { raw_buffer::<B>(buffer) }.ok_or(Error::UnusableBuffer);
        Ok(Self {
            buffers,
            positions: raw(buffers.positions)?,
            posed_positions: raw(buffers.posed_positions)?,
            indices: raw(buffers.indices)?,
        })
    }

    pub fn triangles(
        &self,
        geometry: &Geometry,
    ) -> hal::AccelerationStructureEntries<'a, RawBuffer<B>> {
        hal::AccelerationStructureEntries::Triangles(vec![hal::AccelerationStructureTriangles {
            vertex_buffer: Some(if geometry.pose.is_some() {
                self.posed_positions
            } else {
                self.positions
            }),
            vertex_format: wgpu::VertexFormat::Float32x3,
            first_vertex: geometry.first_vertex,
            // With indices, hal uses this only as Vulkan's `maxVertex`, which is the highest index.
            vertex_count: geometry.vertex_count - 1,
            vertex_stride: self.buffers.vertex_stride.into(),
            indices: Some(hal::AccelerationStructureTriangleIndices {
                format: wgpu::IndexFormat::Uint32,
                buffer: Some(self.indices),
                offset: geometry.first_index * INDEX_SIZE,
                count: geometry.triangle_count * 3,
            }),
            transform: None,
            // Opacity belongs to the material, so instances override this.
            flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
        }])
    }
}

pub(crate) struct BlasBuild<'a, B: Backend> {
    pub blas: &'a RawStructure<B>,
    pub triangles: hal::AccelerationStructureEntries<'a, RawBuffer<B>>,
    pub flags: Flags,
    pub mode: hal::AccelerationStructureBuildMode,
    pub scratch_offset: u64,
    pub size_probe: Option<&'a RawBuffer<B>>,
}

pub(crate) struct BlasWork<'a, B: Backend> {
    pub builds: Vec<BlasBuild<'a, B>>,
    /// Sources and destinations.
    pub compactions: Vec<(&'a RawStructure<B>, &'a RawStructure<B>)>,
    pub scratch: ScratchPacker,
}

impl<B: Backend> BlasWork<'_, B> {
    pub fn with_capacity(builds: usize) -> Self {
        Self {
            builds: Vec::with_capacity(builds),
            compactions: Vec::new(),
            scratch: ScratchPacker::default(),
        }
    }
}

/// Everything that one update has the GPU do.
pub(crate) struct Job<'a, B: Backend> {
    pub gpu: &'a Gpu<B>,
    pub buffers: GeometryBuffers<'a>,
    pub blases: BlasWork<'a, B>,
    pub top: &'a TopLevel<B>,
    /// The TLAS that earlier traces bound, which is `top` unless that is new.
    pub traced_top: Option<&'a TopLevel<B>>,
    pub instance_count: u32,
    pub scratch: &'a RawBuffer<B>,
}

impl<B: Backend> Job<'_, B> {
    /// Several command buffers, as wgpu forbids its own commands and hal's in one encoder.
    ///
    /// # Safety
    ///
    /// Geometries lie within their buffers, the scratch buffer and the TLAS are large enough, and
    /// all that the job names stays alive until the GPU has run it.
    pub unsafe fn encode(&self) -> Result<Vec<wgpu::CommandBuffer>, Error> {
        // This comes first because it is where wgpu refuses a buffer of another device.
        let mut commands = vec![catch(&self.gpu.device, || self.encode_inputs())?];
        // SAFETY: passed on to the caller.
        let raw = |buffer| unsafe { raw_buffer::<B>(buffer) }.ok_or(Error::DeviceLost);
        let records = raw(&self.top.records)?;
        let inputs: Vec<_> = self.inputs().map(raw).collect::<Result<_, _>>()?;
        let (shared_out, builds) = self.blases.builds.split_at(self.refits_to_share_out());

        // SAFETY: the caller's contract, and the command buffers are submitted in this order.
        unsafe {
            let begin = |encoder: &mut RawEncoder<B>| self.begin(encoder, &inputs, records);
            if !shared_out.is_empty() {
                commands.push(self.record(begin, None)?);
                let share = shared_out.len().div_ceil(MOST_THREADS).max(REFITS_PER_THREAD);
                let refit = |part| self.record(|encoder| self.build_blases(encoder, part), None);
                let parts = shared_out.par_chunks(share).map(refit);
                commands.extend(parts.collect::<Result<Vec<_>, _>>()?);
            }
            let finish = |encoder: &mut RawEncoder<B>| {
                match shared_out {
                    [] => begin(encoder),
                    _ => self.gpu.backend.barrier(encoder, Barrier::BetweenBuilds),
                }
                self.encode_builds(encoder, builds, records);
                encoder.transition_buffers(barriers(
                    inputs.iter().copied(),
                    BUILD_STATE,
                    TRACKED_STATE,
                ));
            };
            commands.push(self.record(finish, Some(&self.top.tlas))?);
        }
        Ok(commands)
    }

    /// How many of the first builds are refits that are worth recording on several threads. They
    /// share no scratch range.
    fn refits_to_share_out(&self) -> usize {
        let batch = batches(&self.blases.builds).next().unwrap_or_default();
        let refits = batch
            .iter()
            .take_while(|it| it.mode == hal::AccelerationStructureBuildMode::Update)
            .count();
        if B::BARRIERS_SPAN_COMMAND_BUFFERS && refits >= 2 * REFITS_PER_THREAD { refits } else { 0 }
    }

    /// A command buffer of hal's commands.
    ///
    /// # Safety
    ///
    /// `commands` are valid, and build the TLAS if one is given.
    unsafe fn record(
        &self,
        commands: impl FnOnce(&mut RawEncoder<B>),
        built: Option<&wgpu::Tlas>,
    ) -> Result<wgpu::CommandBuffer, Error> {
        let (device, label) = (&self.gpu.device, Some("native_rt builds"));
        let finished = catch(device, || {
            let mut encoder =
                device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label });
            // SAFETY: the encoder is used for nothing else. The rest is the caller's.
            unsafe {
                encoder.as_hal_mut::<B::Api, _, _>(|raw| raw.map(commands))?;
                encoder.mark_acceleration_structures_built([], built);
            }
            Some(encoder.finish())
        });
        finished?.ok_or(Error::DeviceLost)
    }

    /// The wgpu buffers that the builds read.
    fn inputs(&self) -> impl Iterator<Item = &wgpu::Buffer> {
        let point = self.top.placeholder.as_ref().map(|placeholder| &placeholder.point);
        let geometry =
            self.buffers.all().into_iter().chain(point).filter(|_| !self.blases.builds.is_empty());
        geometry.chain([&self.top.records])
    }

    /// Shows the inputs to wgpu, which then orders its own uses of them around the builds and keeps
    /// them alive.
    fn encode_inputs(&self) -> wgpu::CommandBuffer {
        let descriptor = wgpu::CommandEncoderDescriptor { label: Some("native_rt inputs") };
        let mut encoder = self.gpu.device.create_command_encoder(&descriptor);
        if let Some(placeholder) = &self.top.placeholder {
            placeholder.patch_records(&mut encoder, self.instance_count);
        }
        let transitions =
            self.inputs().map(|buffer| wgpu::BufferTransition { buffer, state: TRACKED_STATE });
        encoder.transition_resources(transitions, std::iter::empty());
        encoder.finish()
    }

    /// Makes the builds wait for what came before.
    unsafe fn begin(
        &self,
        encoder: &mut RawEncoder<B>,
        inputs: &[&RawBuffer<B>],
        records: &RawBuffer<B>,
    ) {
        // SAFETY: the contract of `encode`.
        unsafe {
            encoder.transition_buffers(barriers(
                inputs.iter().copied(),
                TRACKED_STATE,
                BUILD_STATE,
            ));
            if let Some(traced) = self.traced_top.filter(|_| B::WAITS_FOR_TRACES_THROUGH_TLAS) {
                // An empty build is the cheapest write, and the TLAS is about to be rebuilt or
                // retired anyway.
                self.build_tlas(encoder, traced, records, 0);
            }
            self.gpu.backend.barrier(encoder, Barrier::Start);
        }
    }

    unsafe fn encode_builds(
        &self,
        encoder: &mut RawEncoder<B>,
        builds: &[BlasBuild<'_, B>],
        records: &RawBuffer<B>,
    ) {
        let backend = &self.gpu.backend;
        // SAFETY: the contract of `encode`. A barrier precedes each use of a result or of a used
        // scratch range.
        unsafe {
            for batch in batches(builds) {
                self.build_blases(encoder, batch);
                backend.barrier(encoder, Barrier::BetweenBuilds);
            }
            for (source, compacted) in &self.blases.compactions {
                let copy = wgpu::wgt::AccelerationStructureCopy::Compact;
                encoder
                    .copy_acceleration_structure_to_acceleration_structure(source, compacted, copy);
            }
            if !self.blases.compactions.is_empty() {
                backend.barrier(encoder, Barrier::BetweenBuilds);
            }
            self.build_tlas(encoder, self.top, records, self.instance_count);
            self.probe_compacted_sizes(encoder);
            backend.barrier(encoder, Barrier::End);
        }
    }

    unsafe fn build_blases(&self, encoder: &mut RawEncoder<B>, batch: &[BlasBuild<'_, B>]) {
        let descriptors = batch.iter().map(|build| hal::BuildAccelerationStructureDescriptor {
            entries: &build.triangles,
            mode: build.mode,
            flags: build.flags,
            // Metal's hal needs the source of a refit even when it is the destination.
            source_acceleration_structure: (build.mode
                == hal::AccelerationStructureBuildMode::Update)
                .then_some(build.blas),
            destination_acceleration_structure: build.blas,
            scratch_buffer: self.scratch,
            scratch_buffer_offset: build.scratch_offset,
        });
        // SAFETY: the contract of `encode`. The builds of a batch share no structure and no scratch
        // range.
        unsafe { encoder.build_acceleration_structures(batch.len() as u32, descriptors) };
    }

    unsafe fn build_tlas(
        &self,
        encoder: &mut RawEncoder<B>,
        top: &TopLevel<B>,
        records: &RawBuffer<B>,
        count: u32,
    ) {
        let descriptor = hal::BuildAccelerationStructureDescriptor {
            entries: &instances::<B>(records, count),
            mode: hal::AccelerationStructureBuildMode::Build,
            flags: TLAS_FLAGS,
            source_acceleration_structure: None,
            destination_acceleration_structure: top.raw(),
            scratch_buffer: self.scratch,
            scratch_buffer_offset: 0,
        };
        // SAFETY: the contract of `encode`.
        unsafe { encoder.build_acceleration_structures(1, [descriptor]) };
    }

    unsafe fn probe_compacted_sizes(&self, encoder: &mut RawEncoder<B>) {
        let probes =
            || self.blases.builds.iter().filter_map(|build| Some((build.blas, build.size_probe?)));
        let buffers = probes().map(|(_, buffer)| buffer);
        // SAFETY: the contract of `encode`. Only a BLAS that allows compaction has a probe.
        unsafe {
            for (blas, probe) in probes() {
                encoder.read_acceleration_structure_compact_size(blas, probe);
            }
            encoder.transition_buffers(barriers(
                buffers,
                Uses::ACCELERATION_STRUCTURE_QUERY,
                Uses::MAP_READ,
            ));
        }
    }
}

/// Runs of builds that share no scratch range.
fn batches<'b, 'a, B: Backend>(
    builds: &'b [BlasBuild<'a, B>],
) -> impl Iterator<Item = &'b [BlasBuild<'a, B>]> {
    builds.chunk_by(|_, next| next.scratch_offset != 0)
}

fn barriers<'a, T: hal::DynBuffer>(
    buffers: impl Iterator<Item = &'a T>,
    from: Uses,
    to: Uses,
) -> impl Iterator<Item = hal::BufferBarrier<'a, T>> {
    buffers
        .map(move |buffer| hal::BufferBarrier { buffer, usage: hal::StateTransition { from, to } })
}

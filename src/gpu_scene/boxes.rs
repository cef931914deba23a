//! Dense lists of things that fill their node's unit cube: fog volumes and decals.

use bytemuck::Pod;
use glam::{DAffine3, DVec3, IVec3, Vec4};

use super::{records::Records, split_position};
use crate::{
    Bounds, Scene,
    graph::{Buffer, Graph},
    scene::{CarriedTable, Cursor},
    shader_types::shader_struct,
};

shader_struct! {
    pub(crate) struct BoxFrame {
        /// XYZ: from an offset from the centre to coordinates that are ±1 on the faces. W: the
        /// centre, relative to `cell`.
        rows: [Vec4; 3],
        cell: IVec3,
        /// Of a sphere around it.
        radius: f32,
    }
}

impl BoxFrame {
    /// `None` if the box is flat.
    fn new(world: &DAffine3) -> Option<Self> {
        let half = world.matrix3 * 0.5;
        let (inverse, (cell, offset)) = (half.try_inverse()?, split_position(world.translation));
        let rows = [0, 1, 2].map(|axis| inverse.row(axis).as_vec3().extend(offset[axis]));
        let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
        let reaches = corners.map(|[x, y]| (half * DVec3::new(x, y, 1.0)).length() as f32);
        let radius = reaches.into_iter().fold(0.0, f32::max);
        (rows.iter().all(|row| row.is_finite()) && radius < 1e15).then_some(Self {
            rows,
            cell,
            radius,
        })
    }
}

/// The boxes of one kind in one frame. There is at least one.
#[derive(Clone, Copy)]
pub(crate) struct Boxes {
    pub list: Buffer,
    pub count: u32,
    pub bounds: Bounds,
}

#[derive(Default)]
pub(super) struct BoxList<R> {
    cursor: Cursor,
    records: Records<R>,
    count: u32,
    bounds: Bounds,
}

impl<R: Pod + PartialEq + Default> BoxList<R> {
    /// `record` gives an item's rank and record. Those of one rank stay in the order of adding.
    pub fn sync<T>(
        &mut self,
        (name, graph): (&'static str, &mut Graph),
        (scene, table): (&Scene, &CarriedTable<T>),
        record: impl Fn(&T, BoxFrame) -> (i32, R),
    ) -> Option<Boxes> {
        if std::mem::replace(&mut self.cursor, table.cursor()) != table.cursor() {
            let cube = Bounds::around(DVec3::ZERO, DVec3::splat(0.5));
            let mut ranked = Vec::with_capacity(table.len());
            self.bounds = Bounds::EMPTY;
            for (_, carried, world) in scene.shown(table) {
                let Some(frame) = BoxFrame::new(world) else { continue };
                let (rank, record) = record(&carried.item, frame);
                ranked.push(((rank, carried.added), record));
                self.bounds = self.bounds.union(cube.transformed(world));
            }
            ranked.sort_by_key(|&(rank, _)| rank);
            self.count = ranked.len() as u32;
            (0..).zip(ranked).for_each(|(index, (_, record))| self.records.set(index, record));
        }
        if self.count == 0 {
            // The buffer is freed when a frame does not ask for it.
            self.records = Records::default();
            return None;
        }
        Some(Boxes {
            list: self.records.flush(name, graph),
            count: self.count,
            bounds: self.bounds,
        })
    }
}

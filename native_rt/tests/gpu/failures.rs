//! Bad input gets a typed error, and the last good structure stays in use.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use native_rt::{Error, GEOMETRY_USAGES, Geometry, MAX_GEOMETRY_SLOTS, RayScene};
use tracing::span;

use crate::device::on_each_route;
use crate::world::World;

const TRIANGLE: Geometry = Geometry {
    first_vertex: 0,
    vertex_count: 3,
    first_index: 0,
    triangle_count: 1,
    generation: 0,
    pose: None,
};

#[derive(Default)]
struct EventCounter(AtomicUsize);

impl tracing::Subscriber for EventCounter {
    fn enabled(&self, metadata: &tracing::Metadata) -> bool {
        metadata.target().starts_with("native_rt")
    }
    fn event(&self, _: &tracing::Event) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn a_device_without_ray_tracing_is_refused() {
    on_each_route(|gpu| {
        let (device, queue) =
            pollster::block_on(gpu.adapter.request_device(&Default::default())).unwrap();
        assert_eq!(RayScene::new(&device, &queue).err(), Some(Error::Unsupported));
    });
}

#[test]
fn bad_geometries_are_refused_and_change_nothing() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        for (slot, geometry, error) in [
            (MAX_GEOMETRY_SLOTS, TRIANGLE, Error::SlotOutOfRange { slot: MAX_GEOMETRY_SLOTS }),
            (0, Geometry { triangle_count: 0, ..TRIANGLE }, Error::EmptyGeometry { slot: 0 }),
            (0, Geometry { vertex_count: 0, ..TRIANGLE }, Error::EmptyGeometry { slot: 0 }),
            (
                1,
                Geometry { triangle_count: u32::MAX, ..TRIANGLE },
                Error::GeometryTooLarge { slot: 1 },
            ),
            (1, Geometry { first_index: 1 << 30, ..TRIANGLE }, Error::GeometryTooLarge { slot: 1 }),
        ] {
            assert_eq!(world.scene.set_geometry(slot, geometry), Err(error));
        }
        world.scene.remove_geometry(u32::MAX);
        world.check_frame();
    });
}

#[test]
fn a_failed_update_keeps_the_last_good_structure_and_is_logged_once_per_streak() {
    on_each_route(|gpu| {
        let events = Arc::new(EventCounter::default());
        let _subscription = tracing::subscriber::set_default(Arc::clone(&events));
        let mut world = World::furnished(gpu);
        world.settle();
        let (last_good, bytes_held) = (world.expected(), world.scene.stats().bytes_held);

        world.write_mesh(0, false);
        world.pose_meshes();
        world.instances[2].transform = world.random_transform();
        let destroyed = gpu.buffer(4096, GEOMETRY_USAGES);
        destroyed.destroy();
        for unusable in [
            destroyed,
            gpu.buffer(0, GEOMETRY_USAGES),
            gpu.buffer(4096, wgpu::BufferUsages::STORAGE),
        ] {
            let result = world.update_with(|frame| frame.buffers.indices = &unusable);
            assert_eq!(result.err(), Some(Error::UnusableBuffer));
        }
        for stride in [0, 8, 18] {
            let result = world.update_with(|frame| frame.buffers.vertex_stride = stride);
            assert_eq!(result.err(), Some(Error::VertexStride { stride }));
        }
        let limit = world.scene.max_instances();
        let result = world.update_with(|frame| frame.instance_count = limit + 1);
        assert_eq!(result.err(), Some(Error::TooManyInstances { count: limit + 1, limit }));
        for outside in
            [Geometry { first_vertex: 106, ..TRIANGLE }, Geometry { first_index: 106, ..TRIANGLE }]
        {
            world.scene.set_geometry(5, outside).unwrap();
            assert_eq!(
                world.update_with(|_| {}).err(),
                Some(Error::GeometryOutOfBounds { slot: 5 })
            );
        }

        assert!(last_good.compare(&gpu.read(&world.submit(None).unwrap())) > 0);
        assert_eq!(world.scene.stats().bytes_held, bytes_held);
        assert_eq!((world.scene.stats().failed_updates, events.0.load(Ordering::Relaxed)), (9, 1));

        world.scene.remove_geometry(5);
        world.check_frame();
        assert!(world.update_with(|frame| frame.instance_count = u32::MAX).is_err());
        assert_eq!(events.0.load(Ordering::Relaxed), 2);
    });
}

#[test]
fn a_buffer_of_another_device_is_refused() {
    on_each_route(|gpu| {
        let foreign =
            crate::device::Gpu::open(&gpu.adapter, gpu.route).buffer(4096, GEOMETRY_USAGES);
        let mut world = World::furnished(gpu);
        let result = world.update_with(|frame| frame.buffers.indices = &foreign);
        assert!(matches!(result, Err(Error::Rejected(_))), "{result:?}");
        world.check_frame();
    });
}

#[test]
fn an_update_that_is_never_submitted_is_made_up_for() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        world.frame();
        world.write_mesh(0, false);
        world.pose_meshes();
        drop(world.update_with(|_| {}));
        assert!(world.scene.tlas().is_none());
        world.settle();
    });
}

#[test]
fn a_destroyed_device_is_an_error() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        world.check_frame();
        world.pose_meshes();
        gpu.device.destroy();
        assert_eq!(world.update_with(|_| {}).err(), Some(Error::DeviceLost));
        gpu.wait();
        assert_eq!(world.update_with(|_| {}).err(), Some(Error::DeviceLost));
    });
}

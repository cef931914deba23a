//! Memory is freed, and never while the GPU may use it.

use crate::device::{Gpu, on_each_route};
use crate::world::World;

/// What wgpu's allocator has handed out, where the backend reports it.
fn allocated_bytes(gpu: &Gpu) -> u64 {
    gpu.wait();
    gpu.device.generate_allocator_report().map_or(0, |report| report.total_allocated_bytes)
}

#[test]
fn an_empty_scene_has_no_structure_until_geometry_arrives() {
    on_each_route(|gpu| {
        let mut world = World::new(gpu);
        let empty_bytes = world.scene.stats().bytes_held;
        world.add_instance(0);
        assert!(world.frame().is_none());
        world.write_mesh(0, false);
        world.settle();

        let instances = std::mem::take(&mut world.instances);
        assert!(world.frame().is_none());
        world.instances = instances;
        world.check_frame();
        assert_eq!(world.scene.stats().blas_builds, 1, "the BLAS outlives its instances");

        world.remove_mesh(0);
        assert!(world.frame().is_none());
        gpu.wait();
        world.frame();
        assert_eq!(world.scene.stats().bytes_held, empty_bytes);
    });
}

#[test]
fn a_scene_dropped_with_frames_in_flight_frees_everything() {
    on_each_route(|gpu| {
        let run = || {
            let mut world = World::furnished(gpu);
            world.frame();
            world.write_mesh(0, false);
            let (hits, expected) = (world.frame().unwrap(), world.expected());
            drop(world);
            assert!(expected.compare(&gpu.read(&hits)) > 0);
        };
        // The first run lets wgpu allocate what it keeps for good.
        run();
        let before = allocated_bytes(gpu);
        run();
        assert_eq!(allocated_bytes(gpu), before);
    });
}

#[test]
fn steady_motion_allocates_nothing() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        world.settle();
        let settled = world.scene.stats().bytes_held;
        for _ in 0..10 {
            world.instances[0].transform = world.random_transform();
            world.pose_meshes();
            world.frame();
            assert_eq!(world.scene.stats().bytes_held, settled);
        }
    });
}

#[test]
fn five_thousand_frames_of_churn_leave_memory_flat() {
    const SLOTS: u32 = 8;
    on_each_route(|gpu| {
        let mut world = World::new(gpu);
        // Slot 0 and instance 0 stay, so that there is always something to hit.
        world.add_instance(0);
        // These two frames bring the scratch buffer to its full size.
        for deforming in [true, false] {
            (0..SLOTS).for_each(|slot| world.write_mesh(slot, deforming));
            world.frame();
        }
        let mut samples = Vec::new();
        for _ in 0..10 {
            for frame in 0..500 {
                let slot = world.rng.u32(1..SLOTS);
                match world.rng.u32(..7) {
                    0 => world.write_mesh(slot, false),
                    1 => world.write_mesh(slot, true),
                    2 => world.remove_mesh(slot),
                    3 => world.pose_meshes(),
                    4 => world.add_instance(slot),
                    5 if world.instances.len() > 4 => drop(world.instances.remove(1)),
                    _ => world.instances[0].transform = world.random_transform(),
                }
                if frame % 10 == 0 { world.check_frame() } else { drop(world.frame()) }
            }
            // Memory is compared in equal scenes.
            world.instances.truncate(1);
            (1..SLOTS).for_each(|slot| world.remove_mesh(slot));
            world.settle();
            world.check_frame();
            samples.push((world.scene.stats().bytes_held, allocated_bytes(gpu)));
        }
        assert!(samples.iter().all(|sample| *sample == samples[0]), "{samples:?}");
        let stats = world.scene.stats();
        assert!(
            stats.blas_builds > 1000 && stats.blas_refits > 500 && stats.blas_compactions > 200,
            "{stats:?}"
        );
    });
}

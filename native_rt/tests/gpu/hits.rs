//! Each kind of change shows in the very next frame, and costs only the work that it needs.

use glam::{Mat4, Vec3};
use native_rt::{REBUILD_PERIOD, RecordLayout, RtDynamicMode};

use crate::device::on_each_route;
use crate::world::{Instance, NON_OPAQUE, RecordWriter, World};

/// Checks one frame, and returns its BLAS builds, refits, compactions and TLAS builds.
#[track_caller]
fn work_of_frame(world: &mut World) -> [u64; 4] {
    let before = world.scene.stats();
    world.check_frame();
    let after = world.scene.stats();
    [
        after.blas_builds - before.blas_builds,
        after.blas_refits - before.blas_refits,
        after.blas_compactions - before.blas_compactions,
        after.tlas_builds - before.tlas_builds,
    ]
}

#[test]
fn each_change_shows_at_once_and_builds_only_what_it_must() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        assert_eq!(work_of_frame(&mut world), [3, 0, 0, 1], "first frame");
        assert_eq!(work_of_frame(&mut world), [0, 0, 2, 1], "compaction");
        assert_eq!(work_of_frame(&mut world), [0; 4], "still");

        world.instances[0].transform = world.random_transform();
        assert_eq!(work_of_frame(&mut world), [0, 0, 0, 1], "moved");

        world.pose_meshes();
        assert_eq!(work_of_frame(&mut world), [0, 1, 0, 1], "posed");

        // This slot is beyond both the shared buffers and the address table.
        world.write_mesh(100, false);
        world.add_instance(100);
        assert_eq!(work_of_frame(&mut world), [1, 0, 0, 1], "added");

        world.write_mesh(100, false);
        assert_eq!(work_of_frame(&mut world), [1, 0, 0, 1], "rewritten just before its compaction");
        assert_eq!(work_of_frame(&mut world), [0, 0, 1, 1], "compaction");

        world.write_mesh(2, true);
        assert_eq!(work_of_frame(&mut world), [1, 0, 0, 1], "deforming mesh rewritten");

        world.remove_mesh(1);
        assert_eq!(
            work_of_frame(&mut world),
            [0, 0, 0, 1],
            "mesh removed from under its instances"
        );

        world.instances.pop();
        assert_eq!(work_of_frame(&mut world), [0, 0, 0, 1], "instance removed");
        assert_eq!(work_of_frame(&mut world), [0; 4], "still");
        assert_eq!(world.scene.stats().tlas_allocations, 1);
    });
}

#[test]
fn a_blas_and_its_tlas_built_in_one_frame_always_hit() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        // Nothing waits until the end, so each frame's builds also race with the last frame's
        // trace.
        let frames: Vec<_> = (0..100)
            .map(|_| {
                world.write_mesh(0, false);
                world.pose_meshes();
                (world.frame().unwrap(), world.expected())
            })
            .collect();
        for (hits, expected) in frames {
            assert!(expected.compare(&gpu.read(&hits)) > 0);
        }
    });
}

#[test]
fn a_crowd_is_refitted_with_staggered_rebuilds() {
    on_each_route(|gpu| {
        let mut world = World::new(gpu);
        for slot in 0..REBUILD_PERIOD {
            world.write_mesh(slot, true);
        }
        // The first slots are the first to be rebuilt.
        (0..6).for_each(|slot| world.add_instance(slot));
        world.check_frame();
        for rebuilds in 0..8 {
            world.pose_meshes();
            world.check_frame();
            let stats = world.scene.stats();
            assert_eq!(stats.blas_rebuilds, rebuilds);
            assert_eq!(stats.blas_refits, (rebuilds + 1) * u64::from(REBUILD_PERIOD) - rebuilds);
        }
    });
}

#[test]
fn a_crowd_large_enough_to_be_recorded_in_parallel_is_hit_in_each_pose() {
    on_each_route(|gpu| {
        let mut world = World::new(gpu);
        (0..300).for_each(|slot| world.write_mesh(slot, true));
        (0..300).step_by(40).chain([299]).for_each(|slot| world.add_instance(slot));
        for _ in 0..3 {
            world.check_frame();
            world.pose_meshes();
        }
    });
}

#[test]
fn masked_flagged_and_degenerate_instances_are_not_hit() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        world.instances[0].mask = 0xef;
        world.instances[1].flags = NON_OPAQUE;
        world.instances[4].mask = 0;
        world.instances[2].transform = Mat4::from_scale(Vec3::new(1.0, 1.0, 0.0));
        world.instances[3].transform = Mat4::from_translation(Vec3::NAN);
        world.check_frame();

        world.instances.iter_mut().for_each(|instance| instance.geometry = 9);
        let hits = world.frame().unwrap();
        assert_eq!(world.expected().compare(&gpu.read(&hits)), 0, "every record is inactive");
    });
}

#[test]
fn the_tlas_grows_and_shrinks_with_the_instances() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        world.settle();
        let empty = Instance { geometry: 9, ..world.instances[0] };
        world.instances.resize(2000, empty);
        world.add_instance(0);
        world.check_frame();
        world.instances.truncate(6);
        world.check_frame();
        assert_eq!(world.scene.stats().tlas_allocations, 3);
    });
}

#[test]
fn off_freezes_the_structure_and_always_rebuilds_it() {
    on_each_route(|gpu| {
        let mut world = World::furnished(gpu);
        world.mode = RtDynamicMode::Off;
        assert_eq!(work_of_frame(&mut world), [3, 0, 0, 1], "even a frozen scene is built once");

        let frozen = world.expected();
        world.instances[0].transform = world.random_transform();
        world.remove_mesh(1);
        world.pose_meshes();
        frozen.compare(&gpu.read(&world.frame().unwrap()));

        world.mode = RtDynamicMode::Auto;
        assert_eq!(work_of_frame(&mut world), [0, 1, 1, 1], "the edits were remembered");

        world.mode = RtDynamicMode::Off;
        world.instances[0].transform = world.random_transform();
        world.frame();
        world.mode = RtDynamicMode::Auto;
        assert_eq!(work_of_frame(&mut world), [0, 0, 0, 1], "a move alone was remembered");

        world.mode = RtDynamicMode::Always;
        assert_eq!(work_of_frame(&mut world), [0, 0, 0, 1]);
    });
}

/// Both layouts are checked on any device, against the fields of Vulkan's and Metal's C structs.
#[test]
fn records_have_each_backends_layout() {
    on_each_route(|gpu| {
        let floats = |values: [u8; 12]| values.map(|value| f32::from(value).to_bits());
        let columns = [
            [1.0, 2.0, 3.0, 0.0],
            [4.0, 5.0, 6.0, 0.0],
            [7.0, 8.0, 20.0, 0.0],
            [10.0, 11.0, 12.0, 1.0],
        ];
        let transform = Mat4::from_cols_array_2d(&columns);
        let active = Instance {
            transform,
            geometry: 1,
            custom_index: 0x7f12_3456,
            mask: 0x1ab,
            flags: NON_OPAQUE,
        };
        let vulkan = [
            &floats([1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 20, 12])[..],
            &[0xab12_3456, 0x0800_0000, 5, 6],
        ]
        .concat();
        let metal =
            [&floats([1, 2, 3, 4, 5, 6, 7, 8, 20, 10, 11, 12])[..], &[8, 0xab, 0, 0x12_3456, 5, 6]]
                .concat();

        for (layout, words) in [(RecordLayout::VULKAN, vulkan), (RecordLayout::METAL, metal)] {
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
            let records = gpu.buffer(2 * u64::from(layout.size), usage);
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            let instances = [Instance { geometry: 0, ..active }, active];
            RecordWriter::new(gpu, layout).write(
                gpu,
                &mut encoder,
                &instances,
                [&gpu.storage(&[0, 0, 5, 6]), &records],
            );
            gpu.queue.submit([encoder.finish()]);
            assert_eq!(gpu.read::<u32>(&records), [vec![0; words.len()], words].concat());
        }
    });
}

#[test]
fn metal_records_translate_to_msl() {
    let source = [RecordLayout::METAL.wgsl, include_str!("../../wgsl/placeholder.wgsl")].concat();
    let module = naga::front::wgsl::parse_str(&source).unwrap();
    let info = naga::valid::Validator::new(Default::default(), Default::default())
        .validate(&module)
        .unwrap();
    naga::back::msl::write_string(&module, &info, &Default::default(), &Default::default())
        .unwrap();
}

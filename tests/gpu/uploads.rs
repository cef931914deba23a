//! Compressed textures, many textures, and uploads that are spread over frames.

use specula::{
    ColorSpace, Material, Scene, Texture, TextureSlot, Transform,
    glam::{Quat, UVec2, Vec3},
};

use crate::{
    reflections::{mirror, on_each_tracer},
    support::*,
};

#[cfg(feature = "basisu")]
#[path = "support/ktx2.rs"]
mod ktx2;

/// Adds a glowing card of side 1 with its centre at `x`.
fn add_card(world: &mut World, texture: Texture, x: f64) {
    let slot = TextureSlot::from(world.scene.add_texture(texture));
    let material = Material { emissive_texture: Some(slot), ..glowing(Vec3::ONE) };
    world.add_for_drawing(card(1.0), material, Transform::at([x, 0.0, 0.0]));
}

fn assert_color(what: &str, found: Vec3, texel: [u8; 4]) {
    let expected = Vec3::from_slice(&texel.map(|byte| f32::from(byte) / 255.0));
    assert_below(what, 0.012, [(found.map(srgb_from_linear) - expected).abs().max_element()]);
}

#[cfg(feature = "basisu")]
#[test]
fn basis_textures_show_their_blocks_as_their_page_grows() {
    let color =
        |card: u32, [x, y]: [u32; 2]| [40 + 60 * x as u8, 40 + 90 * y as u8, 50 * card as u8, 255];
    studio([80, 16], |studio| {
        studio.on_each_route(|studio| {
            let mut world = World::dark();
            for card in 0..5 {
                // The last has no mipmaps of its own.
                let file =
                    ktx2::ktx2([16, 12], if card < 4 { 5 } else { 1 }, |_, at| color(card, at));
                let texture = Texture::from_ktx2(file, ColorSpace::Srgb).unwrap();
                add_card(&mut world, texture, f64::from(card) - 2.0);
                let picture = studio.draw(&world.scene, &front_view(1.0));
                for (card, x) in (0..=card).flat_map(|card| (0..4).map(move |x| (card, x))) {
                    for (y, row) in [(0, 2), (1, 8), (2, 13)] {
                        let found = picture.at([card * 16 + x * 4 + 2, row]);
                        assert_color("block", found, color(card, [x, y]));
                    }
                }
            }
        });
    });
}

#[cfg(feature = "basisu")]
#[test]
fn a_basis_texture_takes_a_byte_a_texel_where_the_device_allows() {
    studio([4, 4], |studio| {
        studio.on_each_route(|studio| {
            let mut world = World::dark();
            add_card(&mut world, texture([1, 1], ColorSpace::Srgb, |_| [0; 4]), 9.0);
            studio.draw(&world.scene, &front_view(1.0));
            // The last two levels are made from the seventh.
            let file = ktx2::ktx2([256; 2], 7, |level, _| [level as u8 * 30, 0, 0, 255]);
            add_card(&mut world, Texture::from_ktx2(file, ColorSpace::Srgb).unwrap(), 0.0);
            let bytes = studio.submit(&world.scene, &front_view(1.0)).uploaded_bytes;
            let compressed = studio
                .gpu()
                .device
                .features()
                .iter_names()
                .any(|(name, _)| name.contains("COMPRESSION"));
            assert_eq!(bytes / (256 * 256 * 4 / 3), if compressed { 1 } else { 4 });
            // 256 texels in 4 pixels.
            assert_color(
                "level",
                studio.draw(&world.scene, &front_view(1.0)).center(),
                [180, 0, 0, 255],
            );
        });
    });
}

#[test]
fn five_hundred_textures_each_show_their_own_colour() {
    let color = |card: u32| [(card % 25 * 10) as u8, (card / 25 * 12) as u8, 99, 255];
    studio([500, 1], |studio| {
        let mut world = World::dark();
        for card in 0..500 {
            let texture = texture([4, 4], ColorSpace::Srgb, |_| color(card));
            add_card(&mut world, texture, f64::from(card) - 249.5);
        }
        studio.on_each_route(|studio| {
            let picture = studio.draw(&world.scene, &front_view(1.0));
            picture.pixels().for_each(|(at, found)| assert_color("card", found, color(at.x)));
        });
    });
}

#[test]
fn spread_uploads_keep_their_budget_show_the_mean_colour_and_end_alike() {
    let stripes =
        |at: UVec2| if at.x.is_multiple_of(2) { [255, 0, 200, 255] } else { [0, 0, 200, 255] };
    let build = || -> Scene {
        let mut world = World::dark();
        for card in 0..4 {
            add_card(&mut world, texture([128; 2], ColorSpace::Srgb, stripes), f64::from(card));
        }
        world.scene
    };
    studio([128, 128], |studio| {
        let camera = front_view(1.0);
        let at_once = studio.draw(&build(), &camera);
        studio.settings.upload_kib = Some(70);
        let scene = build();
        assert_color("first frame", studio.draw(&scene, &camera).center(), [188, 0, 200, 255]);
        let reports = (0..20).map(|_| studio.submit(&scene, &camera));
        let reports: Vec<_> = reports.map(|it| (it.uploaded_bytes, it.waiting_uploads)).collect();
        let idle = reports[19].0;
        assert!(reports.iter().all(|&(bytes, _)| bytes <= idle + (75 << 10)), "{reports:?}");
        assert!(reports[2].1 > 0 && reports[19].1 == 0, "{reports:?}");
        studio.draw(&scene, &camera).assert_like(&at_once, 1e-4, "the finished picture");
    });
}

#[test]
fn objects_appear_as_their_meshes_arrive_though_some_are_removed_while_they_wait() {
    studio([8, 1], |studio| {
        studio.settings.upload_kib = Some(0);
        let mut world = World::dark();
        let nodes: Vec<_> = (0..8)
            .map(|at| {
                world.add(
                    card(1.0),
                    glowing(Vec3::ONE),
                    Transform::at([f64::from(at) - 3.5, 0.0, 0.0]),
                )
            })
            .collect();
        let mut shown =
            |scene: &Scene| studio.draw(scene, &front_view(1.0)).count(|color| color.x > 0.5);
        assert_eq!([(); 3].map(|()| shown(&world.scene)), [1, 2, 3]);
        let object = world.scene.node_objects(nodes[3]).unwrap().next().unwrap();
        let mesh = world.scene.object(object).unwrap().mesh;
        world.scene.remove_node(nodes[3]).unwrap();
        world.scene.remove_mesh(mesh).unwrap();
        assert_eq!([(); 5].map(|()| shown(&world.scene)), [4, 5, 6, 7, 7]);
    });
}

#[test]
fn a_mesh_that_arrives_late_shows_in_a_mirror() {
    studio([8, 8], |studio| {
        on_each_tracer(studio, |studio| {
            let mut world = World::dark();
            world.add(card(2.0), mirror(), Transform::IDENTITY);
            world.add(card(1.0), mirror(), Transform::at([50.0, 0.0, 0.0]));
            let behind =
                Transform::at([0.0, 0.0, 40.0]).with_rotation(Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
            world.add(card(9.0), glowing(Vec3::ONE), behind);
            studio.settings.upload_kib = Some(0);
            let seen = [(); 4].map(|()| studio.draw(&world.scene, &front_view(1.0)).center().x);
            assert!(seen[1] < 0.01 && seen[3] > 0.4, "{seen:?}");
            studio.settings.upload_kib = None;
        });
    });
}

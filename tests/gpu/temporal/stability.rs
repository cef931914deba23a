//! What is smaller than a pixel must not flicker, even while something else in the scene changes.

use specula::{
    Environment, MeshData, Transform,
    glam::{Quat, vec3},
};

use super::*;

/// Some consecutive frames, once the history has filled.
fn restless_frames(studio: &mut Studio, scene: &mut Scene) -> Vec<Picture> {
    let step = |scene: &mut Scene, _| {
        stir(scene);
        front_view(32.0)
    };
    film(studio, scene, 48, step);
    let next = |frame| {
        let camera = step(scene, frame);
        studio.draw(scene, &camera)
    };
    (0..16).map(next).collect()
}

fn steps(frames: &[Picture]) -> impl Iterator<Item = f32> {
    frames.windows(2).flat_map(|pair| differences(&pair[0], &pair[1]))
}

#[test]
fn wires_thinner_than_a_pixel_neither_flicker_nor_fade() {
    studio([32, 32], |studio| {
        let mut world = World::under(Environment::uniform([0.1; 3]));
        for (x, angle) in [(-9.8, 0.0), (0.0, 0.04), (9.0, 0.3)] {
            let place = Transform::at([x, 0.0, 0.0]).with_rotation(Quat::from_rotation_z(angle));
            world.add(MeshData::cuboid(vec3(0.3, 40.0, 0.3)), glowing([0.9; 3]), place);
        }
        let truth = supersampled(studio, &world.scene, &front_view(32.0));
        let light = |picture: &Picture| picture.pixels().map(|(_, it)| it.x - 0.1).sum::<f32>();
        for scale in [1.0, 0.67] {
            studio.settings = temporal(scale);
            let frames = restless_frames(studio, &mut world.scene);
            // Without a history a step would be 0.8.
            assert_below("step from frame to frame", 0.1, steps(&frames));
            assert_below(
                "light lost",
                0.35,
                frames.iter().map(|it| 1.0 - light(it) / light(&truth)),
            );
        }
    });
}

#[test]
fn a_hot_speck_does_not_flash() {
    studio([32, 32], |studio| {
        let mut world = World::under(Environment::uniform([0.1; 3]));
        world.add(card(0.5), glowing([10_000.0; 3]), Transform::at([0.3, 0.4, 0.0]));
        studio.settings = temporal(1.0);
        let frames = restless_frames(studio, &mut world.scene);
        assert_below("step from frame to frame", 0.2, steps(&frames));
        assert!(
            frames.iter().all(|it| it.count(|color| color.x > 0.2) > 0),
            "the speck has gone out"
        );
    });
}

#[test]
fn edges_and_patterns_hold_still() {
    studio([32, 32], |studio| {
        let mut world = World::dark();
        let paint = speckled(&mut world.scene, 16);
        world.add(card(20.0), paint, Transform::IDENTITY.with_rotation(Quat::from_rotation_z(0.1)));
        for scale in [1.0, 0.67] {
            studio.settings = temporal(scale);
            assert_below(
                "step from frame to frame",
                0.2,
                steps(&restless_frames(studio, &mut world.scene)),
            );
        }
    });
}

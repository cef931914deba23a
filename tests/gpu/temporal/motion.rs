//! Motion vectors of every kind, and what moving things leave behind.

use specula::{
    AlphaMode, Environment, Influences, Mesh, MeshData, MorphTarget, Object, Panorama, Transform,
    glam::{DVec3, Quat, Vec3},
};

use super::*;

const FRAMES: u32 = 10;

/// Moving by whole pixels takes no resampling, so with the right vectors it changes nothing.
#[test]
fn a_card_moved_in_any_way_looks_as_if_it_stood_still() {
    studio([64, 64], |studio| {
        let offset = |frame: u32| Vec3::new(2.0, -1.0, 0.0) * (FRAMES - 1 - frame) as f32;
        let placed = |frame| Transform::at(offset(frame).as_dvec3());
        let mut shape = card(16.0);
        shape.morph_targets.push(MorphTarget {
            positions: vec![offset(0); shape.positions.len()],
            ..Default::default()
        });
        let mut scene = World::dark().scene;
        let material = speckled(&mut scene, 12);
        let mesh = scene.add_mesh(Mesh::new(shape).unwrap());
        let material_id = scene.add_material(material.clone()).unwrap();
        let node = scene.add_node(None, Transform::IDENTITY).unwrap();
        let object = scene.add_object(Object::new(node, mesh, material_id)).unwrap();

        let mut skinned = World::dark().scene;
        let count = card(16.0).positions.len();
        let influences =
            vec![Influences { joints: vec![[1, 0, 0, 0]; count], weights: vec![Vec4::X; count] }];
        let material = speckled(&mut skinned, 12);
        let [_, joint] =
            add_skinned(&mut skinned, None, MeshData { influences, ..card(16.0) }, material);

        // Both show one metre in a pixel.
        let perspective = Camera {
            projection: specula::Projection::perspective(2.0 * 0.5f32.atan()),
            ..Camera::looking_at([0.0, 0.0, 64.0], DVec3::ZERO)
        };
        studio.settings = temporal(1.0);
        for camera in [front_view(64.0), perspective] {
            let still = film(studio, &mut scene, FRAMES, |scene, _| {
                stir(scene);
                camera
            });
            let by_camera = film(studio, &mut scene, FRAMES, |_, frame| Camera {
                position: camera.position - offset(frame).as_dvec3(),
                ..camera
            });
            let by_node = film(studio, &mut scene, FRAMES, |scene, frame| {
                scene.set_transform(node, placed(frame)).unwrap();
                camera
            });
            let by_morph = film(studio, &mut scene, FRAMES, |scene, frame| {
                scene.set_morph_weights(object, &[offset(frame).x / offset(0).x]).unwrap();
                camera
            });
            let by_joint = film(studio, &mut skinned, FRAMES, |scene, frame| {
                scene.set_transform(joint, placed(frame)).unwrap();
                camera
            });
            for (what, moved) in
                [("camera", by_camera), ("node", by_node), ("morph", by_morph), ("joint", by_joint)]
            {
                // The background that the card uncovers has no history.
                let on_card = |pixel: &UVec2| pixel.min_element() >= 25 && pixel.max_element() < 39;
                let errors = pixels_of(still.size)
                    .zip(differences(&moved, &still))
                    .filter(|(pixel, _)| on_card(pixel));
                assert_below(what, 0.01, errors.map(|(_, it)| it));
            }
        }
    });
}

#[test]
fn four_frames_after_an_object_has_passed_no_trail_is_left() {
    studio([96, 32], |studio| {
        let mut world = World::dark();
        let backdrop = speckled(&mut world.scene, 64);
        world.add(card(100.0), backdrop, Transform::at([0.0, 0.0, -8.0]));
        let cube = world.add(
            MeshData::cuboid(Vec3::splat(8.0)),
            glowing([0.9, 0.1, 0.1]),
            Transform::IDENTITY,
        );
        let truth = supersampled(studio, &world.scene, &front_view(32.0));
        for (scale, speed) in [(1.0, 0.6), (1.0, 3.3), (0.67, 0.6), (0.67, 3.3)] {
            studio.settings = temporal(scale);
            let [red, green] = [[0.9, 0.1, 0.1], [0.1, 0.9, 0.1]].map(|color| {
                let id = world.scene.node_objects(cube).unwrap().next().unwrap();
                let material = world.scene.add_material(glowing(color)).unwrap();
                let object = Object { material, ..*world.scene.object(id).unwrap() };
                world.scene.set_object(id, object).unwrap();
                film(studio, &mut world.scene, 16, |scene, frame| {
                    scene
                        .set_transform(
                            cube,
                            Transform::at([speed * (f64::from(frame) - 15.0), 0.0, 0.0]),
                        )
                        .unwrap();
                    front_view(32.0)
                })
            });
            // A trail tints a column with the cube's colour. The pixel filter reaches a pixel and a
            // half beyond the cube.
            let passed = (0..48).filter(|&x| f64::from(x) + 0.5 < 48.0 - 4.0 - 1.5 - 4.0 * speed);
            let tint = |x| {
                (12..20).map(|y| red.at([x, y]).x - green.at([x, y]).x).sum::<f32>() / (8.0 * 0.8)
            };
            assert_below(&format!("trail at scale {scale}, speed {speed}"), 0.02, passed.map(tint));
            assert_below(
                "the cube itself",
                0.01,
                [relative_error(red.center(), truth.center(), 1.0)],
            );
        }
    });
}

#[test]
fn a_removed_object_leaves_no_ghost() {
    studio([48, 48], |studio| {
        let mut world = World::under(Environment::uniform([0.1; 3]));
        let node = world.add(
            card(20.0),
            glowing([1.0; 3]),
            Transform::IDENTITY.with_rotation(Quat::from_rotation_z(0.3)),
        );
        for scale in [1.0, 0.5] {
            studio.settings = temporal(scale);
            let picture = film(studio, &mut world.scene, 24, |scene, frame| {
                stir(scene);
                scene.set_visible(node, frame < 20).unwrap();
                front_view(48.0)
            });
            assert_below("ghost", 0.01, picture.pixels().map(|(_, it)| it.x - 0.1));
        }
    });
}

#[test]
fn a_quad_of_alpha_0_changes_nothing_about_a_cube_moving_behind_it() {
    studio([48, 32], |studio| {
        let mut world = World::dark();
        let paint = speckled(&mut world.scene, 8);
        let cube = world.add(MeshData::cuboid(Vec3::ONE), paint, Transform::IDENTITY);
        let unseen = Material {
            base_color: Vec4::ZERO,
            alpha_mode: AlphaMode::Mask { cutoff: 0.5 },
            ..glowing([1.0; 3])
        };
        let quad = world.add(card(3.0), unseen, Transform::at([0.0, 0.0, 1.5]));
        studio.settings = temporal(1.0);
        let [with, without] = [true, false].map(|visible| {
            world.scene.set_visible(quad, visible).unwrap();
            film(studio, &mut world.scene, FRAMES, |scene, frame| {
                let place = Transform::at([0.07 * f64::from(frame), 0.0, 0.0])
                    .with_rotation(Quat::from_rotation_y(0.05 * frame as f32));
                scene.set_transform(cube, place).unwrap();
                Camera::looking_at([0.0, 1.0, 4.0], DVec3::ZERO)
            })
        });
        assert!(with.count(|it| it.x > 0.1) > 30);
        assert_below("difference", 2e-3, differences(&with, &without));
    });
}

#[test]
fn stars_stay_sharp_while_the_camera_turns() {
    studio([96, 64], |studio| {
        // A star is about a pixel and a half wide.
        let mut rng = fastrand::Rng::with_seed(3);
        let texels = (0..512 * 256).flat_map(|_| [if rng.f32() < 0.01 { 2.0 } else { 0.0 }; 3]);
        let mut scene = World::under(Panorama::new(512, 256, texels.collect()).unwrap()).scene;
        let turned = |angle: f32| Camera {
            rotation: Quat::from_scaled_axis(Vec3::new(0.4, 1.0, 0.0) * angle),
            ..Camera::looking_at([0.0; 3], DVec3::NEG_Z)
        };
        let truth = supersampled(studio, &scene, &turned(0.0));
        // A smear keeps the sum of the light, but not that of its squares.
        let contrast =
            |picture: &Picture| picture.pixels().map(|(_, it)| it.x * it.x).sum::<f32>().sqrt();
        for (scale, speed) in [(1.0, 0.003), (1.0, 0.02), (0.67, 0.003), (0.67, 0.02)] {
            studio.settings = temporal(scale);
            let picture =
                film(studio, &mut scene, 24, |_, frame| turned(speed * (23 - frame) as f32));
            let loss = 1.0 - contrast(&picture) / contrast(&truth);
            assert_below(&format!("contrast lost at scale {scale}, speed {speed}"), 0.2, [loss]);
        }
    });
}

//! Every way of drawing gives the same picture.

use specula::{
    Camera, MeshData, Projection, Transform,
    glam::{DVec3, UVec2, vec3},
};

use crate::support::*;

/// Frames from a camera that moves, stops at a near plane that cuts objects, and turns orthographic.
fn film(studio: &mut Studio, yard: &mut Yard) -> Vec<Picture> {
    let frames = (0..5).map(|frame| {
        let camera = yard.frame(frame);
        let camera = match frame {
            2 => Camera {
                projection: Projection::Perspective { vertical_fov: 1.0, near: Some(4.5) },
                ..camera
            },
            3.. => orthographic(camera, 5.0),
            _ => camera,
        };
        studio.draw(&yard.scene, &camera)
    });
    frames.collect()
}

#[track_caller]
fn assert_same_film(actual: &[Picture], expected: &[Picture], limit: f32) {
    for (frame, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        actual.assert_like(expected, limit, &format!("frame {frame}"));
    }
}

#[test]
fn rasterisers_limits_and_occlusion_culling_agree() {
    for (size, lod) in [([161, 91], false), ([67, 129], true)] {
        studio(size, |studio| {
            let mut yard = Yard::new(Transform::IDENTITY);
            (studio.route, studio.settings.occlusion, studio.settings.lod) =
                (Route::Hardware, false, lod);
            let expected = film(studio, &mut yard);
            studio.settings.occlusion = true;
            studio.on_each_route(|studio| {
                assert_same_film(&film(studio, &mut yard), &expected, SAME)
            });
        });
    }
}

#[test]
fn level_of_detail_changes_little() {
    studio([321, 181], |studio| {
        let mut yard = Yard::new(Transform::IDENTITY);
        let full = film(studio, &mut yard);
        studio.settings.lod = true;
        let reduced = film(studio, &mut yard);
        assert!(reduced[0].texels != full[0].texels, "nothing was simplified");
        assert_same_film(&reduced, &full, 0.02);
    });
}

#[test]
fn what_is_behind_a_slit_of_one_pixel_is_drawn() {
    let size = UVec2::new(1023, 577);
    // A metre is a pixel. Odd last rows and columns are what a depth pyramid is apt to lose.
    let slits = [(0, 340), (0, 1022), (1, 576)].map(|(axis, slit)| {
        let mut world = World::dark();
        let along = if axis == 0 { DVec3::X } else { DVec3::NEG_Y };
        let middle = along * (f64::from(slit) + 0.5 - f64::from(size[axis]) / 2.0);
        for side in [-1.0, 1.0] {
            world.add(
                card(2000.0),
                glowing([0.0; 3]),
                Transform::at(middle + along * side * 1000.5),
            );
        }
        world.add(card(40.0), glowing([1.0; 3]), Transform::at(middle - DVec3::Z * 50.0));
        (world, axis, slit)
    });
    studio(size.into(), |studio| {
        for (world, axis, slit) in &slits {
            // Without the last frame's depth, with it, and without occlusion culling.
            let pictures = [true, true, false].map(|occlusion| {
                studio.settings.occlusion = occlusion;
                studio.draw(&world.scene, &front_view(size.y as f32))
            });
            for picture in &pictures {
                assert!(picture.texels == pictures[2].texels, "culling changed {slit}");
                let lit: Vec<_> = picture.pixels().filter(|(_, color)| color.x > 0.5).collect();
                assert!((40..=41).contains(&lit.len()), "{} pixels show in {slit}", lit.len());
                assert!(lit.iter().all(|(pixel, _)| pixel[*axis] == *slit));
            }
        }
    });
}

#[test]
fn a_cut_or_a_vanished_wall_hides_nothing() {
    let mut yard = Yard::new(Transform::IDENTITY);
    let screen =
        yard.scene.add_mesh(specula::Mesh::new(MeshData::cuboid(vec3(14.0, 8.0, 0.1))).unwrap());
    let grey = yard.scene.add_material(matte(0.5)).unwrap();
    let wall = yard.scene.spawn(screen, grey, Transform::at([0.0, 3.0, 4.0])).unwrap();
    let (blocked, behind) = (yard.frame(0), yard.frame(4));
    studio([97, 55], |studio| {
        studio.on_each_route(|studio| {
            let [culled, expected] = [true, false].map(|occlusion| {
                studio.settings.occlusion = occlusion;
                [(behind, true), (blocked, false)].map(|(camera, walled)| {
                    yard.scene.set_visible(wall, true).unwrap();
                    studio.submit(&yard.scene, &blocked);
                    yard.scene.set_visible(wall, walled).unwrap();
                    studio.draw(&yard.scene, &camera)
                })
            });
            assert_same_film(&culled, &expected, 1e-4);
        });
    });
}

//! Lines, against their geometry on the screen.

use specula::{
    Camera, Lines, LinesId, MeshData, PassId, Projection, Scene, Segment, Settings, Transform,
    glam::{DVec3, Quat, Vec2, Vec3, Vec4, vec3},
    settings::{Background, Exposure, ToneMap},
};

use crate::support::*;

fn add(scene: &mut Scene, origin: DVec3, width: f32, lines: Lines) -> LinesId {
    let node = scene.add_node(None, Transform::at(origin)).unwrap();
    scene.add_lines(node, Lines { width, ..lines }).unwrap()
}

fn white(from: impl Into<Vec3>, to: impl Into<Vec3>) -> Lines {
    Lines::new([Segment::new(from, to, Vec4::ONE)])
}

fn largest_difference(a: &Picture, b: &Picture) -> f32 {
    a.pixels().map(|(pixel, color)| (color - b.at(pixel)).abs().max_element()).fold(0.0, f32::max)
}

#[test]
fn each_pixel_is_covered_as_far_as_the_line_overlaps_it() {
    studio([48, 48], |studio| {
        for (angle, width) in [(0.0, 1.0), (0.3, 1.5), (0.8, 4.0), (1.4, 9.0), (2.5, 2.0)] {
            let (mut scene, end) = (World::dark().scene, Vec2::from_angle(angle) * 17.3);
            add(&mut scene, DVec3::ZERO, width, white(-end.extend(0.0), end.extend(0.0)));
            let picture = studio.draw(&scene, &front_view(48.0));
            let errors = picture.pixels().map(|(pixel, color)| {
                let inside = pixels_of([16, 16].into()).filter(|sample| {
                    let at = pixel.as_vec2() + (sample.as_vec2() + 0.5) / 16.0 - 24.0;
                    let at = at * Vec2::new(1.0, -1.0);
                    at.distance(end * (at.dot(end) / end.length_squared()).clamp(-1.0, 1.0))
                        < width / 2.0
                });
                color.x - inside.count() as f32 / 256.0
            });
            assert_below("coverage", 0.12, errors);
        }
    });
}

#[test]
fn colours_arrive_as_asked_and_the_nearest_line_shows() {
    studio([32, 32], |studio| {
        studio.route = Route::WebGpu;
        studio.settings = Settings {
            exposure: Exposure::Fixed(0.01),
            tonemap: ToneMap::Aces,
            background: Background::Transparent,
            upscale: 0.5,
            ..plain()
        };
        let (mut scene, near, far) = (Scene::new(), vec3(0.8, 0.3, 0.1), vec3(0.1, 0.2, 0.9));
        let line =
            |way: Vec3, color: Vec3| Lines::new([Segment::new(-way, way, color.extend(1.0))]);
        add(&mut scene, DVec3::Z, 4.0, line(Vec3::X, near));
        let id = add(&mut scene, DVec3::ZERO, 4.0, line(Vec3::Y, far));
        let mut assert_shown = |scene: &Scene, expected| {
            let picture = studio.draw(scene, &front_view(4.0));
            assert_below("colour", 0.02, [relative_error(picture.center(), expected, 0.0)]);
            assert_eq!([picture.texels[0].w, picture.texels[16 * 33].w], [0.0, 1.0]);
        };
        assert_shown(&scene, near);
        scene.set_lines(id, Lines { on_top: true, ..scene.lines(id).unwrap().clone() }).unwrap();
        assert_shown(&scene, far);
        scene.set_lines(id, Lines { on_top: true, width: 4.0, ..line(Vec3::Y, Vec3::Y) }).unwrap();
        scene.remove_lines(id).unwrap();
        add(&mut scene, DVec3::Z, 4.0, line(Vec3::X * 2.0, far));
        assert_shown(&scene, far);
    });
}

#[test]
fn a_floor_hides_lines_under_it_but_not_those_on_it_or_on_top() {
    studio([96, 64], |studio| {
        studio.settings.taa = true;
        for origin in [DVec3::ZERO, DVec3::splat(1e6)] {
            let eye = Camera::looking_at(origin + DVec3::new(0.3, 1.0, 5.0), origin);
            for camera in [eye, orthographic(eye, 3.0)] {
                let mut draw = |height: f64, on_top, floor| {
                    let mut world = World::dark();
                    if floor {
                        world.add(MeshData::plane(60.0), matte(0.5), Transform::at(origin));
                    }
                    let grid = Lines { on_top, ..Lines::grid(4.0, 4, Vec4::ONE) };
                    add(&mut world.scene, origin + DVec3::Y * height, 5.0, grid);
                    studio.submit(&world.scene, &camera);
                    studio.draw(&world.scene, &camera)
                };
                for (height, on_top) in [(0.0, false), (-0.3, true)] {
                    let alone = draw(height, on_top, false);
                    assert!(alone.count(|color| color.x > 0.9) > 300);
                    let difference = largest_difference(&draw(height, on_top, true), &alone);
                    assert_below("hidden though in sight", 0.01, [difference]);
                }
                assert_eq!(draw(-0.3, false, true).count(|color| color.x > 0.0), 0);
            }
        }
    });
}

#[test]
fn a_line_that_passes_the_camera_ends_at_the_near_plane() {
    studio([64, 64], |studio| {
        let draw = |studio: &mut Studio, near, start: f32| {
            let mut scene = World::dark().scene;
            add(&mut scene, DVec3::ZERO, 2.0, white([0.2, -0.1, start], [0.2, -0.1, -20.0]));
            let projection = Projection::Perspective { vertical_fov: 1.0, near };
            studio.draw(
                &scene,
                &Camera { projection, ..Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z) },
            )
        };
        for (near, cut) in [(Some(1.0), -1.0), (None, -0.1)] {
            let expected = draw(studio, Some(0.01), cut);
            assert!(expected.count(|color| color.x > 0.5) > 20);
            assert_below(
                "clipped",
                0.02,
                [largest_difference(&draw(studio, near, 50.0), &expected)],
            );
        }
        assert_eq!(draw(studio, Some(30.0), 50.0).count(|color| color.x > 0.0), 0);
    });
}

#[test]
fn moving_lines_leave_no_trail_and_still_ones_do_not_flicker_at_outlines() {
    studio([48, 48], |studio| {
        studio.settings.taa = true;
        let (mut world, camera) = (World::dark(), front_view(4.0));
        let turned = Transform::at(DVec3::Z).with_rotation(Quat::from_rotation_z(0.3));
        world.add(card(1.0), matte(0.5), turned);
        let node = world.scene.add_node(None, Transform::IDENTITY).unwrap();
        let lines = Lines { width: 6.0, ..white([-2.0, 0.0, 0.0], [2.0, 0.0, 0.0]) };
        world.scene.add_lines(node, lines).unwrap();
        let frames: Vec<_> = (0..12).map(|_| studio.draw(&world.scene, &camera)).collect();
        let changes = frames.windows(2).map(|pair| largest_difference(&pair[0], &pair[1]));
        assert_below("flicker", 0.11, changes);

        world.scene.set_transform(node, Transform::at([0.0, 1.5, 0.0])).unwrap();
        let moved = studio.draw(&world.scene, &camera);
        assert!(
            moved.pixels().all(|(pixel, color)| color.x == f32::from((3..9).contains(&pixel.y)))
        );
        world.scene.set_visible(node, false).unwrap();
        assert!(!studio.submit(&world.scene, &camera).passes.contains(&PassId::Lines));
    });
}

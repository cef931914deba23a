//! Which pixels a triangle covers: no cracks, nothing lost, and the same as a ray finds.

use std::f32::consts::TAU;

use fastrand::Rng;
use specula::{
    Camera, Environment, Material, Mesh, MeshData, Object, Projection, Transform,
    glam::{DVec3, Mat3, Quat, Vec2, Vec3, vec3},
};

use crate::support::*;

/// Green in front of a red sky.
fn backlit(mesh: MeshData, double_sided: bool) -> World {
    let mut world = World::under(Environment::uniform([1.0, 0.0, 0.0]));
    world.add_for_drawing(mesh, Material { double_sided, ..glowing(Vec3::Y) }, Transform::IDENTITY);
    world
}

#[track_caller]
fn assert_watertight(studio: &mut Studio, world: &World, cameras: &[Camera]) {
    studio.on_each_route(|studio| {
        for camera in cameras {
            let picture = studio.draw(&world.scene, camera);
            let holes: Vec<_> = picture.pixels().filter(|(_, color)| color.y < 0.5).collect();
            assert!(
                holes.is_empty(),
                "{} holes from {camera:?}, as at {}",
                holes.len(),
                holes[0].0
            );
        }
    });
}

fn lens(camera: Camera, vertical_fov: f32, near: Option<f32>) -> Camera {
    Camera { projection: Projection::Perspective { vertical_fov, near }, ..camera }
}

#[test]
fn no_sky_shows_inside_a_closed_mesh() {
    let mut rng = Rng::with_seed(2);
    for segments in [6, 160] {
        let MeshData { positions, mut indices, .. } = MeshData::sphere(1.0, segments);
        // By position, so that the vertices of the seam stay together.
        let jitter = |at: Vec3| {
            at * (1.0 + (at.dot(vec3(913.0, 577.0, 331.0)).sin()) * 0.6 / segments as f32)
        };
        indices.reverse();
        let positions = positions.into_iter().map(jitter).collect();
        let world = backlit(MeshData { positions, indices, ..MeshData::default() }, false);
        let cameras = [2.6, 1.0, 0.05, 2.0].map(|fov| {
            let eye = random_offset(&mut rng).normalize() * if segments > 6 { 0.97 } else { 0.5 };
            lens(Camera::looking_at(eye, random_offset(&mut rng)), fov, None)
        });
        for lod in [false, true] {
            studio([131, 77], |studio| {
                studio.settings.lod = lod;
                assert_watertight(studio, &world, &cameras);
            });
        }
    }
}

/// Cameras over the plane z = 0 that see nothing else, with the plane passing behind them.
fn cameras_over_a_plane() -> [Camera; 4] {
    let slanted = Camera::looking_at([0.01, -1.0, 1.0], DVec3::ZERO);
    [
        front_view(2.0),
        Camera::looking_at([0.0, 0.0, 0.05], DVec3::ZERO),
        lens(slanted, 1.2, None),
        lens(slanted, 1.2, Some(0.8)),
    ]
}

#[test]
fn a_fan_of_huge_slivers_has_no_cracks() {
    for radius in [30.0, 3e3] {
        let spoke = |index: u32| {
            (Vec2::from_angle((index % 200) as f32 / 200.0 * TAU) * radius).extend(0.0)
        };
        let fan = (0..200).flat_map(|index| [Vec3::ZERO, spoke(index), spoke(index + 1)]);
        let world = backlit(triangles(fan.collect()), false);
        studio([129, 65], |studio| assert_watertight(studio, &world, &cameras_over_a_plane()));
    }
}

#[test]
fn a_grid_of_tiny_and_huge_cells_has_no_cracks() {
    // From a millionth of a metre to 100 metres; many lines pass through pixel centres.
    let line = |index: i32| index.signum() as f32 * 2f32.powi(index.abs() - 21);
    let cells = (-28..28).flat_map(|y| (-28..28).map(move |x| (x, y)));
    let corners = cells.flat_map(|(x, y)| {
        [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
            .map(|(dx, dy)| vec3(line(x + dx), line(y + dy), 0.0))
    });
    let world = backlit(triangles(corners.collect()), false);
    studio([129, 65], |studio| assert_watertight(studio, &world, &cameras_over_a_plane()));
}

#[test]
fn random_triangles_cover_what_rays_hit() {
    let (mut rng, mut world) = (Rng::with_seed(3), World::dark());
    for index in 0..150 {
        let (center, size) = (random_offset(&mut rng) * 2.0, [0.05, 0.3, 0.3, 1.5][index % 4]);
        let corners = (0..3).map(|_| center + random_offset(&mut rng) * size).collect();
        world.add(triangles(corners), glowing([index as f32 + 1.0; 3]), Transform::IDENTITY);
    }
    let (outside, inside) = (
        Camera::looking_at([1.0, 2.0, 6.0], DVec3::ZERO),
        Camera::looking_at([0.2, 0.1, 0.9], DVec3::ZERO),
    );
    studio([113, 71], |studio| {
        for camera in [
            outside,
            lens(inside, 1.8, None),
            lens(inside, 1.8, Some(0.7)),
            orthographic(inside, 4.0),
        ] {
            let expected = world.view(&camera, studio.size);
            assert!(expected.len() * 10 > studio.size.element_product() as usize * 9);
            studio.on_each_route(|studio| {
                let picture = studio.draw(&world.scene, &camera);
                for (pixel, hit) in &expected {
                    let number = hit.map_or(0.0, |hit| hit.object as f32 + 1.0);
                    assert_eq!(picture.at(*pixel).x.round(), number, "at {pixel} from {camera:?}");
                }
            });
        }
    });
}

#[test]
fn back_faces_show_only_when_double_sided() {
    let away = baked(card(4.0), Mat3::from_quat(Quat::from_rotation_y(3.0)));
    studio([9, 9], |studio| {
        studio.on_each_route(|studio| {
            for double_sided in [false, true] {
                let picture =
                    studio.draw(&backlit(away.clone(), double_sided).scene, &front_view(1.0));
                assert_eq!(picture.count(|color| color.y > 0.5), if double_sided { 81 } else { 0 });
            }
        });
    });
}

#[test]
fn more_large_triangles_than_the_tile_queue_holds_are_all_drawn() {
    const WIDTH: u32 = 8192;
    const ROWS: u32 = 8;
    // Each sliver spans 128 tiles and holds no pixel centre. Together they need 1.2 million tiles.
    let sliver = |y: f32, height: f32| {
        [vec3(-1e4, y - height, 0.0), vec3(1e4, y, 0.0), vec3(-1e4, y + height, 0.0)]
    };
    let slanted =
        (0..100).flat_map(|_| [vec3(-4e4, 0.4, 0.0), vec3(4e4, 0.4, 0.0), vec3(4e4, 0.51, 0.0)]);
    let mut world = World::dark();
    let mesh = world.scene.add_mesh(Mesh::new(triangles(slanted.collect())).unwrap());
    let material = world.scene.add_material(glowing([0.0; 3])).unwrap();
    let node = world.scene.add_node(None, Transform::IDENTITY).unwrap();
    let batch = world.scene.add_object(Object::new(node, mesh, material)).unwrap();
    world.scene.set_instances(batch, &[Transform::IDENTITY; 96]).unwrap();
    for row in 0..ROWS {
        let mesh = triangles(sliver(ROWS as f32 / 2.0 - 0.5 - row as f32, 0.4).into());
        world.add_for_drawing(mesh, glowing([row as f32 + 1.0; 3]), Transform::IDENTITY);
    }
    studio([WIDTH, ROWS], |studio| {
        if studio.expect_compute() {
            studio.route = Route::Compute;
            let picture = studio.draw(&world.scene, &front_view(ROWS as f32));
            let wrong =
                picture.pixels().find(|(pixel, color)| color.x.round() != pixel.y as f32 + 1.0);
            assert_eq!(wrong, None);
        }
    });
}

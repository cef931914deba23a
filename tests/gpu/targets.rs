//! Depth, normals, ids and picking, against rays cast on the CPU.

use specula::{
    Camera, DistanceFunction, Error, Item, Material, MeshData, NodeId, Scene, Sdf, Targets,
    Transform, Water,
    glam::{DVec3, Quat, UVec2, Vec3, Vec4},
    wgpu::TextureFormat,
};

use crate::support::*;

fn item_of(scene: &Scene, node: NodeId) -> Item {
    Item::Object(scene.node_objects(node).unwrap().next().unwrap(), 0)
}

/// Boxes on a floor, far from the origin, with their items in the order of adding.
fn boxes() -> (World, Vec<Item>, Camera) {
    let (mut world, far) = (World::dark(), DVec3::new(1e6, 0.0, -3e5));
    let mut nodes = vec![world.add(MeshData::plane(6.0), matte(0.5), Transform::at(far))];
    for step in [-1.2, 0.0, 1.1] {
        let place = Transform::at(far + DVec3::new(step, 0.6, step))
            .with_rotation(Quat::from_rotation_y(0.3 + step as f32));
        nodes.push(world.add(MeshData::cuboid(Vec3::ONE), matte(0.5), place));
    }
    let items = nodes.into_iter().map(|node| item_of(&world.scene, node)).collect();
    (world, items, Camera::looking_at(far + DVec3::new(1.0, 3.0, 6.0), far))
}

#[test]
fn surfaces_are_those_at_pixel_centres_whatever_the_jitter() {
    let (world, items, camera) = boxes();
    studio([61, 41], |studio| {
        studio.on_each_route(|studio| {
            for (taa, upscale, camera) in
                [(false, 1.0, camera), (true, 1.0, orthographic(camera, 6.0)), (true, 0.5, camera)]
            {
                (studio.settings.taa, studio.settings.upscale) = (taa, upscale);
                // The first frame has no jitter, and the second no earlier depth to cull by.
                studio.submit(&world.scene, &camera);
                studio.headless().render_surfaces(&world.scene, &camera).unwrap();
                let surfaces = studio.headless().render_surfaces(&world.scene, &camera).unwrap();
                let (mut misplaced, mut turned) = (Vec::new(), Vec::new());
                for (pixel, hit) in world.view(&camera, studio.size) {
                    let seen = surfaces.at(pixel);
                    assert_eq!(seen.map(|it| it.item), hit.map(|it| items[it.object]), "{pixel}");
                    if let Some((seen, hit)) = seen.zip(hit) {
                        misplaced.push(seen.position.distance(hit.position) as f32);
                        turned.push(seen.normal.distance(hit.normal.as_vec3()));
                    }
                }
                assert_below("position", 0.01, misplaced);
                assert_below("normal", 0.012, turned);
            }
        });
    });
}

#[test]
fn the_matrices_lead_to_the_depth_of_each_pixel() {
    let (world, _, camera) = boxes();
    studio([61, 41], |studio| {
        studio.settings.upscale = 0.5;
        let (gpu, size) = (studio.gpu().clone(), studio.size);
        let color = &gpu.create_target(size, TextureFormat::Bgra8UnormSrgb).unwrap();
        let depth = &gpu.create_target(size, Targets::DEPTH_FORMAT).unwrap();
        for camera in [camera, orthographic(camera, 6.0)] {
            studio.submit(&world.scene, &camera);
            let targets = Targets { depth: Some(depth), ..color.into() };
            let view = studio.renderer().render(&world.scene, &camera, targets).unwrap().view;
            let depths: Vec<f32> = gpu.read(depth).unwrap();
            let errors = world.hits(&camera, size).flat_map(|(pixel, hit)| {
                let clip = view.clip_from_model(&Transform::at(hit.position).to_affine()) * Vec4::W;
                let ndc = clip.truncate() / clip.w;
                let place =
                    (ndc.truncate() * specula::glam::vec2(0.5, -0.5) + 0.5) * size.as_vec2();
                let stored = depths[(pixel.y * size.x + pixel.x) as usize];
                [place.distance(pixel.as_vec2() + 0.5), ndc.z / stored - 1.0]
            });
            assert_below("pixels, and shares of the depth", 5e-3, errors);
        }

        let small = &gpu.create_target([8, 8], Targets::DEPTH_FORMAT).unwrap();
        for targets in [
            Targets { depth: Some(small), ..color.into() },
            Targets { ids: Some(depth), ..color.into() },
        ] {
            let refused = studio.renderer().render(&world.scene, &camera, targets);
            assert!(matches!(refused, Err(Error::Invalid { .. })));
        }
    });
}

#[test]
fn picks_are_answered_in_order_with_the_point_under_the_pixel() {
    let (world, items, camera) = boxes();
    studio([61, 41], |studio| {
        studio.on_each_route(|studio| {
            studio.settings.upscale = 0.5;
            studio.submit(&world.scene, &camera);
            // More than one frame takes, and away from edges, which a jittered sample may cross.
            let faces = |pixel: UVec2| {
                let hit = world.cast(Ray::through(&camera, studio.size, pixel));
                hit.map(|hit| (hit.object, (hit.normal * 100.0).round()))
            };
            let is_inner = |&pixel: &UVec2| {
                pixels_of(UVec2::splat(5))
                    .all(|it| faces((pixel + it).max(UVec2::splat(2)) - 2) == faces(pixel))
            };
            let pixels: Vec<_> = pixels_of(studio.size).step_by(3).filter(is_inner).collect();
            assert!(pixels.len() > 300);
            pixels.iter().for_each(|&pixel| studio.renderer().pick(pixel));
            assert_eq!(studio.renderer().picked(&world.scene), None);
            (0..3).for_each(|_| _ = studio.draw(&world.scene, &camera));
            let mut errors = Vec::new();
            for pixel in pixels {
                let pick = studio.renderer().picked(&world.scene).unwrap();
                let expected = world.cast(Ray::through(&camera, studio.size, pixel));
                assert_eq!(pick.pixel, pixel);
                assert_eq!(pick.hit.map(|it| it.item), expected.map(|it| items[it.object]));
                let both = pick.hit.zip(expected);
                errors.extend(both.map(|(a, b)| a.position.distance(b.position) as f32));
            }
            // Beside a diagonal, the point stops at the edge of the sample's triangle.
            errors.sort_by(f32::total_cmp);
            assert_below("most positions", 1e-3, errors[..errors.len() * 3 / 4].to_vec());
            assert_below("all positions", 0.6, errors);
            assert_eq!(studio.renderer().pending_picks(), 0);
            assert_eq!(studio.headless().pick(&world.scene, &camera, [61, 30]), Ok(None));
        });
    });
}

#[test]
fn every_kind_of_item_is_told_apart() {
    let mut world = World::dark();
    let at = |x: f64, z: f64| Transform::at([x, 0.0, z]);
    let wall = world.add(card(20.0), matte(0.5), at(0.0, -2.0));
    let glass = world.add(card(0.9), Material::glass([1.0; 3], 0.0), at(-2.0, 1.0));
    world.add(card(20.0), veil([1.0; 3], 0.02), at(0.0, 3.0));
    let batch = world.add(card(0.9), matte(0.5), Transform::IDENTITY);
    let scene = &mut world.scene;
    let Item::Object(batch, _) = item_of(scene, batch) else { unreachable!() };
    scene.set_instances(batch, &[at(9.0, 0.0), at(-1.0, 0.0)]).unwrap();
    let ball = "fn sdf(point: vec3f, parameters: vec4f) -> f32 { return length(point) - 0.4; }";
    let paint = scene.add_material(matte(0.5)).unwrap();
    let ball = Sdf::new(DistanceFunction::new(ball).unwrap(), [0.5; 3], paint);
    let balls = [0.0, 1.0].map(|x| {
        let node = scene.add_node(None, at(x, 0.0)).unwrap();
        Item::Sdf(scene.add_sdf(node, ball.clone()).unwrap())
    });
    let upright = at(2.0, 0.5).with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
    let node = scene.add_node(None, upright).unwrap();
    let pond = scene.add_water(node, Water { wave_height: 0.0, ..Water::new([0.9; 2]) }).unwrap();

    let (wall, copy) = (item_of(scene, wall), Item::Object(batch, 1));
    let columns = [
        (item_of(scene, glass), 1.0, wall),
        (copy, 0.0, copy),
        (balls[0], 0.4, balls[0]),
        (balls[1], 0.4, balls[1]),
        (Item::Water(pond), 0.5, wall),
    ];
    studio([45, 9], |studio| {
        studio.on_each_route(|studio| {
            let surfaces = studio.headless().render_surfaces(scene, &front_view(1.0)).unwrap();
            for (pixel, (item, z, opaque)) in (0..).map(|it| [4 + 9 * it, 4]).zip(columns) {
                let hit = studio.headless().pick(scene, &front_view(1.0), pixel).unwrap().unwrap();
                assert_eq!((hit.item, surfaces.at(pixel).unwrap().item), (item, opaque));
                assert!((hit.position.z - z).abs() < 0.01 && hit.normal.z > 0.99, "{hit:?}");
            }
        });
    });
}

#[test]
fn a_pick_never_names_what_took_the_place_of_a_removed_object() {
    let mut world = World::dark();
    let first = world.add(card(2.0), matte(0.5), Transform::IDENTITY);
    studio([4, 4], |studio| {
        (0..2).for_each(|_| studio.renderer().pick([2, 2]));
        studio.draw(&world.scene, &front_view(1.0));
        world.scene.set_transform(first, Transform::at([5.0, 0.0, 0.0])).unwrap();
        assert_eq!(studio.renderer().picked(&world.scene).unwrap().hit.unwrap().node, first);
        world.scene.remove_node(first).unwrap();
        world.add(card(2.0), matte(0.5), Transform::IDENTITY);
        assert_eq!(studio.renderer().picked(&world.scene).unwrap().hit, None);
    });
}

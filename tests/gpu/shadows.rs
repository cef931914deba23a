//! Shadows against rays cast on the CPU, and when their maps are drawn.

use specula::{
    Camera, Light, LightKind, Material, MeshData, NodeId, Projection, Transform,
    glam::{DVec2, DVec3, Quat, UVec2, Vec3, vec3},
    settings::ShadowUpdate,
};

use crate::support::*;

/// How far the filter and the bias may move a shadow's edge, in texels.
const BLUR: f64 = 4.0;

fn with_floor(size: f32) -> World {
    let mut world = World::dark();
    world.add(MeshData::plane(size), matte(0.8), Transform::IDENTITY);
    world
}

fn add_box(world: &mut World, size: f32, at: impl Into<DVec3>) -> NodeId {
    let place = Transform::at(at).with_rotation(Quat::from_rotation_y(0.4));
    world.add(MeshData::cuboid(Vec3::splat(size)), matte(0.8), place)
}

/// Whether light reaches a point, if all rays within `blur` of its own agree.
fn is_lit(
    world: &World,
    hit: Hit,
    blur: f64,
    to_light: impl Fn(DVec3) -> (DVec3, f64),
) -> Option<bool> {
    let (axis, _) = to_light(hit.position);
    let (right, up) = axis.any_orthonormal_pair();
    let reaches = |offset: DVec2| {
        let offset = (right * offset.x + up * offset.y) * blur;
        let origin = hit.position + offset - axis * offset.dot(hit.normal) / axis.dot(hit.normal);
        let (direction, distance) = to_light(origin);
        world
            .cast(Ray { origin, direction })
            .is_none_or(|it| it.position.distance(origin) > distance)
    };
    let lit = reaches(DVec2::ZERO);
    (0..12)
        .all(|step| reaches(DVec2::from_angle(f64::from(step) * 30f64.to_radians())) == lit)
        .then_some(lit)
}

/// Checks the shadows of a world's only light. `width` is that of its map at a point, in metres.
#[track_caller]
fn assert_shadows(
    studio: &mut Studio,
    world: &mut World,
    camera: &Camera,
    width: impl Fn(DVec3) -> f64,
) {
    let (id, node, &light) = world.scene.lights().next().unwrap();
    let place = world.scene.world_transform(node).unwrap();
    let is_sun = light.kind == LightKind::Directional;
    let to_light = |from: DVec3| match is_sun {
        true => (place.matrix3.z_axis, f64::MAX),
        false => (place.translation - from).normalize_and_length(),
    };
    let shadows = &studio.settings.shadows;
    let texels = f64::from(if is_sun { shadows.cascade_size } else { shadows.local_size });
    world.scene.set_light(id, Light { casts_shadows: false, ..light }).unwrap();
    let open = studio.draw(&world.scene, camera);
    world.scene.set_light(id, light).unwrap();

    let reached = world.hits(camera, studio.size).filter(|(pixel, hit)| {
        open.at(*pixel).x > 1e-3 && hit.normal.dot(to_light(hit.position).0) > 0.06
    });
    let certain = reached.filter_map(|(pixel, hit)| {
        Some((pixel, is_lit(world, hit, BLUR * width(hit.position) / texels, to_light)?))
    });
    let certain: Vec<_> = certain.collect();
    let lit = certain.iter().filter(|(_, lit)| *lit).count();
    assert!(lit > 100 && certain.len() - lit > 10, "{lit} of {} pixels are lit", certain.len());
    studio.on_each_route(|studio| {
        let picture = studio.draw(&world.scene, camera);
        let share = |pixel| picture.at(pixel).x / open.at(pixel).x;
        let wrong: Vec<_> = certain
            .iter()
            .filter(|&&(pixel, lit)| (share(pixel) - f32::from(lit)).abs() > 0.02)
            .collect();
        if let Some((pixel, lit)) = wrong.first() {
            picture.report("its shadows are wrong", None);
            panic!(
                "{} wrong pixels from {camera:?}: {pixel} gets {} of the light, lit = {lit}",
                wrong.len(),
                share(*pixel)
            );
        }
    });
}

/// The width of a map with an angle of 90 degrees.
fn seen_from(light: impl Into<DVec3>) -> impl Fn(DVec3) -> f64 {
    let light = light.into();
    move |point| 2.0 * light.distance(point)
}

#[test]
fn a_box_on_a_plane_has_no_stripes_and_no_gap() {
    studio([129, 97], |studio| {
        studio.settings.shadows.cascade_size = 1024;
        for degrees in [5.0, 15.0, 45.0, 70.0, 85.0f64] {
            let mut world = with_floor(4.0);
            add_box(&mut world, 1.0, [0.0, 0.5, 0.0]);
            let (sin, cos) = degrees.to_radians().sin_cos();
            world.light(Light::directional(3.0), [0.0, sin, -cos]);
            let camera = Camera::looking_at([0.8, 1.6, 2.0], [0.0, 0.2, 0.4]);
            assert_shadows(studio, &mut world, &camera, |_| 7.0);
        }
    });
}

#[test]
fn cascades_shadow_near_and_far() {
    let mut world = with_floor(200.0);
    for step in 0..6 {
        let distance = 2.2f64.powi(step) * 1.5;
        add_box(
            &mut world,
            distance as f32 * 0.2,
            [distance * 0.25 * f64::from(step % 3 - 1), distance * 0.1, -distance],
        );
    }
    world.light(Light::directional(3.0), [1.0, 1.0, -1.0]);
    let camera = Camera::looking_at([0.0, 2.0, 2.0], [0.0, 0.0, -5.0]);
    studio([161, 91], |studio| {
        studio.settings.shadows.cascade_size = 1024;
        // A cascade reaches at most about four times as far as the one before.
        assert_shadows(studio, &mut world, &camera, |point| 8.0 * point.distance(camera.position));
        assert_shadows(studio, &mut world, &orthographic(camera, 8.0), |_| 100.0);
    });
}

#[test]
fn a_spot_casts_shadows_whether_narrow_or_wide() {
    studio([113, 85], |studio| {
        for outer in [0.75, 1.4] {
            let mut world = with_floor(10.0);
            add_box(&mut world, 1.0, [0.0, 0.5, 0.0]);
            add_box(&mut world, 0.5, [1.0, 1.3, 0.0]);
            world.light(Light::spot(40.0, 0.5, outer), [1.0, 3.0, -2.0]);
            let camera = Camera::looking_at([0.0, 4.0, 4.0], DVec3::ZERO);
            assert_shadows(studio, &mut world, &camera, seen_from([1.0, 3.0, -2.0]));
        }
    });
}

#[test]
fn a_point_light_casts_shadows_on_all_six_sides() {
    let mut world = World::dark();
    world.add(
        MeshData::cuboid(Vec3::splat(6.0)),
        Material { double_sided: true, ..matte(0.8) },
        Transform::IDENTITY,
    );
    let sides = DVec3::AXES.map(|axis| [axis, -axis]).concat();
    for (index, side) in sides.iter().enumerate() {
        add_box(&mut world, 0.35, side + sides[(index + 2) % 6] * 0.2);
    }
    // Its shadow lies where three faces meet.
    add_box(&mut world, 0.3, [0.8; 3]);
    world.light(Light::point(20.0), [0.0; 3]);
    studio([65, 65], |studio| {
        for side in sides {
            let eye = side * 1.5;
            let camera = Camera {
                projection: Projection::perspective(2.3),
                ..Camera::looking_at(eye, side * 2.0)
            };
            assert_shadows(studio, &mut world, &camera, seen_from([0.0; 3]));
        }
    });
}

#[test]
fn light_and_sight_pass_through_the_holes_of_a_mask() {
    studio([113, 85], |studio| {
        for light in [Light::directional(3.0), Light::spot(60.0, 0.6, 0.75)] {
            let mut world = with_floor(6.0);
            let holes = perforated(&mut world.scene);
            world.add_for_drawing(MeshData::plane(2.0), holes, Transform::at([0.0, 1.0, 0.0]));
            for cell in pixels_of(UVec2::splat(4)).filter(|cell| cell.element_sum() % 2 == 0) {
                let at = cell.as_dvec2() * 0.5 - 0.75;
                world.add_for_rays(&MeshData::plane(0.5), Transform::at([at.x, 1.0, at.y]));
            }
            world.light(light, [0.5, 4.0, -2.0]);
            let camera = Camera::looking_at([0.0, 4.0, 3.0], DVec3::ZERO);
            assert_shadows(studio, &mut world, &camera, |_| 11.0);
        }
    });
}

/// Spots in a row, each over a box of its own. Returns the boxes and a camera that sees them all.
fn row_of_spots(world: &mut World) -> ([NodeId; 3], Camera) {
    let boxes = [-4.0, 0.0, 4.0].map(|x| {
        let light = Light { range: Some(6.0), ..Light::spot(30.0 + 5.0 * x as f32, 0.3, 0.4) };
        world
            .scene
            .spawn_light(light, Transform::at([x, 4.0, 0.0]).looking_at([x, 0.0, 0.0]))
            .unwrap();
        add_box(world, 0.5, [x, 2.0, 0.0])
    });
    (boxes, Camera::looking_at([0.0, 12.0, 12.0], DVec3::ZERO))
}

/// For each spot in the row, whether the floor right under it is dark.
fn shadowed_spots(studio: &mut Studio, world: &World, camera: &Camera) -> [bool; 3] {
    let picture = studio.draw(&world.scene, camera);
    [-4.0, 0.0, 4.0].map(|x| {
        let miss = |(_, hit): &(UVec2, Hit)| hit.position.distance(DVec3::X * x);
        let (pixel, _) =
            world.hits(camera, studio.size).min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap();
        picture.at(pixel).x < 0.01
    })
}

fn nudge(world: &mut World, node: NodeId, by: Vec3) {
    let old = world.scene.node(node).unwrap().transform;
    world
        .scene
        .set_transform(node, Transform { translation: old.translation + by.as_dvec3(), ..old })
        .unwrap();
}

#[test]
fn a_map_is_reused_until_something_in_it_changes() {
    let mut world = with_floor(14.0);
    let (boxes, camera) = row_of_spots(&mut world);
    studio([97, 65], |studio| {
        let mut drawn = |world: &World| studio.submit(&world.scene, &camera).shadow_maps_drawn;
        assert_eq!([drawn(&world), drawn(&world)], [3, 0]);
        nudge(&mut world, boxes[0], Vec3::Z);
        assert_eq!([drawn(&world), drawn(&world)], [1, 0]);

        let object = *world
            .scene
            .object(world.scene.node_objects(boxes[1]).unwrap().next().unwrap())
            .unwrap();
        world.scene.set_material(object.material, matte(0.2)).unwrap();
        assert_eq!(drawn(&world), 0, "a colour casts no shadow");
        let mut invisible = perforated(&mut world.scene);
        invisible.base_color.w = 0.0;
        world.scene.set_material(object.material, invisible).unwrap();
        assert_eq!(drawn(&world), 1);
        assert_eq!(shadowed_spots(studio, &world, &camera), [false, false, true]);

        let mut drawn = |world: &World| studio.submit(&world.scene, &camera).shadow_maps_drawn;
        world.light(Light::directional(0.001), [1.0, 2.0, 1.0]);
        let cascades = drawn(&world);
        assert!(cascades > 0 && drawn(&world) == 0);
        world.scene.remove_node(boxes[2]).unwrap();
        assert!((2..=cascades + 1).contains(&drawn(&world)));
        assert_eq!(shadowed_spots(studio, &world, &camera), [false; 3]);
        studio.settings.shadows.update = ShadowUpdate::Always;
        assert_eq!(studio.submit(&world.scene, &camera).shadow_maps_drawn, cascades + 3);
    });
}

#[test]
fn hybrid_updates_catch_up_one_map_in_each_frame() {
    let mut world = with_floor(14.0);
    let (boxes, camera) = row_of_spots(&mut world);
    studio([97, 65], |studio| {
        studio.settings.shadows.update = ShadowUpdate::Hybrid;
        assert_eq!(
            shadowed_spots(studio, &world, &camera),
            [true; 3],
            "the first frame is complete"
        );
        boxes.into_iter().for_each(|node| nudge(&mut world, node, vec3(0.0, 0.0, -1.0)));
        let lagging = [(); 3].map(|()| {
            shadowed_spots(studio, &world, &camera).into_iter().filter(|&dark| dark).count()
        });
        assert_eq!(lagging, [2, 1, 0]);
        assert_eq!(studio.submit(&world.scene, &camera).shadow_maps_drawn, 0);
    });
}

#[test]
fn the_budget_goes_to_the_brightest_lights() {
    let mut world = with_floor(14.0);
    let (_, camera) = row_of_spots(&mut world);
    studio([97, 65], |studio| {
        for budget in [1, 3, 0, 2] {
            studio.settings.shadows.local_budget = budget;
            assert_eq!(
                shadowed_spots(studio, &world, &camera),
                [3, 2, 1].map(|rank| rank <= budget)
            );
        }
    });
}

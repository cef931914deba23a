//! Distance functions against meshes of the same shape.

use specula::{
    Camera, ColorSpace, DistanceFunction, Environment, Error, Light, Material, MeshData, NodeId,
    PassId, Scene, Sdf, SdfId, Transform,
    glam::{DVec3, Quat, Vec3, Vec4},
    settings::{DebugView, Reflections},
};

use crate::support::*;

/// Its names are ones that the renderer's own shaders have too.
const BALL: &str = "
    const PI = 3.0;
    struct Surface { camera: f32 }
    fn march(params: vec3f) -> Surface { return Surface(length(params)); }
    fn sdf(point: vec3f, parameters: vec4f) -> f32 { return march(point).camera - parameters.x * PI / 3.0; }";

fn paint() -> Material {
    Material { emissive: Vec3::Z * 0.05, ..Material::dielectric([0.8, 0.3, 0.1], 0.5) }
}

/// A ball of radius 1, in a box that reaches to `half_size`.
fn add_ball(scene: &mut Scene, place: Transform, half_size: impl Into<Vec3>) -> (NodeId, SdfId) {
    let material = scene.add_material(paint()).unwrap();
    let node = scene.add_node(None, place).unwrap();
    let ball = Sdf::new(DistanceFunction::new(BALL).unwrap(), half_size, material);
    (node, scene.add_sdf(node, Sdf { parameters: Vec4::X, ..ball }).unwrap())
}

/// A floor, a sun, a lamp, and a bar whose shadow falls on the middle.
fn stage(center: DVec3, floor: Material) -> World {
    let mut world = World::under(Environment::uniform([0.2; 3]));
    world.add_for_drawing(MeshData::plane(10.0), floor, Transform::at(center - DVec3::Y));
    let bar = MeshData::cuboid(Vec3::new(0.3, 0.1, 3.0));
    world.add_for_drawing(bar, matte(0.5), Transform::at(center + DVec3::new(1.0, 2.0, 0.5)));
    for (light, from) in
        [(Light::directional(2.0), [3.0, 5.0, 2.0]), (Light::point(15.0), [-3.0, 2.0, 1.0])]
    {
        let place = Transform::at(center + DVec3::from(from)).looking_at(center);
        world.scene.spawn_light(light, place).unwrap();
    }
    world
}

/// The stage with a marched ball and with a meshed one, and the ball's node in each.
fn pair(place: Transform, floor: Material, half_size: f32) -> [(Scene, NodeId); 2] {
    let [mut marched, mut meshed] = [(); 2].map(|()| stage(place.translation, floor.clone()));
    let (node, _) = add_ball(&mut marched.scene, place, [half_size; 3]);
    let other = meshed.add_for_drawing(MeshData::sphere(1.0, 128), paint(), place);
    [(marched.scene, node), (meshed.scene, other)]
}

fn view_of(center: DVec3) -> Camera {
    Camera::looking_at(center + DVec3::new(0.5, 1.5, 4.5), center)
}

#[test]
fn a_sphere_matches_a_mesh_with_its_shadows_on_every_route() {
    studio([96, 64], |studio| {
        let scenes = pair(Transform::IDENTITY, matte(0.6), 1.1);
        studio.on_each_route(|studio| {
            let [marched, meshed] =
                scenes.each_ref().map(|it| studio.draw(&it.0, &view_of(DVec3::ZERO)));
            marched.assert_like(&meshed, SAME, "a sphere");
        });
    });
}

#[test]
fn it_matches_when_stretched_mirrored_far_away_or_seen_from_inside_its_box() {
    studio([96, 64], |studio| {
        let far = DVec3::splat(1e6);
        let odd = Transform::at(far)
            .with_rotation(Quat::from_rotation_z(0.7))
            .with_scale([-1.2, 0.5, 0.8]);
        for (what, place, half_size, camera) in [
            ("transformed", odd, 1.0, view_of(far)),
            ("orthographic", odd, 1.0, orthographic(view_of(far), 4.0)),
            (
                "in the box",
                Transform::IDENTITY,
                3.0,
                Camera::looking_at([0.0, 0.5, 2.5], DVec3::ZERO),
            ),
        ] {
            let [marched, meshed] =
                pair(place, matte(0.6), half_size).map(|it| studio.draw(&it.0, &camera));
            marched.assert_like(&meshed, SAME, what);
        }
    });
}

#[test]
fn occlusion_bounce_and_reflections_see_it() {
    studio([96, 64], |studio| {
        let mirror = Material::metal([0.9; 3], 0.0);
        for (floor, reflections) in [
            (matte(0.8), Reflections::Off),
            (mirror.clone(), Reflections::Ssr),
            (mirror, Reflections::Auto),
        ] {
            let (scenes, camera) = (pair(Transform::IDENTITY, floor, 1.1), view_of(DVec3::ZERO));
            studio.settings = plain();
            let without = studio.draw(&scenes[1].0, &camera);
            let bounces = reflections == Reflections::Off;
            (studio.settings.ssao, studio.settings.ssgi) = (bounces, bounces);
            studio.settings.reflections = reflections;
            // A ray ends at a distance function, so it must at the mesh too.
            studio.settings.ray_tracing.bounces = 0;
            let [marched, meshed] = scenes.map(|(scene, _)| {
                studio.submit(&scene, &camera);
                studio.draw(&scene, &camera)
            });
            let apart = |other: &Picture| -> f32 {
                meshed.pixels().map(|(pixel, color)| color.distance(other.at(pixel))).sum()
            };
            let what = format!("share of the effect missed, reflections {reflections:?}");
            assert_below(&what, 0.2, [apart(&marched) / apart(&without)]);
        }
    });
}

#[test]
fn it_moves_as_a_mesh_does() {
    studio([96, 64], |studio| {
        studio.settings.debug_view = DebugView::Motion;
        let moved = Transform::at([0.2, 0.1, 0.0]).with_rotation(Quat::from_rotation_y(0.3));
        let [marched, meshed] =
            pair(Transform::IDENTITY, matte(0.6), 1.1).map(|(mut scene, node)| {
                studio.submit(&scene, &view_of(DVec3::ZERO));
                scene.set_transform(node, moved).unwrap();
                studio.draw(&scene, &view_of(DVec3::ZERO))
            });
        marched.assert_like(&meshed, 0.002, "motion");
    });
}

#[test]
fn edits_reach_cached_shadows_and_the_box_cuts_the_solid() {
    studio([96, 64], |studio| {
        let (mut world, camera) = (stage(DVec3::ZERO, matte(0.6)), view_of(DVec3::ZERO));
        let bare = studio.draw(&world.scene, &camera);
        let (node, id) = add_ball(&mut world.scene, Transform::IDENTITY, [0.8; 3]);
        assert!(studio.submit(&world.scene, &camera).shadow_maps_drawn > 0);
        assert_eq!(studio.submit(&world.scene, &camera).shadow_maps_drawn, 0);

        let ball = world.scene.sdf(id).unwrap().clone();
        assert_eq!(world.scene.remove_material(ball.material), Err(Error::InUse("material")));
        world.scene.set_sdf(id, Sdf { parameters: Vec4::X * 5.0, ..ball }).unwrap();
        let cut = studio.draw(&world.scene, &camera);
        world.scene.remove_node(node).unwrap();
        assert!(!studio.submit(&world.scene, &camera).passes.contains(&PassId::Raymarch));
        assert!(studio.draw(&world.scene, &camera).texels == bare.texels);

        world.add_for_drawing(MeshData::cuboid(Vec3::splat(1.6)), paint(), Transform::IDENTITY);
        cut.assert_like(&studio.draw(&world.scene, &camera), 0.002, "a cube");
    });
}

#[test]
fn alone_it_gives_the_scene_its_bounds() {
    studio([32, 32], |studio| {
        let mut scene = World::dark().scene;
        add_ball(&mut scene, Transform::at([0.0, 0.0, -500.0]), [1.0; 3]);
        assert_eq!(scene.bounds().min, DVec3::new(-1.0, -1.0, -501.0));
        // An orthographic camera fits its depth range to them.
        let covered = studio.draw(&scene, &front_view(2.0)).count(|color| color.z > 0.0);
        assert_below("area", 0.03, [covered as f32 / (std::f32::consts::PI * 256.0) - 1.0]);
    });
}

#[test]
fn a_change_of_parameters_moves_the_surface_along_its_normal() {
    studio([96, 64], |studio| {
        studio.settings.debug_view = DebugView::Motion;
        let camera = view_of(DVec3::ZERO);
        let [by_parameter, by_scale] = [(0.9, 1.0), (1.0, 0.9)].map(|(radius, scale)| {
            let mut scene = World::dark().scene;
            let (node, id) = add_ball(&mut scene, Transform::IDENTITY, [1.1; 3]);
            studio.submit(&scene, &camera);
            let ball = Sdf { parameters: Vec4::X * radius, ..scene.sdf(id).unwrap().clone() };
            scene.set_sdf(id, ball).unwrap();
            scene.set_transform(node, Transform::IDENTITY.with_scale([scale; 3])).unwrap();
            studio.draw(&scene, &camera)
        });
        by_parameter.assert_like(&by_scale, 0.001, "motion");
    });
}

#[test]
fn a_flat_face_has_the_textures_that_a_card_has() {
    studio([64, 64], |studio| {
        let [marched, meshed] = [true, false].map(|is_marched| {
            let mut world = World::dark();
            world.light(Light::directional(3.0), [2.0, 3.0, 2.0]);
            let ramps =
                texture([64, 64], ColorSpace::Srgb, |at| [at.x as u8 * 4, at.y as u8 * 4, 90, 255]);
            let base_color_texture = Some(world.scene.add_texture(ramps).into());
            let material = Material { base_color_texture, ..wavy(&mut world.scene) };
            if is_marched {
                let (_, id) = add_ball(&mut world.scene, Transform::IDENTITY, [1.0, 1.0, 0.01]);
                let material = world.scene.add_material(material).unwrap();
                let slab = Sdf {
                    material,
                    parameters: Vec4::X * 5.0,
                    ..world.scene.sdf(id).unwrap().clone()
                };
                world.scene.set_sdf(id, slab).unwrap();
            } else {
                world.add_for_drawing(card(1.0), material, Transform::at([0.5, 0.5, 0.0]));
            }
            let camera = Camera::looking_at([0.5, 0.5, 5.0], [0.5, 0.5, 0.0]);
            studio.draw(&world.scene, &orthographic(camera, 0.9))
        });
        marched.assert_like(&meshed, SAME, "textures");
    });
}

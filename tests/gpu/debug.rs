//! Debug views.

use specula::{
    Camera, Environment, Light, Material, MeshData, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
    settings::{DebugView, Exposure, ToneMap},
};

use crate::support::*;

#[test]
fn views_show_their_numbers_whatever_the_grading() {
    studio([64, 64], |studio| {
        let mut world = World::under(Environment::uniform([0.5, 0.25, 0.125]));
        let turned = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(0.5));
        let sheet = world.add_for_drawing(card(3.0), Material::metal(Vec3::ONE, 0.25), turned);
        world.light(Light::directional(2.0), [1.0, 1.0, 1.0]);
        (0..8).for_each(|index| _ = world.light(Light::point(1.0), [f64::from(index), 1.0, 2.0]));
        let camera = front_view(4.0);
        let settings = &mut studio.settings;
        (settings.tonemap, settings.exposure) = (ToneMap::Agx, Exposure::Fixed(2.0));
        (settings.grading.saturation, settings.bloom) = (0.0, true);
        let mut show = |view, world: &World| {
            studio.settings.debug_view = view;
            studio.draw(&world.scene, &camera)
        };
        let (sine, cosine) = 0.5f32.sin_cos();
        for (view, expected) in [
            (DebugView::Normals, vec3(sine, 0.0, cosine) * 0.5 + 0.5),
            (DebugView::Roughness, Vec3::splat(0.25)),
            (DebugView::Motion, Vec3::splat(0.5)),
            (DebugView::Occlusion, Vec3::ONE),
            (DebugView::Bounce, Vec3::ZERO),
            (DebugView::Reflections, vec3(1.0, 0.5, 0.25)),
            (DebugView::Lights, Vec3::Y * (0.4 + 0.6 * cosine)),
        ] {
            let error = (show(view, &world).center() - expected).abs().max_element();
            assert_below(&format!("{view:?}"), 0.01, [error]);
        }

        // The sheet's left side is the nearer one.
        let depth = show(DebugView::Depth, &world);
        assert!([14, 32, 50, 63].map(|x| depth.at([x, 32]).x).is_sorted_by(|a, b| a < b));
        let clusters = show(DebugView::Clusters, &world);
        assert!(clusters.center() != Vec3::ZERO && clusters.at([20, 20]) == clusters.center());

        // A metre is 16 pixels.
        let moved = Transform { translation: DVec3::new(0.5, -0.25, 0.0), ..turned };
        world.scene.set_transform(sheet, moved).unwrap();
        let motion = show(DebugView::Motion, &world).center();
        assert_below("motion", 0.01, [motion.distance(vec3(0.75, 0.375, 0.5))]);
    });
}

#[test]
fn cascades_follow_one_another_into_the_distance() {
    studio([8, 256], |studio| {
        let mut world = World::dark();
        world.add_for_drawing(MeshData::plane(200.0), matte(0.5), Transform::IDENTITY);
        world.light(Light::directional(2.0), [1.0, 1.0, 1.0]);
        studio.settings.debug_view = DebugView::Cascades;
        let picture =
            studio.draw(&world.scene, &Camera::looking_at([0.0, 2.0, 0.0], [0.0, 0.0, -8.0]));
        let upwards = (0..256).rev().map(|y| picture.at([4, y]).cmpgt(Vec3::splat(0.1)).bitmask());
        let mut channels: Vec<_> = upwards.collect();
        channels.dedup();
        assert_eq!(channels, [0b001, 0b010, 0b100, 0b011, 0], "red, green, blue, yellow, sky");
    });
}

//! Light from directional, point and spot lights, against formulas.

use std::f32::consts::PI;

use fastrand::Rng;
use specula::{
    Camera, Light, LightKind, Material, MeshData, Transform,
    glam::{DVec3, Vec3, vec3},
};

use crate::support::*;

fn unshadowed(light: Light) -> Light {
    Light { casts_shadows: false, ..light }
}

/// The direction to a light and the lux from it, as `KHR_lights_punctual` gives them.
fn arriving(light: &Light, place: &specula::glam::DAffine3, at: DVec3) -> (DVec3, DVec3) {
    let (back, power) = (place.matrix3.z_axis, (light.color * light.intensity).as_dvec3());
    let (to_light, distance) = (place.translation - at).normalize_and_length();
    let window =
        light.range.map_or(1.0, |range| (1.0 - (distance / f64::from(range)).powi(4)).max(0.0));
    let cone = match light.kind {
        LightKind::Directional => return (back, power),
        LightKind::Point => 1.0,
        LightKind::Spot { inner_angle, outer_angle } => {
            let [inner, outer] = [inner_angle, outer_angle].map(|angle| f64::from(angle).cos());
            ((to_light.dot(back) - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2)
        }
    };
    (to_light, power * window * cone / (distance * distance))
}

/// Compares each pixel of a world of one material with a loop over all its lights.
#[track_caller]
fn assert_lit_by_all(
    studio: &mut Studio,
    world: &World,
    material: &Material,
    camera: &Camera,
    limit: f32,
) {
    let (picture, brdf) = (studio.draw(&world.scene, camera), Brdf::of(material));
    let lights = world
        .scene
        .lights()
        .map(|(_, node, light)| (light, world.scene.world_transform(node).unwrap()));
    let lights: Vec<_> = lights.collect();
    assert!(picture.count(|color| color.max_element() > 0.01) > 100, "it is too dark to tell");
    let errors = world.hits(camera, studio.size).map(|(pixel, hit)| {
        let each = lights.iter().map(|(light, place)| arriving(light, place, hit.position));
        let each = each.filter(|(_, lux)| *lux != DVec3::ZERO);
        let sum: DVec3 =
            each.map(|(to_light, lux)| lux * brdf.reflect(hit.normal, hit.to_eye, to_light)).sum();
        relative_error(picture.at(pixel), sum.as_vec3(), 0.005)
    });
    assert_below("error of a pixel", limit, errors);
}

fn floor_of(material: &Material) -> World {
    let mut world = World::dark();
    world.add(MeshData::plane(20.0), material.clone(), Transform::IDENTITY);
    world
}

fn white_card_under(studio: &mut Studio, light: Light, distance: f64) -> f32 {
    let mut world = World::dark();
    world.add(card(1.0), matte(1.0), Transform::IDENTITY);
    world.light(light, DVec3::Z * distance);
    studio.draw(&world.scene, &front_view(1.0)).center().y
}

#[test]
fn two_lux_on_white_matte_give_two_over_pi() {
    studio([5, 5], |studio| {
        let luminance = white_card_under(studio, Light::directional(2.0), 1.0);
        assert_below("error", 0.02, [luminance / (2.0 / PI) - 1.0]);
    });
}

#[test]
fn candela_fall_off_with_the_square_of_distance() {
    studio([5, 5], |studio| {
        let one_lux = white_card_under(studio, Light::directional(1.0), 1.0);
        for light in [Light::point(10.0), Light::spot(10.0, 0.2, 0.5)] {
            let errors = [0.1, 1.0, 3.0, 40.0].map(|distance| {
                white_card_under(studio, light, distance) / one_lux * (distance * distance) as f32
                    / 10.0
                    - 1.0
            });
            assert_below("error", 0.003, errors);
        }
    });
}

#[test]
fn a_spot_fades_between_its_angles_and_within_its_range() {
    studio([81, 61], |studio| {
        for (inner, outer, range) in
            [(0.2, 0.5, None), (0.0, 1.5, Some(4.0)), (0.7, 0.8, Some(5.0))]
        {
            let mut world = floor_of(&matte(0.8));
            world.light(
                unshadowed(Light { range, ..Light::spot(20.0, inner, outer) }),
                [1.0, 2.0, 0.5],
            );
            assert_lit_by_all(
                studio,
                &world,
                &matte(0.8),
                &Camera::looking_at([0.0, 6.0, 4.0], DVec3::ZERO),
                0.01,
            );
        }
    });
}

#[test]
fn the_brdf_is_gltfs_with_multiple_scattering() {
    let camera = Camera {
        projection: specula::Projection::perspective(1.4),
        ..Camera::looking_at([0.0, 1.5, 1.2], DVec3::ZERO)
    };
    studio([65, 65], |studio| {
        for (roughness, metallic) in
            [0.2, 0.5, 1.0].into_iter().flat_map(|r| [0.0, 0.5, 1.0].map(|m| (r, m)))
        {
            let material =
                Material { metallic, ..Material::dielectric([0.9, 0.5, 0.1], roughness) };
            let mut world = floor_of(&material);
            world.light(unshadowed(Light::directional(3.0)), [0.3, 1.0, -1.0]);
            world.light(unshadowed(Light::directional(1.0)), [-1.0, 0.2, -2.0]);
            assert_lit_by_all(studio, &world, &material, &camera, 0.02);
        }
    });
}

#[test]
fn binned_lights_equal_a_loop_over_all() {
    let (mut rng, material) = (Rng::with_seed(4), Material::dielectric([0.8; 3], 0.7));
    let mut world = floor_of(&material);
    for x in [-3.0, 0.5, 4.0] {
        world.add(
            MeshData::cuboid(vec3(1.0, 3.0, 1.0)),
            material.clone(),
            Transform::at([x, 1.0, x * 0.7]),
        );
    }
    for index in 0..1300 {
        let outer = 0.2 + 1.3 * rng.f32();
        let light =
            if index % 2 == 0 { Light::point(0.1) } else { Light::spot(0.3, outer / 2.0, outer) };
        let range = (index % 100 > 1).then(|| 0.5 + 3.0 * rng.f32().powi(3));
        let position = random_offset(&mut rng) * vec3(9.0, 0.7, 9.0) + Vec3::Y;
        let place = Transform::at(position).looking_at(position + random_offset(&mut rng));
        world
            .scene
            .spawn_light(unshadowed(Light { color: random_color(&mut rng), range, ..light }), place)
            .unwrap();
    }
    let among = Camera::looking_at([1.0, 1.8, 7.0], DVec3::ZERO);
    studio([131, 75], |studio| {
        let above = orthographic(Camera::looking_at([6.0, 12.0, 9.0], DVec3::ZERO), 12.0);
        for (route, camera) in [(Route::Auto, among), (Route::Auto, above), (Route::WebGpu, among)]
        {
            studio.route = route;
            assert_lit_by_all(studio, &world, &material, &camera, 0.01);
        }
    });
}

#[test]
fn many_faint_lights_add_up() {
    let mut world = floor_of(&matte(1.0));
    // Each alone is far too faint to see.
    for index in 0..1000 {
        world.light(
            unshadowed(Light::point(0.005)),
            [f64::from(index % 10) * 0.1, 8.0, f64::from(index / 10) * 0.01],
        );
    }
    let camera = Camera::looking_at([0.0, 6.0, 4.0], DVec3::ZERO);
    studio([33, 33], |studio| assert_lit_by_all(studio, &world, &matte(1.0), &camera, 0.01));
}

//! Glass, against the laws of Fresnel, Snell and Beer-Lambert.

use specula::{
    Camera, Environment, Material, MeshData, ReflectionMethod, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
    settings::{Background, Reflections, Tracer},
};

use crate::support::*;

/// What goes through both sides of a slab of index 1.5, seen head on.
const CLEAR: f32 = 0.96 * 0.96;

fn solid(thickness: f32) -> Material {
    Material { thickness, ..Material::glass([1.0; 3], 0.0) }
}

/// The wall behind is dark left of x = 0, and has a luminance of 1 right of it.
fn half_lit_wall(z: f64) -> World {
    let mut world = World::dark();
    for (x, light) in [(-10.0, 0.0), (10.0, 1.0)] {
        world.add(card(20.0), glowing([light; 3]), Transform::at([x, 0.0, z]));
    }
    world
}

/// Where the middle row passes `level`, in pixels from the picture's centre.
fn crossing(picture: &Picture, level: f32) -> f32 {
    let row = (0..picture.size.x).map(|x| picture.at([x, picture.size.y / 2]).x);
    row.filter(|&light| light < level).count() as f32 - picture.size.x as f32 / 2.0
}

#[test]
fn absorption_follows_beer_lambert_at_any_thickness_scale_and_slant() {
    let left = vec3(0.2, 0.5, 0.9);
    studio([16, 16], |studio| {
        studio.on_each_route(|studio| {
            for (thickness, scale, angle) in [(0.25, 1.0, 0.0), (1.0, 2.0, 0.0), (1.0, 0.5, 0.6f32)]
            {
                let mut world = World::dark();
                world.add(card(40.0), glowing(Vec3::ONE), Transform::at([0.0, 0.0, -6.0]));
                let glass = Material {
                    attenuation_color: left,
                    attenuation_distance: 0.8,
                    ..solid(thickness)
                };
                let (rotation, scale) = (Quat::from_rotation_y(angle), vec3(3.0, 3.0, scale));
                let slab = MeshData::cuboid(vec3(2.0, 2.0, thickness));
                world.add(slab, glass, Transform { rotation, scale, ..Transform::IDENTITY });
                let path = thickness * scale.z / (angle.sin() / 1.5).asin().cos();
                let seen = studio.draw(&world.scene, &front_view(2.0)).center();
                assert_below(
                    "error",
                    0.02,
                    [relative_error(seen, CLEAR * left.powf(path / 0.8), 0.0)],
                );
            }
        });
    });
}

#[test]
fn a_slanted_slab_shifts_what_is_behind_it_as_snell_says() {
    let (mut world, angle) = (half_lit_wall(-4.0), 0.7f32);
    let turned = Transform { rotation: Quat::from_rotation_y(angle), ..Transform::IDENTITY };
    world.add(MeshData::cuboid(vec3(6.0, 6.0, 1.0)), solid(1.0), turned);
    studio([200, 4], |studio| {
        let inside = (angle.sin() / 1.5).asin();
        let shift = (angle - inside).sin() / inside.cos();
        let edge = crossing(&studio.draw(&world.scene, &front_view(0.04)), 0.45);
        assert_below("error in pixels", 1.0, [edge - shift * 100.0]);
    });
}

#[test]
fn a_ball_turns_what_is_beyond_its_focus_around() {
    let mut world = half_lit_wall(-4.0);
    world.add(MeshData::sphere(1.0, 64), solid(2.0), Transform::IDENTITY);
    studio([160, 160], |studio| {
        let picture = studio.draw(&world.scene, &front_view(4.0));
        let errors = [picture.at([64, 80]).x - CLEAR, picture.at([96, 80]).x];
        assert_below("error", 0.02, errors);
    });
}

#[test]
fn rough_glass_blurs_in_proportion_to_the_gap_behind_it() {
    studio([256, 32], |studio| {
        let [touching, near, far] = [0.001, 1.0, 2.0].map(|gap| {
            let mut world = half_lit_wall(-gap);
            world.add(card(9.0), Material::glass([1.0; 3], 0.35), Transform::IDENTITY);
            let picture = studio.draw(&world.scene, &front_view(0.4));
            crossing(&picture, 0.8) - crossing(&picture, 0.16)
        });
        assert_eq!(touching, 0.0);
        assert_below("error of the ratio", 0.25, [far / near - 2.0]);
    });
}

#[test]
fn clear_glass_vanishes_in_a_white_furnace_and_leaves_a_transparent_background_open() {
    let mut world = World::under(Environment::uniform([1.0; 3]));
    world.add(card(1.0), solid(0.0), Transform::IDENTITY);
    for (x, roughness) in [(-1.2, 0.0), (1.2, 0.6)] {
        let glass = Material { roughness, ..solid(1.0) };
        world.add(MeshData::sphere(0.5, 32), glass, Transform::at([x, 0.0, 0.0]));
    }
    studio([64, 24], |studio| {
        let picture = studio.draw(&world.scene, &front_view(1.5));
        assert_below("error", 0.02, picture.pixels().map(|(_, color)| color.x - 1.0));
        studio.settings.background = Background::Transparent;
        let alpha = studio.draw(&world.scene, &front_view(1.5)).texels[12 * 64 + 32].w;
        assert_below("error of the pane's alpha", 0.003, [alpha - 0.04]);
    });
}

#[test]
fn the_index_of_refraction_sets_what_an_opaque_surface_reflects() {
    studio([8, 8], |studio| {
        for ior in [1.0f32, 1.33, 2.42] {
            let mut world = World::under(Environment::uniform([1.0; 3]));
            let material = Material { ior, ..Material::dielectric([0.0; 3], 0.0) };
            world.add(card(4.0), material, Transform::IDENTITY);
            let seen = studio.draw(&world.scene, &front_view(1.0)).center().x;
            assert_below("error", 0.001, [seen - ((ior - 1.0) / (ior + 1.0)).powi(2)]);
        }
    });
}

#[test]
fn glass_reflects_what_is_behind_the_camera_and_does_not_stop_rays() {
    let mut world = World::dark();
    world.add(card(4.0), solid(0.0), Transform::IDENTITY);
    let behind = |z| Transform::at([0.0, 0.0, z]).looking_at([0.0, 0.0, 99.0]);
    world.add(card(20.0), Material::glass([0.0; 3], 0.0), behind(4.0));
    world.add(card(20.0), glowing([10.0; 3]), behind(5.0));
    let camera = Camera::looking_at([0.0, 0.0, 3.0], DVec3::ZERO);
    studio([16, 16], |studio| {
        for tracer in [Tracer::Query, Tracer::Pipeline] {
            (studio.settings.reflections, studio.settings.tracer) = (Reflections::Auto, tracer);
            if let ReflectionMethod::ScreenSpace(_) =
                studio.submit(&world.scene, &camera).reflections
            {
                missing("a way to trace rays");
                continue;
            }
            assert_below("error", 0.02, [studio.draw(&world.scene, &camera).center().x - 0.4]);
        }
    });
}

//! Light from all around.

use std::f32::consts::{PI, TAU};

use specula::{
    Camera, Environment, Material, MeshData, Projection, Transform,
    glam::{Quat, UVec2, Vec3, vec3},
    settings::Background,
};

use crate::support::*;

/// Which way it was looked at can be read from the colour.
fn compass(direction: Vec3) -> Vec3 {
    direction * 0.5 + 0.6
}

/// Draws a ball of radius 1 from the front, and returns its pixels with their normals.
fn ball(studio: &mut Studio, environment: Environment, material: Material) -> Vec<(Vec3, Vec3)> {
    let mut world = World::under(environment);
    world.add_for_drawing(MeshData::sphere(1.0, 64), material, Transform::IDENTITY);
    let picture = studio.draw(&world.scene, &front_view(2.0));
    let inside = picture.pixels().filter_map(|(pixel, color)| {
        let at = Ray::through(&front_view(2.0), picture.size, pixel).origin.as_vec3().truncate();
        (at.length() < 0.9).then(|| (color, at.extend((1.0 - at.length_squared()).sqrt())))
    });
    inside.collect()
}

#[test]
fn white_things_vanish_in_a_furnace() {
    let luminance = vec3(0.5, 1.0, 2.0);
    studio([161, 97], |studio| {
        // So that it is certain that they are there.
        studio.settings.background = Background::Transparent;
        for environment in [Environment::uniform(luminance), panorama(|_| luminance).into()] {
            let mut world = World::under(environment);
            for cell in pixels_of(UVec2::new(5, 3)) {
                let material = Material {
                    metallic: cell.y as f32 / 2.0,
                    ..Material::dielectric(Vec3::ONE, cell.x as f32 / 4.0)
                };
                let place = Transform::at([f64::from(cell.x) - 2.0, f64::from(cell.y) - 1.0, 0.0]);
                world.add_for_drawing(MeshData::sphere(0.48, 24), material, place);
            }
            let picture = studio.draw(&world.scene, &front_view(3.0));
            let balls: Vec<_> = picture.texels.iter().filter(|texel| texel.w == 1.0).collect();
            assert!(balls.len() > 10_000);
            assert_below(
                "furnace error",
                0.02,
                balls.iter().map(|it| relative_error(it.truncate(), luminance, 0.0)),
            );
        }
    });
}

#[test]
fn diffuse_light_is_the_cosine_integral_of_the_panorama() {
    let lamp = vec3(0.6, 0.64, 0.48);
    let sky = |direction: Vec3| {
        compass(direction) * 0.2 + vec3(9.0, 6.0, 2.0) * direction.dot(lamp).max(0.0).powi(20)
    };
    let spiral = (0..4000).map(|index| {
        let y = 1.0 - (index as f32 + 0.5) / 2000.0;
        Quat::from_rotation_y((index as f32 * 0.618_034).fract() * TAU)
            * vec3((1.0 - y * y).sqrt(), y, 0.0)
    });
    let samples: Vec<_> =
        spiral.map(|direction| (direction, sky(direction) * 4.0 * PI / 4000.0)).collect();
    studio([33, 33], |studio| {
        // White less black leaves the diffuse lobe, and a white sky tells how strong that is.
        let mut diffuse = |environment: Environment| {
            let [white, black] =
                [1.0, 0.0].map(|grey| ball(studio, environment.clone(), matte(grey)));
            white
                .into_iter()
                .zip(black)
                .map(|(white, black)| (white.0 - black.0, white.1))
                .collect::<Vec<_>>()
        };
        let (lit, albedos) =
            (diffuse(panorama(sky).into()), diffuse(Environment::uniform(Vec3::ONE)));
        let mean = samples.iter().map(|(_, light)| light.max_element()).sum::<f32>() / (4.0 * PI);
        let errors = lit.into_iter().zip(albedos).map(|((color, normal), (albedo, _))| {
            let lux: Vec3 =
                samples.iter().map(|(from, light)| light * from.dot(normal).max(0.0)).sum();
            relative_error(color, albedo * lux / PI, mean)
        });
        assert_below("error of a pixel", 0.03, errors);
    });
}

#[test]
fn a_panorama_faces_as_documented_and_turns_about_y() {
    let picture_of_directions = panorama(compass);
    studio([33, 33], |studio| {
        for (rotation, intensity) in [(0.0, 1.0), (1.0, 3.0)] {
            let environment =
                Environment { rotation, intensity, ..picture_of_directions.clone().into() };
            let seen =
                |direction: Vec3| compass(Quat::from_rotation_y(-rotation) * direction) * intensity;
            let world = World::under(environment.clone());
            for ahead in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
                let camera = Camera {
                    projection: Projection::perspective(1.7),
                    ..Camera::looking_at([0.0; 3], ahead)
                };
                let picture = studio.draw(&world.scene, &camera);
                let errors = picture.pixels().map(|(pixel, color)| {
                    relative_error(
                        color,
                        seen(Ray::through(&camera, picture.size, pixel).direction.as_vec3()),
                        1.0,
                    )
                });
                assert_below("background", 0.01, errors);
            }
            // Small, it would be blurred against aliasing.
            studio.size = UVec2::splat(129);
            let mirror = ball(studio, environment, Material::metal(Vec3::ONE, 0.0));
            let errors = mirror.iter().map(|&(color, normal)| {
                relative_error(color, seen(Vec3::NEG_Z.reflect(normal)), 1.0)
            });
            assert_below("reflection", 0.03, errors);
        }
    });
}

//! Fog, against Beer–Lambert's law and against sums along rays on the CPU.

use std::f64::consts::PI;

use specula::{
    Camera, Environment, Fog, FogShape, FogVolume, Light, Medium, MeshData, PassId, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
    settings::Background,
};

use crate::support::*;

/// Absorbs only.
fn soot(density: f32) -> Medium {
    Medium { albedo: Vec3::ZERO, ..Medium::new(density) }
}

fn henyey_greenstein(g: f64, cosine: f64) -> f64 {
    (1.0 - g * g) / (4.0 * PI * (1.0 + g * g - 2.0 * g * cosine).powf(1.5))
}

/// The integral of a function of the position and the metres gone, along a ray.
fn integral(ray: Ray, length: f64, steps: u32, of: impl Fn(DVec3, f64) -> f64) -> f64 {
    let step = length / f64::from(steps);
    let places = (0..steps).map(|index| (f64::from(index) + 0.5) * step);
    places.map(|along| of(ray.origin + ray.direction * along, along) * step).sum()
}

/// Each pixel of a thinned grid away from the border, with its ray and how far that gets.
fn sights(studio: &Studio, world: &World, camera: &Camera) -> Vec<([u32; 2], Ray, Option<f64>)> {
    let inside = |at: u32, size: u32| at.is_multiple_of(3) && (4..size - 4).contains(&at);
    let mut pixels = world.view(camera, studio.size);
    pixels.retain(|(at, _)| inside(at.x, studio.size.x) && inside(at.y, studio.size.y));
    let sight = |(pixel, hit): (_, Option<Hit>)| {
        let ray = Ray::through(camera, studio.size, pixel);
        (pixel.into(), ray, hit.map(|hit| hit.position.distance(ray.origin)))
    };
    pixels.into_iter().map(sight).collect()
}

fn settled(studio: &mut Studio, world: &World, camera: &Camera) -> Picture {
    (0..40).for_each(|_| _ = studio.submit(&world.scene, camera));
    studio.draw(&world.scene, camera)
}

#[test]
fn uniform_fog_follows_beer_lambert_at_any_scale_and_place() {
    studio([160, 96], |studio| {
        let (surface, sky, albedo) =
            (vec3(1.0, 0.5, 0.0), vec3(0.0, 0.4, 0.9), vec3(1.0, 0.8, 0.5));
        for (route, scale, origin) in [
            (Route::Auto, 1.0, DVec3::ZERO),
            (Route::WebGpu, 1e-4, DVec3::ZERO),
            (Route::Auto, 1.0, DVec3::splat(1e6)),
        ] {
            studio.route = route;
            let mut world = World::under(Environment::uniform(sky));
            // Black metal reflects next to nothing of the sky.
            let wall = specula::Material { metallic: 1.0, ..glowing(surface) };
            let slanted = Transform::at(origin).with_rotation(Quat::from_rotation_y(0.7));
            world.add(card(60.0 * scale), wall, slanted);
            let eye = Camera::looking_at(origin + DVec3::Z * 10.0 * f64::from(scale), origin);
            for camera in [eye, orthographic(eye, 8.0 * scale)] {
                world.scene.set_fog(None).unwrap();
                let clear = studio.draw(&world.scene, &camera);
                let medium = Medium { albedo, ..Medium::new(0.12 / scale) };
                world.scene.set_fog(Fog { medium, ..Fog::uniform(0.0) }).unwrap();
                let picture = studio.draw(&world.scene, &camera);
                let errors =
                    sights(studio, &world, &camera).into_iter().map(|(pixel, _, length)| {
                        let through = length.map_or(0.0, |it| (-medium.density * it as f32).exp());
                        let expected = (sky * albedo).lerp(clear.at(pixel), through);
                        relative_error(picture.at(pixel), expected, 1e-3)
                    });
                assert_below("Beer-Lambert", 0.02, errors);
            }
        }
    });
}

#[test]
fn height_fog_thins_upwards_and_covers_a_transparent_sky() {
    studio([160, 160], |studio| {
        studio.settings.background = Background::Transparent;
        let mut world = World::dark();
        world.add(card(2.0), glowing(Vec3::ONE), Transform::at([0.0, 3.0, 0.0]));
        let medium = Medium { emissive: Vec3::Y, ..soot(0.1) };
        for (eye, max_distance) in [(1.0, None), (6.0, Some(40.0))] {
            world.scene.set_fog(Fog { medium, height: 2.0, falloff: 0.3, max_distance }).unwrap();
            let camera = Camera::looking_at([0.0, eye, 8.0], [0.0, 4.0, 0.0]);
            let picture = studio.draw(&world.scene, &camera);
            let errors = sights(studio, &world, &camera).into_iter().map(|(pixel, ray, length)| {
                let reach = length.unwrap_or(max_distance.map_or(2000.0, f64::from));
                let depth =
                    integral(ray, reach, 2000, |at, _| 0.1 * (-0.3 * (at.y - 2.0).max(0.0)).exp());
                let (through, covered) = ((-depth).exp() as f32, f32::from(length.is_some()));
                let expected = Vec3::Y.extend(1.0).lerp(Vec3::ONE.extend(1.0) * covered, through);
                let texel = picture.texels[(pixel[1] * 160 + pixel[0]) as usize];
                ((texel.truncate() * texel.w).extend(texel.w) - expected).abs().max_element()
            });
            assert_below("height fog", 0.02, errors);
        }
    });
}

#[test]
fn volumes_add_up_follow_their_nodes_and_go_with_them() {
    studio([256, 256], |studio| {
        let (mut world, camera) = (World::dark(), front_view(4.0));
        world.add(card(20.0), glowing(Vec3::ONE), Transform::at([0.0, 0.0, -5.0]));
        let node = world.scene.add_node(None, Transform::at([50.0, 0.0, 0.0])).unwrap();
        let slab = FogVolume { medium: soot(0.005), shape: FogShape::Box, softness: 0.0 };
        // More than one word of a column's mask.
        (0..40).for_each(|_| _ = world.scene.add_fog_volume(node, slab).unwrap());
        let ball = FogVolume { medium: soot(0.3), shape: FogShape::Sphere, softness: 0.8 };
        world.scene.add_fog_volume(node, ball).unwrap();
        assert_below("out of sight", 1e-5, [studio.draw(&world.scene, &camera).center().x - 1.0]);

        world.scene.set_transform(node, Transform::IDENTITY.with_scale([5.0, 6.0, 3.0])).unwrap();
        let picture = studio.draw(&world.scene, &camera);
        let errors = sights(studio, &world, &camera).into_iter().map(|(pixel, ray, _)| {
            let ball = integral(ray, 15.0, 300, |at, _| {
                let inward =
                    ((1.0 - (at / DVec3::new(2.5, 3.0, 1.5)).length()) / 0.8).clamp(0.0, 1.0);
                0.3 * inward * inward * (3.0 - 2.0 * inward)
            });
            picture.at(pixel).x / (-40.0 * 0.005 * 3.0 - ball).exp() as f32 - 1.0
        });
        assert_below("volumes", 0.02, errors);

        studio.settings.fog = false;
        assert!(!studio.submit(&world.scene, &camera).passes.contains(&PassId::FogFroxel));
        studio.settings.fog = true;
        world.scene.remove_node(node).unwrap();
        assert!(!studio.submit(&world.scene, &camera).passes.contains(&PassId::FogFroxel));
    });
}

#[test]
fn suns_and_lamps_light_fog_where_their_rays_reach_it() {
    studio([192, 128], |studio| {
        let place = DVec3::new(1.0, 7.0, -3.0);
        let camera = Camera::looking_at([0.0, 0.0, 6.0], DVec3::ZERO);
        for light in [Light::directional(3.0), Light::point(100.0)] {
            let mut world = World::dark();
            let black = || specula::Material::metal([0.0; 3], 1.0);
            world.add(card(16.0), black(), Transform::at([0.0, 0.0, -6.0]));
            world.add(
                MeshData::cuboid(vec3(12.0, 0.1, 2.0)),
                black(),
                Transform::at([0.0, 5.0, -1.0]),
            );
            world.light(light, place);
            let clear = studio.draw(&world.scene, &camera);
            world.scene.set_fog(Fog::uniform(0.05)).unwrap();
            studio.renderer().cut();
            let picture = settled(studio, &world, &camera);
            let is_sun = light.intensity == 3.0;
            let errors = sights(studio, &world, &camera).into_iter().step_by(7).filter_map(
                |(pixel, ray, length)| {
                    let expected = integral(ray, length?, 400, |at, along| {
                        let (direction, distance) =
                            (place - if is_sun { DVec3::ZERO } else { at }).normalize_and_length();
                        let blocker = world.cast(Ray { origin: at, direction });
                        let lit = blocker
                            .is_none_or(|hit| !is_sun && hit.position.distance(at) > distance);
                        let lux = f64::from(light.intensity)
                            / if is_sun { 1.0 } else { distance * distance };
                        let phase = henyey_greenstein(0.5, direction.dot(ray.direction));
                        f64::from(lit) * lux * phase * 0.05 * (-0.05 * along).exp()
                    });
                    let behind = clear.at(pixel).x * (-0.05 * length? as f32).exp();
                    Some(((picture.at(pixel).x - behind) / expected as f32 - 1.0).abs())
                },
            );
            let errors: Vec<_> = errors.collect();
            assert_below("mean error", 0.03, [errors.iter().sum::<f32>() / errors.len() as f32]);
            assert_below("worst error", 0.15, errors);
        }
    });
}

#[test]
fn nothing_behind_a_wall_shows_in_front_of_it() {
    studio([128, 72], |studio| {
        let mut world = World::dark();
        let turn = Quat::from_rotation_y(0.5);
        world.add(card(400.0), glowing(Vec3::ZERO), Transform::IDENTITY.with_rotation(turn));
        let behind = (turn * Vec3::NEG_Z).as_dvec3();
        world.light(Light::directional(100.0), behind);
        world.light(Light::point(100.0), behind * 0.3);
        world.scene.set_fog(Fog::uniform(0.05)).unwrap();
        let lit = studio.draw(&world.scene, &Camera::looking_at(behind * 9.0, DVec3::ZERO));
        assert!(lit.center().x > 1.0);
        studio.on_each_route(|studio| {
            studio.renderer().cut();
            let frames = (0..6).map(|frame| {
                let camera = Camera::looking_at([0.0, 0.0, 9.0 - f64::from(frame)], DVec3::ZERO);
                let picture = studio.draw(&world.scene, &camera);
                picture.pixels().map(|(_, color)| color.x).fold(0.0, f32::max)
            });
            assert_below("leaked light", 1e-3, frames.collect::<Vec<_>>());
        });
    });
}

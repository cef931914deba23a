//! Particles against the formulas of their motion, and against blending done on the CPU.

use fastrand::Rng;
use specula::{
    Burst, Camera, Collision, ColorSpace, Emitter, EmitterId, EmitterShape, Error, Fog, Forces,
    Light, MeshData, ParticleLook, PassId, Scene, Transform,
    glam::{DVec3, Quat, UVec2, Vec2, Vec3, Vec4, dvec3, vec2, vec3},
};

use crate::support::*;

const SIZE: [u32; 2] = [96, 64];
/// Of the orthographic view, so that a pixel is an eighth of a metre.
const HEIGHT: f32 = 8.0;

/// One particle that stays where it is born, and does not fade.
fn single(look: ParticleLook) -> Emitter {
    Emitter {
        rate: 0.0,
        bursts: vec![Burst { count: 1, at: 0.0, every: None }],
        lifetime: 10.0..=10.0,
        speed: 0.0..=0.0,
        spread: 0.0,
        forces: Forces::NONE,
        look,
        ..Emitter::default()
    }
}

fn spark(size: f32) -> ParticleLook {
    ParticleLook { colors: vec![Vec4::W], softness: 0.0, ..ParticleLook::glowing(size, Vec3::ONE) }
}

fn add(scene: &mut Scene, transform: Transform, emitter: Emitter) -> EmitterId {
    let node = scene.add_node(None, transform).unwrap();
    scene.add_emitter(node, emitter).unwrap()
}

/// The frame that starts new emitters, and then `steps` more that take `seconds` together.
fn play(studio: &mut Studio, scene: &Scene, camera: &Camera, seconds: f32, steps: u32) -> Picture {
    studio.renderer().set_time_step(seconds / steps.max(1) as f32);
    (0..steps).for_each(|_| _ = studio.submit(scene, camera));
    let picture = studio.draw(scene, camera);
    studio.renderer().set_time_step(1.0 / 60.0);
    picture
}

fn place_of(pixel: UVec2) -> Vec2 {
    (pixel.as_vec2() + 0.5 - UVec2::from(SIZE).as_vec2() / 2.0) * vec2(1.0, -1.0) / 8.0
}

fn total(picture: &Picture) -> f32 {
    picture.pixels().map(|(_, color)| color.x).sum()
}

fn centroid(picture: &Picture) -> Vec2 {
    picture.pixels().map(|(pixel, color)| place_of(pixel) * color.x).sum::<Vec2>() / total(picture)
}

#[test]
fn a_particle_follows_the_ballistic_formula_at_any_time_step() {
    studio(SIZE, |studio| {
        let (start, tilt, time) = (vec3(-4.0, -1.0, 0.0), Quat::from_rotation_z(-0.6), 1.25);
        let (velocity, gravity, wind) = (tilt * Vec3::Y * 9.0, Vec3::NEG_Y * 9.81, Vec3::X * 2.0);
        let mut errors = Vec::new();
        for (drag, far) in [(0.0, 0.0), (0.0, 1e6), (0.7, 0.0)] {
            let terminal = wind + gravity / drag;
            let expected = match drag {
                0.0 => start + velocity * time + gravity * time * time / 2.0,
                _ => {
                    start
                        + terminal * time
                        + (velocity - terminal) * (1.0 - (-drag * time).exp()) / drag
                }
            };
            for steps in [0, 1, 12] {
                let (mut scene, mut camera) = (World::dark().scene, front_view(HEIGHT));
                camera.position += far;
                let emitter = Emitter {
                    speed: 9.0..=9.0,
                    forces: Forces { gravity, drag, wind, ..Forces::NONE },
                    prewarm: if steps == 0 { time } else { 0.0 },
                    ..single(spark(1.0))
                };
                add(&mut scene, Transform::at(start.as_dvec3() + far).with_rotation(tilt), emitter);
                let picture = play(studio, &scene, &camera, time, steps);
                errors.push(centroid(&picture).distance(expected.truncate()));
            }
        }
        assert_below("metres from the formula", 0.002, errors);
    });
}

#[test]
fn a_seed_gives_one_picture_however_time_is_stepped() {
    studio(SIZE, |studio| {
        let mut draw = |seed, prewarm, steps| {
            let mut scene = World::under(specula::Environment::uniform([0.5; 3])).scene;
            let look = ParticleLook {
                sizes: vec![0.3, 0.8],
                colors: vec![Vec4::new(1.0, 0.0, 0.0, 1.0), Vec4::new(0.0, 0.0, 1.0, 0.0)],
                ..ParticleLook::default()
            };
            let (shape, lifetime) = (EmitterShape::Sphere(1.0), 0.5..=1.0);
            let emitter = Emitter { seed, prewarm, shape, lifetime, look, ..Emitter::default() };
            add(&mut scene, Transform::IDENTITY, emitter);
            play(studio, &scene, &front_view(HEIGHT), 2.005 - prewarm, steps)
        };
        let stepped = draw(1, 0.0, 9);
        assert!(stepped.texels == draw(1, 0.0, 9).texels);
        draw(1, 2.005, 0).assert_like(&stepped, 0.001, "prewarmed");
        assert!(draw(2, 2.005, 0).flip(&stepped) > SAME);
    });
}

/// With sprites large enough to need larger cells, and more in a tile than one batch holds.
#[test]
fn sprites_blend_in_order_of_distance_behind_and_before_a_wall() {
    studio(SIZE, |studio| {
        for (route, largest) in [(Route::Auto, 2.0), (Route::WebGpu, 30.0)] {
            studio.route = route;
            let (mut rng, mut world) = (Rng::with_seed(3), World::dark());
            world.add(card(4.0), glowing(Vec3::Y), Transform::IDENTITY);
            let mut sprites = Vec::new();
            for _ in 0..600 {
                let center = random_offset(&mut rng) * vec3(7.0, 5.0, 5.0);
                let (size, color) = (0.3 + rng.f32() * largest, random_color(&mut rng));
                let (opacity, additive) = (rng.f32() / largest.sqrt(), rng.u8(..4) == 0);
                let look = ParticleLook {
                    colors: vec![Vec4::W * opacity],
                    emissive: vec![color],
                    additive,
                    softness: 0.1,
                    ..spark(size)
                };
                add(&mut world.scene, Transform::at(center.as_dvec3()), single(look));
                sprites.push((center, size, color, opacity, additive));
            }
            sprites.sort_by(|a, b| a.0.z.total_cmp(&b.0.z));
            let picture = studio.draw(&world.scene, &front_view(HEIGHT));
            let errors = picture.pixels().map(|(pixel, actual)| {
                let on_wall = place_of(pixel).abs().max_element() < 2.0;
                let mut expected = Vec3::Y * f32::from(on_wall);
                for &(center, size, color, opacity, additive) in &sprites {
                    let out = place_of(pixel).distance(center.truncate()) / (size / 2.0);
                    let soft =
                        if on_wall { (center.z / (0.1 * size)).clamp(0.0, 1.0) } else { 1.0 };
                    let alpha = opacity * soft * (1.0 - out * out).max(0.0).powi(2);
                    expected = color * alpha + expected * (1.0 - alpha * f32::from(!additive));
                }
                relative_error(actual, expected, 0.1)
            });
            assert_below("blended colour", 0.005, errors);
        }
    });
}

#[test]
fn none_of_a_crowd_of_tiny_particles_is_lost() {
    studio(SIZE, |studio| {
        let mut scene = World::dark().scene;
        let emitter = Emitter {
            bursts: vec![Burst { count: 50_000, at: 0.0, every: None }],
            shape: EmitterShape::Box(vec3(1.5, 1.0, 1.0)),
            ..single(spark(0.05))
        };
        add(&mut scene, Transform::IDENTITY, emitter);
        // The disc's profile holds a third of its area, and its radius is a fifth of a pixel.
        let expected = 50_000.0 * std::f32::consts::FRAC_PI_3 * 0.04;
        let light = total(&studio.draw(&scene, &front_view(HEIGHT)));
        assert_below("share of light lost", 0.003, [light / expected - 1.0]);
        // In a single pixel, 8 m wide, each is near the peak of its profile.
        studio.size = UVec2::ONE;
        let light = total(&studio.draw(&scene, &front_view(HEIGHT)));
        assert_below("in one pixel", 0.05, [light / (50_000.0 * (0.025f32 / 8.0).powi(2)) - 1.0]);
    });
}

#[test]
fn a_particle_bounces_off_the_floor_to_the_height_that_restitution_gives() {
    studio(SIZE, |studio| {
        let camera = orthographic(Camera::looking_at([0.0, 6.0, 8.0], DVec3::ZERO), HEIGHT);
        let mut draw = |collision| {
            let mut world = World::dark();
            world.add(MeshData::plane(20.0), matte(0.0), Transform::IDENTITY);
            let forces = Forces { gravity: Vec3::NEG_Y * 8.0, ..Forces::NONE };
            let emitter = Emitter { forces, collision, ..single(spark(0.5)) };
            add(&mut world.scene, Transform::at([0.0, 4.25, 0.0]), emitter);
            // It falls 4 m in a second, and then rises 1 m in half of one.
            play(studio, &world.scene, &camera, 1.5, 10)
        };
        let bounced = draw(Some(Collision::Bounce { restitution: 0.5, friction: 0.3 }));
        assert_below(
            "metres from the apex",
            0.06,
            [centroid(&bounced).distance(Vec2::Y * 1.25 * 0.8)],
        );
        assert_eq!([None, Some(Collision::Vanish)].map(|it| total(&draw(it))), [0.0; 2]);
    });
}

#[test]
fn particles_are_lit_shadowed_and_fogged() {
    studio(SIZE, |studio| {
        let mut world = World::dark();
        world.light(Light::directional(4.0 * std::f32::consts::PI), [0.0, 10.0, 0.0]);
        world.add(MeshData::plane(3.0), matte(0.0), Transform::at([3.0, 2.0, 0.0]));
        world.add(MeshData::plane(12.0), matte(0.0), Transform::at([0.0, -3.0, 0.0]));
        let grey =
            ParticleLook { colors: vec![Vec4::new(0.5, 0.5, 0.5, 1.0)], ..Default::default() };
        for x in [-3.0, 3.0] {
            let look = ParticleLook { sizes: vec![1.0], ..grey.clone() };
            add(&mut world.scene, Transform::at(dvec3(x + 0.0625, -0.0625, 0.0)), single(look));
        }
        let picture = studio.draw(&world.scene, &front_view(HEIGHT));
        assert_below(
            "lit, and shadowed",
            0.005,
            [picture.at([24, 32]).x - 0.5, picture.at([72, 32]).x],
        );

        let mut scene = World::dark().scene;
        add(&mut scene, Transform::IDENTITY, single(spark(1.0)));
        let clear = total(&studio.draw(&scene, &front_view(HEIGHT)));
        scene.set_fog(Fog::uniform(0.1)).unwrap();
        studio.settings.fog = true;
        let dimmed = total(&studio.draw(&scene, &front_view(HEIGHT)));
        assert_below("Beer-Lambert", 0.02, [dimmed / clear / (-1.0f32).exp() - 1.0]);
    });
}

#[test]
fn a_flipbook_plays_upright_and_edits_take_effect() {
    studio(SIZE, |studio| {
        let mut scene = World::dark().scene;
        // Two pictures, red and green, whose lower halves are empty.
        let pictures = texture([32, 16], ColorSpace::Linear, |texel| {
            let [red, green, alpha] = [texel.x < 16, texel.x >= 16, texel.y < 8].map(u8::from);
            [red * 255, green * 255, 0, alpha * 255]
        });
        let pictures = scene.add_texture(pictures);
        let look =
            ParticleLook { texture: Some(pictures), flipbook: UVec2::new(2, 1), ..spark(4.0) };
        let id = add(&mut scene, Transform::IDENTITY, single(look));
        let camera = front_view(HEIGHT);
        let picture = play(studio, &scene, &camera, 2.5, 1);
        assert_below("a quarter on", 0.005, [picture.at([48, 24]).distance(vec3(0.75, 0.25, 0.0))]);
        assert_eq!(picture.at([48, 40]), Vec3::ZERO);
        assert_eq!(scene.remove_texture(pictures), Err(Error::InUse("texture")));

        scene.set_emitter(id, single(spark(1.0))).unwrap();
        scene.remove_texture(pictures).unwrap();
        let one = total(&studio.draw(&scene, &camera));
        scene.replay_emitter(id).unwrap();
        assert_below("two, replayed", 0.002, [total(&studio.draw(&scene, &camera)) / one - 2.0]);
        let broken = Emitter { rate: f32::NAN, ..Emitter::default() };
        assert!(matches!(scene.set_emitter(id, broken), Err(Error::Invalid { .. })));
        assert!(studio.submit(&scene, &camera).passes.contains(&PassId::ParticlesSim));
        scene.remove_emitter(id).unwrap();
        assert!(!studio.submit(&scene, &camera).passes.contains(&PassId::ParticlesSim));
    });
}

#[test]
fn a_moving_particle_leaves_no_trail_under_taa() {
    studio(SIZE, |studio| {
        let mut draw = |taa| {
            studio.settings.taa = taa;
            let mut scene = World::dark().scene;
            let emitter = Emitter { speed: 10.0..=10.0, ..single(spark(1.5)) };
            add(&mut scene, Transform::at([0.0, -2.5, 0.0]), emitter);
            centroid(&play(studio, &scene, &front_view(HEIGHT), 0.5, 16))
        };
        assert_below("metres of lag", 0.07, [draw(true).distance(draw(false))]);
    });
}

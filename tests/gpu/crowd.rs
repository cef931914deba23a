//! What saves work while things move must not show: posing on demand, shadow maps drawn in parts,
//! and views that share a scene. A renderer that has seen no earlier frame gives the answer.

use specula::{
    Camera, Environment, Fog, Light, Mesh, MeshData, NodeId, Object, Projection, Scene, Settings,
    Transform, Water,
    glam::{DVec3, Quat, Vec3},
    headless::Headless,
    settings::{DebugView, Reflections, ShadowUpdate},
};

use crate::support::*;

/// Figures that bend and stride among pillars, near and far, in view and out of it.
struct Crowd {
    scene: Scene,
    figures: Vec<[NodeId; 2]>,
    pillar: NodeId,
    /// Of birds all over the sky, so that shadow maps cannot be mended in patches while it moves.
    flock: NodeId,
}

impl Crowd {
    fn new() -> Self {
        let mut world = World::under(Environment::uniform([0.1; 3]));
        world.add_for_drawing(MeshData::plane(120.0), matte(0.5), Transform::IDENTITY);
        let pillar = MeshData::cuboid(Vec3::new(0.5, 4.0, 0.5));
        let pillar = world.add_for_drawing(pillar, matte(0.7), Transform::at([1.0, 2.0, -2.0]));
        world.light(Light::directional(2.0), [3.0, 1.0, 1.0]);
        world.light(Light::spot(60.0, 0.4, 0.7), [-2.0, 6.0, 0.0]);
        let mut scene = world.scene;
        let figures = (0..14).map(|_| add_skinned(&mut scene, None, limb(), matte(0.9))).collect();
        let bird = scene.add_mesh(Mesh::new(MeshData::cuboid(Vec3::splat(0.4))).unwrap());
        let plumage = scene.add_material(matte(0.3)).unwrap();
        let flock = scene.add_node(None, Transform::IDENTITY).unwrap();
        let birds = scene.add_object(Object::new(flock, bird, plumage)).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut place = |_| Transform::at((random_offset(&mut rng) * 30.0).with_y(2.0));
        scene.set_instances(birds, &(0..300).map(&mut place).collect::<Vec<_>>()).unwrap();
        let mut crowd = Self { scene, figures, pillar, flock };
        crowd.pose(0.0);
        crowd
    }

    fn pose(&mut self, time: f32) {
        for (index, &[root, upper]) in (0..).zip(&self.figures) {
            let (turn, distance) = (2.4 * f64::from(index), 0.8 * 1.35f64.powi(index));
            let at =
                DVec3::new(turn.sin() * distance + f64::from(time), 0.8, turn.cos() * distance);
            let bend =
                Transform::IDENTITY.with_rotation(Quat::from_rotation_z(time + index as f32));
            self.scene.set_transforms(&[(root, Transform::at(at)), (upper, bend)]).unwrap();
        }
    }
}

fn eye(x: f64, z: f64) -> Camera {
    Camera::looking_at([x, 3.0, z], [0.0, 0.5, -3.0])
}

/// A second renderer with the same settings, which shares the first one's shaders.
fn another_view(studio: &mut Studio) -> Headless {
    let mut other = fresh_headless(studio.gpu(), studio.size);
    other.renderer = studio.renderer().another_view();
    other
}

#[test]
fn a_moving_crowd_looks_as_it_does_when_put_in_place() {
    studio([160, 90], |studio| {
        studio.settings.lod = true;
        studio.on_each_route(|studio| {
            let (mut crowd, mut reference) = (Crowd::new(), another_view(studio));
            let far = (-20.0, -30.0);
            // The time of the figures, the places of the flock and the pillar, and the camera's.
            let steps = [
                (0.1, 0.0, 1.0, (0.0, 7.0)),
                (0.2, 0.1, 1.0, (0.0, 7.0)),
                (0.3, 0.2, 1.0, (0.0, 7.0)),
                (0.4, 0.3, 1.0, (0.0, 7.0)),
                (0.4, 0.3, 1.0, (0.1, 7.0)),
                (0.4, 0.3, 2.0, (0.1, 7.0)),
                (0.5, 0.4, 2.0, (0.1, 7.0)),
                (0.5, 0.4, 2.0, far),
                (0.6, 0.5, 2.0, far),
                (0.7, 0.6, 2.0, far),
            ];
            studio.submit(&crowd.scene, &eye(0.0, 7.0));
            for (step, (time, flock, pillar, (x, z))) in steps.into_iter().enumerate() {
                let mut placed = Crowd::new();
                for crowd in [&mut crowd, &mut placed] {
                    crowd.pose(time);
                    let moves =
                        [(crowd.flock, [flock, 0.0, 0.0]), (crowd.pillar, [pillar, 2.0, -2.0])];
                    crowd
                        .scene
                        .set_transforms(&moves.map(|(it, to)| (it, Transform::at(to))))
                        .unwrap();
                    if step == 9 {
                        crowd.scene.set_fog(Fog::uniform(0.03)).unwrap();
                        studio.renderer().cut();
                    }
                }
                reference.renderer.cut();
                let expected = Picture::drawn_by(&mut reference, &placed.scene, &eye(x, z));
                studio.draw(&crowd.scene, &eye(x, z)).assert_like(&expected, 1e-4, "the crowd");
            }
        });
    });
}

#[test]
fn what_has_come_to_rest_keeps_its_shadow() {
    studio([64, 36], |studio| {
        studio.settings.shadows.cascade_size = 128;
        studio.settings.shadows.local_budget = 0;
        let (mut crowd, camera) = (Crowd::new(), eye(0.0, 7.0));
        studio.submit(&crowd.scene, &camera);
        crowd.pose(0.5);
        // Long enough for the figures to count as still again.
        for step in 0..520 {
            let at = Transform::at([f64::from(step % 2), 2.0, -2.0]);
            crowd.scene.set_transform(crowd.pillar, at).unwrap();
            studio.size = [if step < 519 { 1 } else { 64 }, 36].into();
            studio.submit(&crowd.scene, &camera);
        }
        let actual = studio.draw(&crowd.scene, &camera);
        studio.renderer().restart();
        actual.assert_like(&studio.draw(&crowd.scene, &camera), 1e-4, "the crowd");
    });
}

/// The roof is out of sight, and its shadow comes into view only in front of every object.
#[test]
fn a_map_that_serves_one_frame_still_shades_fog_and_water_outside_the_objects() {
    studio([96, 54], |studio| {
        let projection = Projection::Perspective { vertical_fov: 0.35, near: None };
        let camera = Camera { projection, ..Camera::looking_at([0.0, 0.0, 20.0], DVec3::ZERO) };
        for medium in ["water", "fog"] {
            let mut world = World::dark();
            world.add_for_drawing(MeshData::cuboid(Vec3::ONE), matte(0.5), Transform::IDENTITY);
            world.add_for_drawing(MeshData::plane(2.0), matte(0.5), Transform::at([0.0, 8.0, 0.0]));
            world.light(Light::directional(3.0), [0.0, 8.0, -10.0]);
            let scene = &mut world.scene;
            if medium == "fog" {
                scene.set_fog(Fog::uniform(0.05)).unwrap();
            } else {
                let level = scene.add_node(None, Transform::at([0.0, -1.0, 0.0])).unwrap();
                let milk = Water { color: Vec3::ONE, wave_speed: 0.0, ..Water::new([60.0; 2]) };
                scene.add_water(level, milk).unwrap();
            }
            let [lasting, fleeting] =
                [ShadowUpdate::OnChange, ShadowUpdate::Always].map(|update| {
                    studio.settings.shadows.update = update;
                    studio.renderer().restart();
                    studio.draw(scene, &camera)
                });
            fleeting.assert_like(&lasting, 1e-4, medium);
        }
    });
}

#[test]
fn views_that_share_a_scene_draw_what_lone_ones_do_and_upload_it_once() {
    studio([96, 54], |studio| {
        let settings = [
            Settings { reflections: Reflections::Auto, lod: true, ..plain() },
            Settings { debug_view: DebugView::Motion, ..plain() },
            plain(),
        ];
        let cameras = [eye(0.0, 7.0), eye(6.0, 1.0), eye(-5.0, 4.0)];
        // Each lone view has a scene of its own. The last view draws only now and then.
        let [mut shared, mut crowds @ ..] = [(); 4].map(|()| Crowd::new());
        let mut views = settings.map(|settings| {
            studio.settings = settings;
            [(); 2].map(|()| another_view(studio))
        });
        for step in 0..13 {
            shared.pose(0.05 * step as f32);
            for (index, [sharing, lone]) in views.iter_mut().enumerate() {
                if index == 2 && ![0, 2, 12].contains(&step) {
                    continue;
                }
                crowds[index].pose(0.05 * step as f32);
                let [shares, alone] = [(&mut *sharing, &shared), (&mut *lone, &crowds[index])]
                    .map(|(view, crowd)| view.render(&crowd.scene, &cameras[index]).unwrap());
                if step == 0 && index > 0 {
                    assert!(shares.uploaded_bytes * 10 < alone.uploaded_bytes, "{shares:?}");
                    continue;
                }
                let [actual, expected] = [sharing, lone]
                    .map(|view| Picture { size: view.size(), texels: view.read().unwrap() });
                actual.assert_like(&expected, 1e-4, "a view");
            }
        }
        let [sharing, lone] = views[0].each_ref().map(|it| it.renderer.structure_stats());
        assert_eq!(sharing.map(|it| it.blas_builds), lone.map(|it| it.blas_builds));
    });
}

//! A scene with something of everything.

use specula::{
    Camera, Environment, Light, Material, MeshData, NodeId, Scene, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
};

use super::{World, add_skinned, card, limb, matte, perforated, random_color, wavy};

pub struct Yard {
    pub scene: Scene,
    placement: Transform,
    elbow: NodeId,
}

impl Yard {
    /// `placement` moves and scales all of it, and the lights make up for the scale.
    pub fn new(placement: Transform) -> Self {
        let mut world = World::under(Environment::uniform([0.1, 0.13, 0.2]));
        let (holes, waves) = (perforated(&mut world.scene), wavy(&mut world.scene));
        let turned = |angle| Quat::from_euler(specula::glam::EulerRot::YXZ, angle, 0.5, 0.0);
        let sheet = Material { double_sided: true, ..Material::dielectric([0.9, 0.2, 0.2], 0.7) };
        let mut parts = vec![
            // It passes behind the camera.
            (MeshData::plane(16.0), matte(0.6), Transform::IDENTITY),
            (MeshData::cuboid(vec3(3.0, 2.0, 0.2)), matte(0.8), Transform::at([0.0, 1.0, 0.0])),
            (card(2.0), holes, Transform::at([-2.0, 1.0, 1.5]).with_rotation(turned(0.3))),
            (card(1.2), sheet, Transform::at([2.4, 0.8, 0.5]).with_rotation(turned(2.8))),
            (
                MeshData::torus(0.5, 0.2, 96),
                waves,
                Transform::at([1.0, 0.6, 1.8])
                    .with_rotation(turned(0.4))
                    .with_scale([-1.0, 1.0, 1.0]),
            ),
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        parts.extend((0..8).map(|index| {
            let place =
                Transform::at([f64::from(index % 4) - 1.5, 0.4, -1.0 - f64::from(index / 4)]);
            (MeshData::sphere(0.4, 40), Material::dielectric(random_color(&mut rng), 0.5), place)
        }));
        let mut nodes: Vec<_> = parts
            .into_iter()
            .map(|(mesh, material, at)| world.add_for_drawing(mesh, material, at))
            .collect();
        let area = placement.scale.x.powi(2);
        nodes.push(world.light(Light::directional(2.0), [-3.0, 4.0, 2.0]));
        nodes.push(world.light(Light::spot(25.0 * area, 0.4, 0.7), [3.0, 3.0, 3.0]));
        let lamp = Light {
            color: vec3(1.0, 0.6, 0.3),
            range: Some(6.0 * placement.scale.x),
            ..Light::point(5.0 * area)
        };
        nodes.push(world.light(lamp, [-0.5, 1.6, -1.5]));

        let mut scene = world.scene;
        let root = scene.add_node(None, placement).unwrap();
        nodes.into_iter().for_each(|node| scene.set_parent(node, Some(root)).unwrap());
        let gold = Material::metal([1.0, 0.8, 0.4], 0.5);
        let [shoulder, elbow] = add_skinned(&mut scene, Some(root), limb(), gold);
        scene.set_transform(shoulder, Transform::at([-0.5, 0.8, 2.0])).unwrap();
        Self { scene, placement, elbow }
    }

    /// Poses the scene, and returns a camera that goes around it in long steps.
    pub fn frame(&mut self, frame: u32) -> Camera {
        let bend = Quat::from_rotation_z(0.3 + 0.3 * frame as f32);
        self.scene.set_transform(self.elbow, Transform::IDENTITY.with_rotation(bend)).unwrap();
        let eye = Quat::from_rotation_y(0.7 * frame as f32) * Vec3::new(0.3, 2.2, 5.5);
        let place = |point: DVec3| self.placement.to_affine().transform_point3(point);
        Camera::looking_at(place(eye.as_dvec3()), place(DVec3::Y * 0.7))
    }
}

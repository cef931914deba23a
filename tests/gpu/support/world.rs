//! A scene with a copy of its triangles, which rays are cast against on the CPU.

use specula::{
    Camera, Environment, Light, Material, Mesh, MeshData, NodeId, Projection, Scene, Transform,
    glam::{DVec2, DVec3, UVec2},
};

/// In pixels. Rasterisers snap vertices, so they may disagree about a centre this near to an edge.
const SNAPPING: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Ray {
    pub fn through(camera: &Camera, size: UVec2, pixel: UVec2) -> Self {
        Self::through_point(camera, size, pixel.as_dvec2() + 0.5)
    }

    /// It starts on the near plane, if the camera has one.
    fn through_point(camera: &Camera, size: UVec2, point: DVec2) -> Self {
        let across = (point - size.as_dvec2() / 2.0) / f64::from(size.y) * DVec2::new(1.0, -1.0);
        let (origin, direction) = match camera.projection {
            Projection::Perspective { vertical_fov, near } => {
                let ahead = (across * 2.0 * f64::from(vertical_fov / 2.0).tan()).extend(-1.0);
                (ahead * f64::from(near.unwrap_or(0.0)), ahead.normalize())
            }
            Projection::Orthographic { height, depth_range } => {
                let near = depth_range.map_or(0.0, |(near, _)| near);
                ((across * f64::from(height)).extend((-near).into()), DVec3::NEG_Z)
            }
        };
        let rotation = camera.rotation.as_dquat().normalize();
        Self { origin: camera.position + rotation * origin, direction: rotation * direction }
    }
}

#[derive(Clone, Copy)]
pub struct Hit {
    /// Counted in the order of adding.
    pub object: usize,
    pub position: DVec3,
    /// On the side that was hit.
    pub normal: DVec3,
    pub to_eye: DVec3,
}

pub struct World {
    pub scene: Scene,
    objects: Vec<Vec<[DVec3; 3]>>,
}

impl World {
    /// With no light at all.
    pub fn dark() -> Self {
        Self::under(Environment::uniform([0.0; 3]))
    }

    pub fn under(environment: impl Into<Environment>) -> Self {
        let mut scene = Scene::new();
        scene.set_environment(environment).unwrap();
        Self { scene, objects: Vec::new() }
    }

    pub fn add(&mut self, mesh: MeshData, material: Material, transform: Transform) -> NodeId {
        self.add_for_rays(&mesh, transform);
        self.add_for_drawing(mesh, material, transform)
    }

    pub fn add_for_drawing(
        &mut self,
        mesh: MeshData,
        material: Material,
        transform: Transform,
    ) -> NodeId {
        let mesh = self.scene.add_mesh(Mesh::new(mesh).unwrap());
        let material = self.scene.add_material(material).unwrap();
        self.scene.spawn(mesh, material, transform).unwrap()
    }

    pub fn add_for_rays(&mut self, mesh: &MeshData, transform: Transform) {
        let matrix = transform.to_affine();
        let place = |index: u32| matrix.transform_point3(mesh.positions[index as usize].as_dvec3());
        self.objects.push(mesh.indices.as_chunks::<3>().0.iter().map(|it| it.map(place)).collect());
    }

    /// A light that shines from `position` towards the origin.
    pub fn light(&mut self, light: Light, position: impl Into<DVec3>) -> NodeId {
        self.scene.spawn_light(light, Transform::at(position).looking_at(DVec3::ZERO)).unwrap()
    }

    /// The nearest triangle, from either side (Möller and Trumbore 1997).
    pub fn cast(&self, Ray { origin, direction }: Ray) -> Option<Hit> {
        let triangles =
            self.objects.iter().enumerate().flat_map(|(i, all)| all.iter().map(move |it| (i, it)));
        let hits = triangles.filter_map(|(object, &[a, b, c])| {
            let (normal, turned) = ((b - a).cross(c - a), (origin - a).cross(direction));
            let scale = -1.0 / direction.dot(normal);
            let (u, v) = ((c - a).dot(turned) * scale, (a - b).dot(turned) * scale);
            let distance = (origin - a).dot(normal) * scale;
            let inside = u.min(v).min(1.0 - u - v) >= -1e-12 && distance > 1e-7;
            inside.then_some((distance, object, normal * scale.signum()))
        });
        let (distance, object, normal) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Hit {
            object,
            position: origin + direction * distance,
            normal: normal.normalize(),
            to_eye: -direction,
        })
    }

    /// What each pixel sees, but for the few pixels that lie on an edge.
    pub fn view(&self, camera: &Camera, size: UVec2) -> Vec<(UVec2, Option<Hit>)> {
        let clear = super::pixels_of(size).filter_map(|pixel| {
            let cast = |x, y| {
                self.cast(Ray::through_point(
                    camera,
                    size,
                    pixel.as_dvec2() + 0.5 + DVec2::new(x, y) * SNAPPING,
                ))
            };
            let hit = cast(0.0, 0.0);
            let alike = |(x, y)| match (hit, cast(x, y)) {
                (Some(a), Some(b)) => a.object == b.object && a.normal.dot(b.normal) > 0.9999,
                (a, b) => a.is_none() && b.is_none(),
            };
            [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)]
                .into_iter()
                .all(alike)
                .then_some((pixel, hit))
        });
        clear.collect()
    }

    /// The same, for the pixels that see an object.
    pub fn hits(&self, camera: &Camera, size: UVec2) -> impl Iterator<Item = (UVec2, Hit)> + use<> {
        self.view(camera, size).into_iter().filter_map(|(pixel, hit)| Some((pixel, hit?)))
    }
}

//! A renderer follows a scene's changes, and uploads only those.

use fastrand::Rng;
use specula::{
    AlphaMode, Camera, ColorSpace, Error, Light, Material, MaterialId, Mesh, MeshData, MeshId,
    MorphTarget, NodeId, Object, ObjectId, Result, Scene, Texture, TextureId, Transform,
    glam::{DVec3, Quat, Vec3, vec3},
};

use crate::support::*;

/// Makes random edits. It keeps the handles of what has been removed, and tries those too.
struct Editor {
    rng: Rng,
    scene: Scene,
    meshes: Vec<MeshId>,
    materials: Vec<MaterialId>,
    textures: Vec<TextureId>,
    nodes: Vec<NodeId>,
    objects: Vec<ObjectId>,
}

impl Editor {
    fn new(seed: u64) -> Self {
        let mut world = World::under(specula::Environment::uniform([0.3; 3]));
        world.add_for_drawing(MeshData::plane(12.0), matte(0.5), Transform::at([0.0, -2.0, 0.0]));
        world.light(Light::directional(1.5), [1.0, 2.0, 1.0]);
        let (meshes, materials, textures, nodes, objects) = Default::default();
        Self {
            rng: Rng::with_seed(seed),
            scene: world.scene,
            meshes,
            materials,
            textures,
            nodes,
            objects,
        }
    }

    /// One of the latest, which are the likeliest to be left.
    fn pick<T: Copy>(&mut self, list: impl Fn(&Self) -> &Vec<T>) -> Result<T> {
        let back = self.rng.usize(0..12) % list(self).len().max(1);
        list(self).iter().rev().nth(back).copied().ok_or(Error::StaleHandle("list"))
    }

    fn mesh(&mut self) -> Mesh {
        let segments = self.rng.u32(4..28);
        let mut data = match self.rng.u8(0..3) {
            0 => MeshData::sphere(0.5, segments),
            1 => MeshData::torus(0.5, 0.2, segments),
            _ => MeshData::cuboid(random_color(&mut self.rng) + 0.2),
        };
        let swell = MorphTarget { positions: data.positions.clone(), ..MorphTarget::default() };
        data.morph_targets.extend(self.rng.bool().then_some(swell));
        Mesh::new(data).unwrap()
    }

    fn texture(&mut self) -> Texture {
        let (size, space) = (
            [(); 2].map(|()| 2 << self.rng.u32(0..4)),
            [ColorSpace::Srgb, ColorSpace::Linear][self.rng.usize(0..2)],
        );
        texture(size, space, |_| self.rng.u32(..).to_le_bytes())
    }

    fn material(&mut self) -> Material {
        Material {
            base_color_texture: self
                .pick(|it| &it.textures)
                .ok()
                .filter(|_| self.rng.bool())
                .map(Into::into),
            alpha_mode: if self.rng.bool() {
                AlphaMode::Mask { cutoff: 0.4 }
            } else {
                AlphaMode::Opaque
            },
            double_sided: self.rng.bool(),
            ..Material::dielectric(random_color(&mut self.rng), 0.4 + 0.6 * self.rng.f32())
        }
    }

    fn light(&mut self) -> Light {
        let light = [Light::spot(9.0, 0.4, 0.8), Light::point(2.0), Light::directional(0.2)]
            [self.rng.usize(0..5) % 3];
        Light { color: random_color(&mut self.rng), casts_shadows: self.rng.u8(0..3) == 0, ..light }
    }

    fn transform(&mut self) -> Transform {
        let mirror = vec3(if self.rng.u8(0..4) == 0 { -1.0 } else { 1.0 }, 1.0, 1.0);
        Transform::at(random_offset(&mut self.rng) * vec3(2.5, 1.2, 2.0))
            .with_rotation(Quat::from_scaled_axis(random_offset(&mut self.rng) * 2.0))
            .with_scale((random_color(&mut self.rng) * 0.6 + 0.6) * mirror)
    }

    fn object(&mut self) -> Result<Object> {
        Ok(Object::new(
            self.pick(|it| &it.nodes)?,
            self.pick(|it| &it.meshes)?,
            self.pick(|it| &it.materials)?,
        ))
    }

    fn edit(&mut self) -> Result {
        let (mesh, texture, material) = (
            self.pick(|it| &it.meshes),
            self.pick(|it| &it.textures),
            self.pick(|it| &it.materials),
        );
        let (node, parent, object) =
            (self.pick(|it| &it.nodes), self.pick(|it| &it.nodes), self.pick(|it| &it.objects));
        let light = self.rng.choice(self.scene.lights().skip(1).map(|it| it.0).collect::<Vec<_>>());
        let light = light.ok_or(Error::StaleHandle("light"));
        let (new_mesh, new_texture, new_material) = (self.mesh(), self.texture(), self.material());
        let (new_light, new_object, transform) = (self.light(), self.object(), self.transform());
        let batch: Vec<_> = (0..self.rng.usize(0..5)).map(|_| self.transform()).collect();
        let (scene, rng) = (&mut self.scene, &mut self.rng);
        match rng.u8(0..28) {
            0 => self.meshes.push(scene.add_mesh(new_mesh)),
            1 => scene.set_mesh(mesh?, new_mesh)?,
            2 => scene.remove_mesh(mesh?)?,
            3 => self.textures.push(scene.add_texture(new_texture)),
            4 => scene.set_texture(texture?, new_texture)?,
            5 => scene.remove_texture(texture?)?,
            6 => self.materials.push(scene.add_material(new_material)?),
            7 => scene.set_material(material?, new_material)?,
            8 => scene.remove_material(material?)?,
            9 => _ = scene.add_light(node?, new_light)?,
            10 => scene.set_light(light?, new_light)?,
            11 => scene.remove_light(light?)?,
            12 | 13 => self.nodes.push(scene.add_node(None, transform)?),
            14 => scene.set_transform(node?, transform)?,
            15 => scene.set_parent(node?, parent.ok().filter(|_| rng.bool()))?,
            16 => scene.set_visible(node?, rng.u8(0..3) > 0)?,
            17 => scene.remove_node(node?)?,
            18 => scene.set_object(object?, new_object?)?,
            19 => scene.remove_object(object?)?,
            20 => scene.set_instances(object?, &batch)?,
            21 => scene.set_instance(object?, 0, transform)?,
            22 => scene.set_morph_weights(object?, &[rng.f32()])?,
            _ => self.objects.push(scene.add_object(new_object?)?),
        }
        Ok(())
    }
}

#[test]
fn random_edits_end_with_the_picture_of_a_fresh_renderer() {
    let camera = Camera::looking_at([1.0, 3.0, 8.0], DVec3::ZERO);
    studio([81, 57], |studio| {
        for (seed, route) in [(6, Route::Auto), (7, Route::WebGpu)] {
            let mut editor = Editor::new(seed);
            studio.route = route;
            studio.settings.shadows.cascade_size = 256;
            let mut fresh = fresh_headless(studio.gpu(), studio.size);
            fresh.renderer.settings = studio.settings.clone();
            for round in 0..4 {
                for _ in 0..12 {
                    assert!((0..25).filter(|_| editor.edit().is_ok()).count() > 0);
                    studio.submit(&editor.scene, &camera);
                }
                // A change of scene makes a renderer forget all.
                fresh.render(&Scene::new(), &camera).unwrap();
                let expected = Picture::drawn_by(&mut fresh, &editor.scene, &camera);
                studio.draw(&editor.scene, &camera).assert_like(
                    &expected,
                    0.001,
                    &format!("round {round}"),
                );
            }
            assert!(editor.scene.statistics().instances > 15, "{:?}", editor.scene.statistics());
        }
    });
}

#[test]
fn a_material_that_arrives_later_shows_in_its_first_frame() {
    let mut world = World::dark();
    studio([8, 8], |studio| {
        for (depth, color) in (0..).zip(Vec3::AXES) {
            let texel = (color * 255.0).extend(255.0).to_array().map(|value| value as u8);
            let map = world.scene.add_texture(texture([4, 4], ColorSpace::Srgb, |_| texel));
            let material = Material { emissive_texture: Some(map.into()), ..glowing(Vec3::ONE) };
            world.add_for_drawing(card(2.0), material, Transform::at(DVec3::Z * f64::from(depth)));
            assert!(studio.draw(&world.scene, &front_view(1.0)).center().abs_diff_eq(color, 1e-3));
        }
    });
}

#[test]
fn uploads_follow_the_changes_and_not_the_size_of_the_scene() {
    studio([16, 16], |studio| {
        let [few, many] = [100, 100_000].map(|count| {
            let mut scene = World::dark().scene;
            let (mesh, material) = (
                scene.add_mesh(Mesh::new(card(0.5)).unwrap()),
                scene.add_material(matte(0.5)).unwrap(),
            );
            let place =
                |index| Transform::at([f64::from(index % 300), f64::from(index / 300), 0.0]);
            let nodes: Vec<_> = (0..count)
                .map(|index| scene.spawn(mesh, material, place(index)).unwrap())
                .collect();
            let mut uploaded =
                |scene: &Scene| studio.submit(scene, &front_view(4.0)).uploaded_bytes;
            let [first, _, still] = [(); 3].map(|()| uploaded(&scene));
            scene.set_transform(nodes[50], Transform::at([0.5; 3])).unwrap();
            let moved = uploaded(&scene) - still;
            println!(
                "  {count} objects: {first} bytes at first, {still} when still, {moved} for a move"
            );
            assert!(moved > 0 && moved <= first / count as u64, "a move uploads one record");
            (still, moved)
        });
        assert_eq!(few, many);
        assert!(few.0 < 8192);
    });
}

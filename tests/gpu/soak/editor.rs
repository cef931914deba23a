//! Random edits to every kind of thing in a scene, of which it never holds more than a few.

use fastrand::Rng;
use specula::{
    glam::{Quat, Vec3, vec3},
    *,
};

use crate::support::{self, random_color, random_offset};

/// The handles of one kind. Those of removed items stay in it, and are used too.
struct Shelf<T> {
    handles: Vec<Handle<T>>,
    room: usize,
}

impl<T: Clone> Shelf<T> {
    fn new(room: usize) -> Self {
        Self { handles: Vec::new(), room }
    }

    fn any(&self, rng: &mut Rng) -> Result<Handle<T>> {
        rng.choice(&self.handles).copied().ok_or(Error::StaleHandle("shelf"))
    }

    /// Adds the item, puts it in the place of another, or removes one.
    fn churn(
        &mut self,
        (scene, rng): (&mut Scene, &mut Rng),
        item: T,
        add: impl FnOnce(&mut Scene, T) -> Result<Handle<T>>,
        set: fn(&mut Scene, Handle<T>, T) -> Result,
        remove: fn(&mut Scene, Handle<T>) -> Result,
    ) -> Result {
        let Some(handle) = self.handles.get_mut(rng.usize(..self.room)) else {
            return add(scene, item).map(|handle| self.handles.push(handle));
        };
        if rng.u8(..4) > 0 && set(scene, *handle, item.clone()).is_ok() {
            return Ok(());
        }
        match remove(scene, *handle) {
            Err(Error::StaleHandle(_)) => add(scene, item).map(|new| *handle = new),
            removed => removed,
        }
    }
}

pub struct Editor {
    pub scene: Scene,
    rng: Rng,
    /// Clustering and compiling take too long to be done for each edit.
    shapes: Vec<Mesh>,
    functions: [DistanceFunction; 2],
    skies: [Environment; 3],
    nodes: Shelf<Node>,
    meshes: Shelf<Mesh>,
    textures: Shelf<Texture>,
    materials: Shelf<Material>,
    objects: Shelf<Object>,
    lights: Shelf<Light>,
    decals: Shelf<Decal>,
    lines: Shelf<Lines>,
    fogs: Shelf<FogVolume>,
    sdfs: Shelf<Sdf>,
    waters: Shelf<Water>,
    emitters: Shelf<Emitter>,
    /// The joints of a skinned mesh, if there is one.
    limb: Option<(NodeId, MeshId, MaterialId, [NodeId; 2])>,
}

impl Editor {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut world = support::World::under(Environment::uniform([0.3; 3]));
        let below = Transform::at([0.0, -2.0, 0.0]);
        world.add_for_drawing(MeshData::plane(12.0), Material::dielectric([0.5; 3], 0.3), below);
        world.light(Light::directional(1.5), [1.0, 2.0, 1.0]);
        let function = |body| {
            let source =
                format!("fn sdf(point: vec3f, parameters: vec4f) -> f32 {{ return {body}; }}");
            DistanceFunction::new(&source).unwrap()
        };
        Self {
            scene: world.scene,
            shapes: (0..24).map(|_| shape(&mut rng)).collect(),
            functions: ["length(point) - parameters.x", "length(point.xz) - parameters.y"]
                .map(function),
            skies: [
                Environment::default(),
                Environment::uniform([0.3; 3]),
                support::panorama(|towards| towards.abs().powf(8.0) * 3.0).into(),
            ],
            rng,
            nodes: Shelf::new(24),
            meshes: Shelf::new(10),
            textures: Shelf::new(10),
            materials: Shelf::new(10),
            objects: Shelf::new(40),
            lights: Shelf::new(6),
            decals: Shelf::new(2),
            lines: Shelf::new(2),
            fogs: Shelf::new(2),
            sdfs: Shelf::new(2),
            waters: Shelf::new(1),
            emitters: Shelf::new(2),
            limb: None,
        }
    }

    /// Many edits are refused, as they name what is gone, remove what is in use or make a cycle.
    pub fn edit(&mut self) -> Result {
        let Self { scene, rng, .. } = self;
        let (node, object) = (self.nodes.any(rng), self.objects.any(rng));
        let (material, texture) = (self.materials.any(rng), self.textures.any(rng).ok());
        macro_rules! churn {
            ($shelf:ident, $item:expr, $add:expr, $set:ident, $remove:ident) => {{
                let item = $item;
                self.$shelf.churn((scene, rng), item, $add, Scene::$set, Scene::$remove)
            }};
        }
        macro_rules! carried {
            ($shelf:ident, $item:expr, $add:ident, $set:ident, $remove:ident) => {
                churn!($shelf, $item, |scene, item| scene.$add(node?, item), $set, $remove)
            };
        }
        match rng.u8(..64) {
            0..3 => {
                let mesh = rng.choice(&self.shapes).unwrap().clone();
                churn!(meshes, mesh, |scene, it| Ok(scene.add_mesh(it)), set_mesh, remove_mesh)
            }
            3..6 => churn!(
                textures,
                noise(rng),
                |scene, it| Ok(scene.add_texture(it)),
                set_texture,
                remove_texture
            ),
            6..10 => churn!(
                materials,
                paint(rng, texture),
                Scene::add_material,
                set_material,
                remove_material
            ),
            10..26 => {
                let object = Object::new(node?, self.meshes.any(rng)?, material?);
                let object = Object { casts_shadows: rng.u8(..8) > 0, ..object };
                churn!(objects, object, Scene::add_object, set_object, remove_object)
            }
            26..29 => carried!(lights, light(rng), add_light, set_light, remove_light),
            29 => carried!(decals, Decal::new(material?), add_decal, set_decal, remove_decal),
            30 => carried!(lines, Lines::axes(rng.f32() * 3.0), add_lines, set_lines, remove_lines),
            31 => {
                let volume = FogVolume::new(FogShape::Sphere, rng.f32());
                carried!(fogs, volume, add_fog_volume, set_fog_volume, remove_fog_volume)
            }
            32 => {
                let function = rng.choice(&self.functions).unwrap().clone();
                let parameters = (random_color(rng) * 0.5).extend(0.0);
                let sdf = Sdf { parameters, ..Sdf::new(function, [0.5; 3], material?) };
                carried!(sdfs, sdf, add_sdf, set_sdf, remove_sdf)
            }
            33 => carried!(
                waters,
                Water::new([1.0 + rng.f32(), 2.0]),
                add_water,
                set_water,
                remove_water
            ),
            34 => {
                carried!(emitters, emitter(rng, texture), add_emitter, set_emitter, remove_emitter)
            }
            35..50 => self.edit_node(node),
            50..53 => {
                scene.set_parent(node?, self.nodes.any(rng).ok().filter(|_| rng.u8(..4) == 0))
            }
            53..55 => scene.set_visible(node?, rng.u8(..4) > 0),
            55 => {
                scene.set_instances(object?, &Vec::from_iter((0..rng.u8(..5)).map(|_| place(rng))))
            }
            56 => scene.set_instance(object?, 0, place(rng)),
            57..59 => scene.set_morph_weights(object?, &[rng.f32()]),
            59..63 => self.edit_limb(),
            _ if rng.u8(..4) > 0 => {
                scene.set_fog(rng.bool().then(|| Fog::layer(0.05 * rng.f32(), 4.0)))
            }
            _ => {
                let sky = rng.choice(&self.skies).unwrap().clone();
                scene.set_environment(Environment { rotation: rng.f32(), ..sky })
            }
        }
    }

    /// Takes out what a renderer's own clock moves, which a new renderer could not show alike.
    pub fn stop_clocks(&mut self) {
        self.emitters.handles.iter().for_each(|&emitter| _ = self.scene.remove_emitter(emitter));
        for &id in &self.waters.handles {
            if let Ok(&water) = self.scene.water(id) {
                self.scene.set_water(id, Water { wave_speed: 0.0, ..water }).unwrap();
            }
        }
    }

    fn edit_node(&mut self, node: Result<NodeId>) -> Result {
        let Self { scene, rng, nodes, .. } = self;
        nodes.handles.retain(|&node| scene.node(node).is_ok() || rng.bool());
        if nodes.handles.len() < nodes.room {
            return scene.add_node(None, place(rng)).map(|node| nodes.handles.push(node));
        }
        if rng.u8(..16) == 0 {
            scene.remove_node(node?)
        } else {
            scene.set_transform(node?, place(rng))
        }
    }

    fn edit_limb(&mut self) -> Result {
        let Self { scene, rng, .. } = self;
        match self.limb {
            Some((.., joints)) if rng.u8(..16) > 0 => {
                let bend = Quat::from_scaled_axis(random_offset(rng));
                scene.set_transform(joints[rng.usize(..2)], Transform::IDENTITY.with_rotation(bend))
            }
            Some((root, mesh, material, _)) => {
                self.limb = None;
                scene.remove_node(root).unwrap();
                scene.remove_mesh(mesh).and(scene.remove_material(material))
            }
            None => {
                let root = scene.add_node(None, place(rng))?;
                let joints =
                    support::add_skinned(scene, Some(root), support::limb(), paint(rng, None));
                let object = scene.object(scene.node_objects(joints[0])?.next().unwrap())?;
                self.limb = Some((root, object.mesh, object.material, joints));
                Ok(())
            }
        }
    }
}

fn shape(rng: &mut Rng) -> Mesh {
    let segments = rng.u32(4..40);
    let mut data = match rng.u8(..3) {
        0 => MeshData::sphere(0.5, segments),
        1 => MeshData::torus(0.5, 0.2, segments),
        _ => MeshData::cuboid(random_color(rng) + 0.2),
    };
    let swell = MorphTarget { positions: data.positions.clone(), ..MorphTarget::default() };
    data.morph_targets.extend(rng.bool().then_some(swell));
    Mesh::new(data).unwrap()
}

fn noise(rng: &mut Rng) -> Texture {
    let size = [(); 2].map(|()| 2 << rng.u32(..4));
    let space = if rng.bool() { ColorSpace::Srgb } else { ColorSpace::Linear };
    support::texture(size, space, |_| rng.u32(..).to_le_bytes())
}

fn paint(rng: &mut Rng, texture: Option<TextureId>) -> Material {
    let (color, roughness) = (random_color(rng), (1.2 * rng.f32() - 0.2).max(0.0));
    let plain = Material::dielectric(color, roughness);
    let material = match rng.u8(..16) {
        0 => Material::glass(color, roughness),
        1 => Material { alpha_mode: AlphaMode::Blend, base_color: color.extend(0.5), ..plain },
        2 => Material { clearcoat: Clearcoat { strength: 1.0, ..Clearcoat::default() }, ..plain },
        3 => Material { emissive: color * 20.0, ..plain },
        4..7 => Material::metal(color, roughness),
        7..10 => Material { alpha_mode: AlphaMode::Mask { cutoff: 0.4 }, ..plain },
        _ => plain,
    };
    let [base_color_texture, normal_texture] =
        [2, 6].map(|odds| texture.filter(|_| rng.u8(..odds) == 0).map(Into::into));
    Material { base_color_texture, normal_texture, double_sided: rng.bool(), ..material }
}

fn light(rng: &mut Rng) -> Light {
    let kinds = [Light::spot(9.0, 0.4, 0.8), Light::point(2.0), Light::directional(0.2)];
    Light { color: random_color(rng), casts_shadows: rng.u8(..3) == 0, ..kinds[rng.usize(..5) % 3] }
}

fn emitter(rng: &mut Rng, texture: Option<TextureId>) -> Emitter {
    let smoke = ParticleLook { texture: texture.filter(|_| rng.bool()), ..ParticleLook::default() };
    Emitter {
        rate: 300.0 * rng.f32(),
        prewarm: rng.f32(),
        collision: rng.bool().then_some(Collision::Vanish),
        look: if rng.bool() { smoke } else { ParticleLook::glowing(0.1, Vec3::ONE) },
        ..Emitter::default()
    }
}

fn place(rng: &mut Rng) -> Transform {
    let mirror = vec3(if rng.u8(..4) == 0 { -1.0 } else { 1.0 }, 1.0, 1.0);
    // Now and then it is squashed flat.
    let height = vec3(1.0, f32::from(rng.u8(..64) > 0), 1.0);
    Transform::at(random_offset(rng) * vec3(2.5, 1.2, 2.0))
        .with_rotation(Quat::from_scaled_axis(random_offset(rng) * 2.0))
        .with_scale((random_color(rng) * 0.6 + 0.6) * mirror * height)
}

//! Every handle that a scene takes can be stale or foreign, and every number can be NaN.

use specula::{
    glam::{Affine3A, Vec3},
    *,
};

/// A scene with one of everything.
struct Stock {
    scene: Scene,
    node: NodeId,
    mesh: MeshId,
    material: MaterialId,
    texture: TextureId,
    object: ObjectId,
    skin: SkinId,
    light: LightId,
    decal: DecalId,
    lines: LinesId,
    fog: FogVolumeId,
    sdf: SdfId,
    water: WaterId,
    emitter: EmitterId,
}

fn shape() -> MeshData {
    let mut data = MeshData::plane(1.0);
    data.morph_targets.push(MorphTarget { positions: vec![Vec3::Y; 4], ..Default::default() });
    data
}

fn texel() -> Texture {
    Texture::from_rgba8(1, 1, ColorSpace::Srgb, vec![0; 4]).unwrap()
}

fn ball(material: MaterialId) -> Sdf {
    let source = "fn sdf(point: vec3f, parameters: vec4f) -> f32 { return length(point) - 1.0; }";
    Sdf::new(DistanceFunction::new(source).unwrap(), [1.0; 3], material)
}

fn haze() -> FogVolume {
    FogVolume::new(FogShape::Box, 1.0)
}

impl Stock {
    fn add_to(mut scene: Scene) -> Result<Self> {
        let node = scene.add_node(None, Transform::IDENTITY)?;
        let (mesh, material) =
            (scene.add_mesh(Mesh::new(shape())?), scene.add_material(Material::default())?);
        let object = scene.add_object(Object::new(node, mesh, material))?;
        scene.set_instances(object, &[Transform::IDENTITY])?;
        Ok(Self {
            texture: scene.add_texture(texel()),
            skin: scene.add_skin(Skin { joints: vec![(node, Affine3A::IDENTITY)] })?,
            light: scene.add_light(node, Light::point(1.0))?,
            decal: scene.add_decal(node, Decal::new(material))?,
            lines: scene.add_lines(node, Lines::axes(1.0))?,
            fog: scene.add_fog_volume(node, haze())?,
            sdf: scene.add_sdf(node, ball(material))?,
            water: scene.add_water(node, Water::new([1.0; 2]))?,
            emitter: scene.add_emitter(node, Emitter::default())?,
            scene,
            node,
            mesh,
            material,
            object,
        })
    }

    /// Calls all that takes a handle, each time with one of `bad`'s and otherwise with good ones.
    fn use_handles_of(&mut self, bad: &Self) -> Vec<(&'static str, Result)> {
        let (scene, here) = (&mut self.scene, Transform::IDENTITY);
        let textured = Material { normal_texture: Some(bad.texture.into()), ..Material::default() };
        let look = ParticleLook { texture: Some(bad.texture), ..ParticleLook::default() };
        let (good, mesh) =
            (Object::new(self.node, self.mesh, self.material), Mesh::new(shape()).unwrap());
        macro_rules! calls {
            ($($method:ident $arguments:tt;)*) => {
                vec![$((stringify!($method $arguments), scene.$method $arguments.map(drop))),*]
            };
        }
        calls! {
            node(bad.node); world_transform(bad.node); node_objects(bad.node); remove_node(bad.node);
            add_node(Some(bad.node), here); set_visible(bad.node, true);
            set_transform(bad.node, here); set_transforms(&[(bad.node, here)]);
            set_parent(bad.node, None); set_parent(self.node, Some(bad.node));
            mesh(bad.mesh); set_mesh(bad.mesh, mesh); remove_mesh(bad.mesh);
            set_texture(bad.texture, texel()); remove_texture(bad.texture);
            material(bad.material); remove_material(bad.material);
            set_material(bad.material, Material::default());
            add_material(textured.clone()); set_material(self.material, textured);
            spawn(bad.mesh, self.material, here); spawn(self.mesh, bad.material, here);
            object(bad.object); set_object(bad.object, good); remove_object(bad.object);
            add_object(Object { node: bad.node, ..good }); add_object(Object { mesh: bad.mesh, ..good });
            set_object(self.object, Object { material: bad.material, ..good });
            set_object(self.object, Object { skin: Some(bad.skin), ..good });
            set_instances(bad.object, &[]); set_instance(bad.object, 0, here);
            set_morph_weights(bad.object, &[0.0]);
            add_skin(Skin { joints: vec![(bad.node, Affine3A::IDENTITY)] }); remove_skin(bad.skin);
            light(bad.light); set_light(bad.light, Light::point(1.0)); remove_light(bad.light);
            add_light(bad.node, Light::point(1.0));
            decal(bad.decal); set_decal(bad.decal, Decal::new(self.material)); remove_decal(bad.decal);
            add_decal(bad.node, Decal::new(self.material)); set_decal(self.decal, Decal::new(bad.material));
            lines(bad.lines); set_lines(bad.lines, Lines::axes(1.0)); remove_lines(bad.lines);
            fog_volume(bad.fog); set_fog_volume(bad.fog, haze()); remove_fog_volume(bad.fog);
            sdf(bad.sdf); set_sdf(bad.sdf, ball(self.material)); remove_sdf(bad.sdf);
            add_sdf(self.node, ball(bad.material)); set_sdf(self.sdf, ball(bad.material));
            water(bad.water); set_water(bad.water, Water::new([1.0; 2])); remove_water(bad.water);
            emitter(bad.emitter); replay_emitter(bad.emitter); remove_emitter(bad.emitter);
            set_emitter(bad.emitter, Emitter::default());
            set_emitter(self.emitter, Emitter { look, ..Emitter::default() });
        }
    }
}

#[test]
fn stale_and_foreign_handles_are_refused_by_every_call() -> Result {
    let mut stale = Stock::add_to(Scene::new())?;
    let mut scene = std::mem::take(&mut stale.scene);
    scene.remove_node(stale.node)?;
    scene.remove_mesh(stale.mesh)?;
    scene.remove_material(stale.material)?;
    scene.remove_texture(stale.texture)?;
    // New items take the places of the old.
    let mut stock = Stock::add_to(scene)?;
    let before = stock.scene.statistics();
    for (call, result) in stock.use_handles_of(&stale) {
        assert!(matches!(result, Err(Error::StaleHandle(_))), "{call}: {result:?}");
    }
    // This scene's handles lie beyond the ends of the other's tables.
    let foreign = Stock::add_to(Stock::add_to(Scene::new())?.scene)?;
    for (call, result) in stock.use_handles_of(&foreign) {
        assert!(matches!(result, Err(Error::ForeignHandle(_))), "{call}: {result:?}");
    }
    assert_eq!(stock.scene.statistics(), before);
    Ok(())
}

/// Distances that may be infinite are tried with the other two. Bad normals and tangents are mended.
#[test]
#[expect(clippy::field_reassign_with_default, reason = "one macro serves every type")]
fn numbers_that_are_not_finite_are_refused_in_every_field() -> Result {
    let Stock {
        mut scene,
        node,
        material,
        texture,
        object,
        light,
        decal,
        lines,
        fog,
        sdf,
        water,
        emitter,
        ..
    } = Stock::add_to(Scene::new())?;
    let mut accepted = Vec::new();
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        /// Spoils each of some fields of a good value in turn.
        macro_rules! spoil {
            ($it:ident = $good:expr => $call:expr; $($change:expr),* $(,)?) => {$({
                let mut $it = $good;
                $change;
                if !matches!($call.map(drop), Err(Error::Invalid { .. })) {
                    accepted.push(format!("{} with {bad} in {}", stringify!($change), stringify!($call)));
                }
            })*};
        }
        let place = Transform::IDENTITY;
        spoil!(it = place => scene.set_transform(node, it);
            it.translation.x = bad.into(), it.rotation.y = bad, it.scale.z = bad);
        spoil!(it = place => scene.add_node(None, it); it.scale.z = bad);
        spoil!(it = place => scene.set_instances(object, &[it]); it.scale.z = bad);
        spoil!(it = place => scene.set_instance(object, 0, it); it.scale.z = bad);
        spoil!(it = [0.0] => scene.set_morph_weights(object, &it); it[0] = bad);
        spoil!(it = Affine3A::IDENTITY => scene.add_skin(Skin { joints: vec![(node, it)] });
            it.translation.x = bad);
        spoil!(it = shape() => Mesh::new(it);
            it.positions[0].x = bad, it.uvs[0][0].x = bad,
            it.morph_targets[0].positions[0].x = bad, it.colors = vec![[bad; 4].into(); 4]);
        spoil!(it = Material::default() => scene.set_material(material, it);
            it.base_color.w = bad, it.metallic = bad, it.roughness = bad, it.normal_scale = bad,
            it.occlusion_strength = bad, it.emissive.x = bad, it.ior = bad, it.transmission = bad,
            it.thickness = bad, it.attenuation_color.x = bad, it.attenuation_distance = -bad.abs(),
            it.dispersion = bad, it.specular.strength = bad, it.specular.color.x = bad,
            it.clearcoat.strength = bad, it.clearcoat.roughness = bad, it.clearcoat.normal_scale = bad,
            it.sheen.color.x = bad, it.sheen.roughness = bad, it.iridescence.strength = bad,
            it.iridescence.ior = bad, it.iridescence.thickness[1] = bad, it.anisotropy.strength = bad,
            it.anisotropy.rotation = bad, it.diffuse_transmission.strength = bad,
            it.diffuse_transmission.color.x = bad, it.alpha_mode = AlphaMode::Mask { cutoff: bad },
            it.normal_texture.insert(texture.into()).transform.translation.x = bad);
        spoil!(it = Light::point(1.0) => scene.set_light(light, it);
            it.color.x = bad, it.intensity = bad, it.range = Some(-bad.abs()),
            it.kind = Light::spot(1.0, bad, 0.5).kind, it.kind = Light::spot(1.0, 0.1, bad).kind);
        spoil!(it = Environment::default() => scene.set_environment(it);
            it.intensity = bad, it.rotation = bad, it.source = EnvironmentSource::Uniform([bad; 3].into()));
        spoil!(it = Fog::uniform(0.1) => scene.set_fog(it);
            it.height = bad.into(), it.falloff = bad, it.max_distance = Some(-bad.abs()), it.medium.density = bad,
            it.medium.albedo.x = bad, it.medium.anisotropy = bad, it.medium.ambient = bad,
            it.medium.emissive.x = bad);
        spoil!(it = haze() => scene.set_fog_volume(fog, it); it.softness = bad, it.medium.density = bad);
        spoil!(it = Decal::new(material) => scene.set_decal(decal, it);
            it.color = bad, it.normal = bad, it.roughness = bad, it.emission = bad,
            it.fade_angles[0] = bad, it.fade_angles[1] = bad, it.depth_fade = bad);
        spoil!(it = Lines::axes(1.0) => scene.set_lines(lines, it);
            it.width = bad, it.segments = [Segment::point([bad; 3], [1.0; 4])].into(),
            it.segments = [Segment::point([0.0; 3], [bad; 4])].into());
        spoil!(it = ball(material) => scene.set_sdf(sdf, it); it.parameters.x = bad, it.half_size.x = bad);
        spoil!(it = Water::new([1.0; 2]) => scene.set_water(water, it);
            it.size.x = bad, it.depth = bad, it.wave_height = bad, it.wavelength = bad,
            it.wave_direction.x = bad, it.wave_speed = bad, it.roughness = bad, it.color.x = bad,
            it.attenuation_color.x = bad, it.attenuation_distance = -bad.abs(), it.shore = bad);
        spoil!(it = Emitter::default() => scene.set_emitter(emitter, it);
            it.shape = EmitterShape::Sphere(bad), it.rate = bad, it.prewarm = bad, it.spread = bad,
            it.bursts.push(Burst { count: 1, at: bad, every: None }),
            it.bursts.push(Burst { count: 1, at: 0.0, every: Some(bad) }),
            it.lifetime = 1.0..=bad, it.speed = bad..=1.0, it.forces.gravity.y = bad,
            it.forces.drag = bad, it.forces.wind.x = bad, it.forces.turbulence = bad,
            it.forces.eddy_size = bad, it.forces.attraction = bad, it.forces.swirl = bad,
            it.look.sizes[0] = bad, it.look.size_variation = bad, it.look.colors[0].x = bad,
            it.look.emissive = vec![[bad; 3].into()], it.look.spin = Some(0.0..=bad),
            it.look.stretch = bad, it.look.softness = bad);
        spoil!(it = Settings::default() => it.validate();
            it.lod_error = bad, it.upscale = bad, it.sharpness = bad, it.bloom_strength = bad,
            it.shadows.distance = Some(bad), it.ambient.radius = Some(bad), it.ambient.thickness = bad,
            it.ambient.bounce_intensity = bad, it.exposure = settings::Exposure::Fixed(bad),
            it.auto_exposure.compensation = bad, it.auto_exposure.seconds = bad,
            it.grading.temperature = bad, it.grading.tint = bad, it.grading.contrast = bad,
            it.grading.saturation = bad);
    }
    assert!(accepted.is_empty(), "{accepted:#?}");
    Ok(())
}

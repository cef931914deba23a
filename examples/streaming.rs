//! Prints frame times while districts stream into and out of a scene. Each brings 200 objects, a
//! mesh, a material and a texture of its own, which another thread has prepared.
//!
//!     cargo run --release --example streaming -- city.glb

use std::{collections::VecDeque, path::PathBuf, sync::mpsc, thread, time::Instant};

use anyhow::Result;
use clap::Parser;
use fastrand::Rng;
use specula::{
    glam::{DVec3, Quat, Vec3},
    headless::{DeviceLimits, Gpu, Headless},
    import::Loader,
    *,
};

const DISTRICTS: usize = 24;
const OBJECTS: usize = 200;

#[derive(Parser)]
struct Arguments {
    /// What they stream into. It needs a camera.
    scene: PathBuf,
    /// Frames from one district to the next; 0 for none.
    #[arg(long, default_value_t = 10)]
    every: usize,
    /// They are timed after the scene has filled up.
    #[arg(long, default_value_t = 2000)]
    frames: usize,
    /// The width is 16/9 of it.
    #[arg(long, default_value_t = 1080)]
    height: u32,
    /// How far the camera moves forward in each frame, in metres.
    #[arg(long, default_value_t = 0.05)]
    fly: f32,
    /// Leaves out every effect but shadows.
    #[arg(long)]
    plain: bool,
}

struct District {
    root: NodeId,
    mesh: MeshId,
    material: MaterialId,
    texture: TextureId,
}

fn main() -> Result<()> {
    let Arguments { scene: path, every, frames, height, fly, plain } = Arguments::parse();
    let mut scene = Scene::new();
    let model = Loader::new().load(path)?.add_to(&mut scene)?;
    let mut camera = *model.cameras(&scene).first().ok_or(anyhow::anyhow!("it has no camera"))?;
    let gpu = Gpu::open(DeviceLimits::Native)?;
    let mut headless =
        Headless::new(&gpu, [height * 16 / 9, height], wgpu::TextureFormat::Rgba8Unorm)?;
    if plain {
        let settings = &mut headless.renderer.settings;
        (settings.ssao, settings.ssgi, settings.taa, settings.bloom) = Default::default();
        settings.reflections = settings::Reflections::Off;
    }

    let (sender, prepared) = mpsc::sync_channel(DISTRICTS);
    thread::spawn(move || (0..).try_for_each(|seed| sender.send(prepare(seed)).ok()));
    let (mut districts, mut in_flight) = (VecDeque::new(), VecDeque::new());
    let (mut rng, mut times, warmup) = (Rng::with_seed(1), Vec::new(), 20 + 2 * DISTRICTS * every);
    for frame in 0..warmup + frames {
        let arrival = if every > 0 && frame % every == 0 { Some(prepared.recv()??) } else { None };
        let began = Instant::now();
        let ahead = (camera.rotation * Vec3::NEG_Z).with_y(0.0).normalize_or_zero().as_dvec3();
        camera.position += ahead * f64::from(fly);
        camera.rotation = Quat::from_rotation_y(0.0002) * camera.rotation;
        if let Some(assets) = arrival {
            let place = camera.position.with_y(0.0) + ahead * 60.0 + spread(&mut rng) * 40.0;
            districts.push_back(District::add(&mut scene, assets, place, &mut rng)?);
        }
        if districts.len() > DISTRICTS {
            districts.pop_front().map_or(Ok(()), |old: District| old.remove(&mut scene))?;
        }
        in_flight.push_back(headless.render(&scene, &camera)?.submission);
        if in_flight.len() > 2 {
            gpu.wait(in_flight.pop_front().flatten())?;
        }
        times.extend((frame >= warmup).then(|| began.elapsed().as_secs_f64() * 1e3));
    }
    times.sort_by(f64::total_cmp);
    let [median, p99] = [50, 99].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!("median {median:.2} ms, p99 {p99:.2} ms, ratio {:.2}", p99 / median);
    Ok(())
}

fn prepare(seed: u64) -> specula::Result<(Mesh, Texture)> {
    let mut rng = Rng::with_seed(seed);
    let mesh = Mesh::new(MeshData::torus(0.4, 0.1 + 0.1 * rng.f32(), rng.u32(24..40)))?;
    let texels: Vec<_> = std::iter::repeat_with(|| rng.u8(128..)).take(4 * 256 * 256).collect();
    Ok((mesh, Texture::from_rgba8(256, 256, ColorSpace::Srgb, texels)?))
}

/// A point on the ground, up to 1 from the origin on each axis.
fn spread(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64() * 2.0 - 1.0, 0.0, rng.f64() * 2.0 - 1.0)
}

impl District {
    fn add(
        scene: &mut Scene,
        (mesh, texture): (Mesh, Texture),
        place: DVec3,
        rng: &mut Rng,
    ) -> Result<Self> {
        let (mesh, texture) = (scene.add_mesh(mesh), scene.add_texture(texture));
        let look = Material {
            base_color_texture: Some(texture.into()),
            ..Material::dielectric([0.8; 3], 0.5)
        };
        let material = scene.add_material(look)?;
        let root = scene.add_node(None, Transform::at(place))?;
        for _ in 0..OBJECTS {
            let node =
                scene.add_node(Some(root), Transform::at((spread(rng) * 8.0).with_y(0.3)))?;
            scene.add_object(Object::new(node, mesh, material))?;
        }
        Ok(Self { root, mesh, material, texture })
    }

    fn remove(self, scene: &mut Scene) -> Result<()> {
        scene.remove_node(self.root)?;
        scene.remove_mesh(self.mesh)?;
        scene.remove_material(self.material)?;
        scene.remove_texture(self.texture)?;
        Ok(())
    }
}

//! Prints the GPU time of each pass for workloads that are added to one street of pillars.
//!
//!     cargo run --release --example world_cost -- fog decals lines

use std::{f32::consts::TAU, path::PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use fastrand::Rng;
use specula::{
    glam::{DVec3, Quat, Vec2, Vec3, vec3},
    headless::{DeviceLimits, Gpu, Headless},
    *,
};

type Workload = fn(&mut Scene, &mut Rng) -> Result<()>;

const WORKLOADS: &[(&str, Workload)] = &[
    ("bare", |_, _| Ok(())),
    ("fog", |scene, _| Ok(scene.set_fog(Fog::layer(0.04, 8.0))?)),
    ("fog-volumes", fog_volumes),
    ("decals", decals),
    ("lines", |scene, rng| lines(scene, rng, 0.5)),
    ("long-lines", |scene, rng| lines(scene, rng, 5.0)),
    ("particles", |scene, _| motes(scene, vec3(7.0, 2.5, 20.0), ParticleLook::default())),
    ("glowing-particles", |scene, _| motes(scene, vec3(7.0, 2.5, 20.0), embers())),
    ("crowded-particles", |scene, _| motes(scene, Vec3::splat(0.5), embers())),
    ("campfire", campfire),
    ("sdfs", sdfs),
];

#[derive(Parser)]
struct Arguments {
    /// All of them, if none is named.
    workloads: Vec<String>,
    /// The width is 16/9 of it.
    #[arg(long, default_value_t = 1080)]
    height: u32,
    /// The later half of them is timed.
    #[arg(long, default_value_t = 100)]
    frames: u32,
    /// Saves each workload's last frame in this folder.
    #[arg(long)]
    pictures: Option<PathBuf>,
}

fn main() -> Result<()> {
    let Arguments { mut workloads, height, frames, pictures } = Arguments::parse();
    if workloads.is_empty() {
        workloads.extend(WORKLOADS.iter().map(|(name, _)| name.to_string()));
    }
    let gpu = Gpu::open(DeviceLimits::Native)?;
    let size = [height * 16 / 9, height];
    let mut headless = Headless::new(&gpu, size, wgpu::TextureFormat::Rgba8Unorm)?;
    headless.renderer.settings.reflections = settings::Reflections::Ssr;
    for name in workloads {
        let found = WORKLOADS.iter().find(|(known, _)| *known == name);
        let (_, add) = found.with_context(|| format!("there is no workload named {name}"))?;
        let mut scene = street()?;
        add(&mut scene, &mut Rng::with_seed(1))?;
        let mut sums = [0.0; PASS_COUNT];
        for frame in 0..frames {
            let eye = DVec3::new(0.5, 2.5, 6.0 - 0.02 * f64::from(frame));
            let camera = Camera::looking_at(eye, [0.0, 0.5, -14.0]);
            headless.render_and_wait(&scene, &camera)?;
            for time in headless.renderer.pass_times().iter().filter(|_| frame >= frames / 2) {
                sums[time.pass] += time.gpu_ms / frames.div_ceil(2) as f32;
            }
        }
        let timed = PASS_NAMES.iter().zip(sums).filter(|&(_, ms)| ms > 0.0);
        let timed: Vec<_> = timed.map(|(pass, ms)| format!("{pass} {ms:.3}")).collect();
        println!("{name}: {}", timed.join(", "));
        if let Some(folder) = &pictures {
            headless.save_png(folder.join(format!("{name}.png")))?;
        }
    }
    Ok(())
}

/// At dusk: a low sun, 8 spot lights with shadows and 24 lamps without.
fn street() -> Result<Scene> {
    let mut scene = Scene::new();
    scene.set_environment(Environment { intensity: 0.15, ..Environment::default() })?;
    let stone = scene.add_material(Material::dielectric([0.4; 3], 0.8))?;
    let block = scene.add_mesh(Mesh::new(MeshData::cuboid(Vec3::ONE))?);
    scene.spawn(block, stone, Transform::at([0.0, -0.5, -30.0]).with_scale([60.0, 1.0, 100.0]))?;
    let sun = Light { color: vec3(1.0, 0.75, 0.5), ..Light::directional(3.0) };
    scene.spawn_light(sun, Transform::at([-1.0, 0.45, -1.2]).looking_at(DVec3::ZERO))?;
    for index in 0..32 {
        let side = if index % 2 == 0 { -1.0 } else { 1.0 };
        let foot = DVec3::new(side * 6.0, 0.0, f64::from(index / 2) * -4.0);
        let pillar = Transform::at(foot.with_y(6.0)).with_scale([1.0, 12.0, 2.2]);
        scene.spawn(block, stone, pillar)?;
        let light = match index % 4 {
            1 => Light { color: vec3(0.3, 0.6, 1.0), ..Light::spot(150.0, 0.25, 0.35) },
            _ => Light { casts_shadows: false, ..Light::point(2.0) },
        };
        let place = Transform::at(foot + DVec3::new(-side, 5.0, 0.0)).looking_at(foot.with_x(0.0));
        scene.spawn_light(Light { range: Some(12.0), ..light }, place)?;
    }
    Ok(scene)
}

/// A point in the part of the street that the camera sees.
fn in_street(rng: &mut Rng, top: f32) -> Vec3 {
    vec3(rng.f32() * 14.0 - 7.0, rng.f32() * top, rng.f32() * -40.0)
}

fn hue(rng: &mut Rng) -> Vec3 {
    (Vec3::splat(rng.f32() * TAU) + vec3(0.0, 2.1, 4.2)).map(f32::cos) * 0.45 + 0.5
}

fn fog_volumes(scene: &mut Scene, rng: &mut Rng) -> Result<()> {
    for shape in [FogShape::Sphere, FogShape::Box].repeat(16) {
        let node = scene.add_node(None, Transform::at(in_street(rng, 3.0)).with_scale([3.0; 3]))?;
        let medium = Medium { albedo: hue(rng), ..Medium::new(0.8) };
        scene.add_fog_volume(node, FogVolume { medium, ..FogVolume::new(shape, 0.0) })?;
    }
    Ok(())
}

/// 1,000 textured and bumpy splashes, about a metre wide.
fn decals(scene: &mut Scene, rng: &mut Rng) -> Result<()> {
    let mut texture = |space, texel: fn(Vec2) -> glam::Vec4| -> Result<_> {
        let places = (0..256 * 256).map(|i| Vec2::new((i % 256) as f32, (i / 256) as f32) / 127.5);
        let texels = places.flat_map(|at| (texel(at - 1.0) * 255.0).to_array().map(|it| it as u8));
        Ok(Some(scene.add_texture(Texture::from_rgba8(256, 256, space, texels.collect())?).into()))
    };
    let base_color_texture = texture(ColorSpace::Srgb, |at| {
        Vec3::ONE.extend(30.0 * (0.8 + 0.15 * (7.0 * at.to_angle()).sin() - at.length()))
    })?;
    let normal_texture = texture(ColorSpace::Linear, |at| {
        let slope = at * Vec2::new(0.3, -0.3) * (at.length() * 20.0).sin();
        (slope.extend(1.0).normalize() * 0.5 + 0.5).extend(1.0)
    })?;
    for _ in 0..1000 {
        let paint = Material::dielectric(hue(rng), 0.1 + 0.6 * rng.f32());
        let paint = scene.add_material(Material { base_color_texture, normal_texture, ..paint })?;
        let down = Quat::from_rotation_y(rng.f32() * TAU) * Quat::from_rotation_x(-TAU / 4.0);
        let size = Vec2::splat(0.5 + rng.f32()).extend(0.4);
        let place = Transform::at(in_street(rng, 0.0)).with_rotation(down).with_scale(size);
        let node = scene.add_node(None, place)?;
        scene.add_decal(node, Decal { normal: 1.0, ..Decal::new(paint) })?;
    }
    Ok(())
}

/// 100,000 segments of this many metres.
fn lines(scene: &mut Scene, rng: &mut Rng, length: f32) -> Result<()> {
    let segments = (0..100_000).map(|_| {
        let (start, way) = (in_street(rng, 5.0), vec3(rng.f32(), rng.f32(), rng.f32()) - 0.5);
        Segment::new(start, start + way.normalize_or_zero() * length, hue(rng).extend(1.0))
    });
    let node = scene.add_node(None, Transform::IDENTITY)?;
    scene.add_lines(node, Lines::new(segments))?;
    Ok(())
}

fn embers() -> ParticleLook {
    ParticleLook::glowing(0.03, [6.0, 2.0, 0.4])
}

/// A million particles, 2 cm wide, that drift in eddies within a box.
fn motes(scene: &mut Scene, half_size: Vec3, look: ParticleLook) -> Result<()> {
    let node = scene.add_node(None, Transform::at([0.0, 2.5, -20.0]))?;
    let emitter = Emitter {
        shape: EmitterShape::Box(half_size),
        rate: 500_000.0,
        lifetime: 2.0..=2.0,
        prewarm: 2.0,
        speed: 0.0..=0.2,
        forces: Forces { turbulence: 0.5, drag: 1.0, ..Forces::NONE },
        look: ParticleLook { sizes: vec![0.02], ..look },
        ..Emitter::default()
    };
    Ok(scene.add_emitter(node, emitter).map(drop)?)
}

/// Flames, sparks that bounce, and 1,000 large puffs of lit smoke.
fn campfire(scene: &mut Scene, _: &mut Rng) -> Result<()> {
    let node = scene.add_node(None, Transform::at([0.0, 0.1, -2.0]))?;
    let rising = |turbulence, lift| Forces {
        gravity: Vec3::Y * lift,
        drag: 1.5,
        wind: Vec3::X * 0.4,
        turbulence,
        ..Forces::NONE
    };
    let shape = EmitterShape::Disc(0.4);
    let base = Emitter { shape, prewarm: 5.0, speed: 0.2..=0.8, ..Emitter::default() };
    let look = ParticleLook {
        sizes: vec![0.4, 1.0, 1.8],
        colors: [0.0, 0.1, 0.05, 0.0].map(|opacity| Vec3::splat(0.7).extend(opacity)).into(),
        ..ParticleLook::default()
    };
    let forces = rising(1.2, 1.5);
    let smoke = Emitter { rate: 200.0, lifetime: 4.0..=5.0, forces, look, ..base.clone() };
    let look = ParticleLook {
        sizes: vec![0.2, 0.3, 0.05],
        ..ParticleLook::glowing(0.0, [0.25, 0.08, 0.01])
    };
    let forces = Forces { eddy_size: 0.4, ..rising(3.0, 4.0) };
    let flames =
        Emitter { rate: 600.0, lifetime: 0.5..=1.0, forces, look, seed: 1, ..base.clone() };
    let sparks = Emitter {
        rate: 300.0,
        lifetime: 1.5..=3.0,
        speed: 3.0..=7.0,
        spread: 0.5,
        collision: Some(Collision::Bounce { restitution: 0.4, friction: 0.1 }),
        look: ParticleLook { stretch: 0.02, ..embers() },
        seed: 2,
        ..base
    };
    for emitter in [smoke, flames, sparks] {
        scene.add_emitter(node, emitter)?;
    }
    Ok(())
}

/// Twelve carved blobs, 2 m wide, that share a function.
fn sdfs(scene: &mut Scene, rng: &mut Rng) -> Result<()> {
    let function = DistanceFunction::new(
        "fn sdf(point: vec3f, parameters: vec4f) -> f32 {
            let at = point * parameters.x;
            let sheet = abs(dot(sin(at), cos(at.yzx))) / (1.7 * parameters.x) - 0.03;
            let ball = length(point) - 0.95;
            return max(sheet, ball) + 5.0 * pow(max(0.05 - abs(sheet - ball), 0.0), 2.0);
        }",
    )?;
    for index in 0..12 {
        let paint = Material::dielectric(hue(rng), 0.3);
        let paint = scene.add_material(Material { metallic: (index % 2) as f32, ..paint })?;
        let place = [(index % 3 - 1) as f32 * 3.0, 1.0, (index / 3) as f32 * -4.0 - 1.0];
        let node = scene.add_node(None, Transform::at(Vec3::from(place)))?;
        let parameters = glam::Vec4::X * (5.0 + 5.0 * rng.f32());
        scene.add_sdf(node, Sdf { parameters, ..Sdf::new(function.clone(), [1.0; 3], paint) })?;
    }
    Ok(())
}

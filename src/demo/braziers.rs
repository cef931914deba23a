//! Bowls of fire, with sparks and a flickering light.

use glam::{Vec3, vec3, vec4};

use super::{add_batch, at};
use crate::{
    Emitter, EmitterShape, Forces, Light, LightId, Material, MeshData, ParticleLook, Result, Scene,
};

const PLACES: [(f32, f32); 3] = [(-3.9, 2.4), (-5.2, -2.6), (3.7, -1.2)];
const HEIGHT: f32 = 1.0;

pub(super) struct Braziers {
    lights: Vec<LightId>,
}

impl Braziers {
    pub fn add(scene: &mut Scene) -> Result<Self> {
        let bronze = scene.add_material(Material::metal([0.5, 0.3, 0.15], 0.35))?;
        let each =
            |height: f32, scale: [f32; 3]| PLACES.map(|(x, z)| at(x, height, z).with_scale(scale));
        add_batch(
            scene,
            MeshData::cylinder(0.045, HEIGHT, 24),
            bronze,
            each(HEIGHT / 2.0, [1.0; 3]),
        )?;
        let bowls =
            each(HEIGHT - 0.05, [0.3, 0.11, 0.3]).into_iter().chain(each(0.0, [0.24, 0.07, 0.24]));
        add_batch(scene, MeshData::sphere(1.0, 48), bronze, bowls)?;
        add_batch(scene, MeshData::torus(0.29, 0.025, 48), bronze, each(HEIGHT + 0.02, [1.0; 3]))?;

        let mut lights = Vec::new();
        for ((x, z), seed) in PLACES.into_iter().zip(0..) {
            let fire = scene.add_node(None, at(x, HEIGHT + 0.08, z))?;
            scene.add_emitter(fire, Emitter { seed, ..flames() })?;
            scene.add_emitter(fire, Emitter { seed, ..sparks() })?;
            let above = scene.add_node(Some(fire), at(0.0, 0.3, 0.0))?;
            lights.push(scene.add_light(above, firelight(1.0))?);
        }
        Ok(Self { lights })
    }

    pub fn animate(&self, scene: &mut Scene, seconds: f32) -> Result {
        self.lights.iter().zip(0u8..).try_for_each(|(&light, index)| {
            let time = seconds + f32::from(index);
            scene.set_light(light, firelight(1.0 + 0.1 * (time * 11.0).sin() * (time * 4.3).sin()))
        })
    }
}

fn firelight(flicker: f32) -> Light {
    Light { color: vec3(1.0, 0.42, 0.12), range: Some(10.0), ..Light::point(420.0 * flicker) }
}

fn flames() -> Emitter {
    let look = ParticleLook {
        sizes: vec![0.1, 0.15, 0.09, 0.02],
        size_variation: 0.4,
        colors: [0.0, 0.6, 0.4, 0.0].map(|alpha| vec4(0.0, 0.0, 0.0, alpha)).into(),
        emissive: vec![vec3(200.0, 85.0, 8.0), vec3(190.0, 48.0, 2.0), vec3(110.0, 12.0, 0.0)],
        stretch: 0.1,
        ..ParticleLook::glowing(0.1, Vec3::ONE)
    };
    let rising = Forces {
        gravity: Vec3::Y * 2.2,
        turbulence: 3.0,
        eddy_size: 0.35,
        attraction: 0.8,
        drag: 1.0,
        ..Forces::NONE
    };
    Emitter {
        shape: EmitterShape::Disc(0.19),
        rate: 700.0,
        prewarm: 1.0,
        lifetime: 0.35..=0.85,
        speed: 0.3..=0.7,
        forces: rising,
        look,
        ..Emitter::default()
    }
}

fn sparks() -> Emitter {
    let breeze = Forces {
        gravity: Vec3::Y * 0.5,
        turbulence: 2.5,
        drag: 0.8,
        wind: Vec3::X * 0.6,
        ..Forces::NONE
    };
    Emitter {
        shape: EmitterShape::Disc(0.15),
        rate: 40.0,
        prewarm: 4.0,
        lifetime: 1.5..=4.0,
        speed: 0.8..=1.8,
        forces: breeze,
        look: ParticleLook { stretch: 0.03, ..ParticleLook::glowing(0.012, [3000.0, 800.0, 60.0]) },
        ..Emitter::default()
    }
}

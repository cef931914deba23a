//! Emitters: descriptions of particles, which themselves exist only on the GPU.

use std::{f32::consts::PI, ops::RangeInclusive};

use glam::{UVec2, Vec3, Vec4};

use super::{Attachment, Carriable, CarriedTable, Handle, NodeId, Scene, TextureId};
use crate::{Result, error::require};

/// An [`Emitter`] in a scene.
pub type EmitterId = Handle<Emitter>;

/// The most keys that a value can have over a particle's life.
pub(crate) const MAX_KEYS: usize = 8;
/// Far beyond what a device can hold, and low enough that counting cannot overflow.
const MAX_PARTICLES: f64 = 1e9;

/// A source of particles. Its node places, turns and scales their birth; then they move in the world.
///
/// Its clock starts when a renderer first sees it, and advances by the renderer's
/// [time step](crate::Renderer::set_time_step). A range gives each particle a random value in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    /// Where particles are born.
    pub shape: EmitterShape,
    /// Particles per second.
    pub rate: f32,
    /// Particles that are born together.
    pub bursts: Vec<Burst>,
    /// For how many seconds it has already run in its first frame.
    pub prewarm: f32,
    /// The same seed gives the same particles.
    pub seed: u32,
    /// In seconds.
    pub lifetime: RangeInclusive<f32>,
    /// At birth, in metres per second.
    pub speed: RangeInclusive<f32>,
    /// The largest angle between a particle's first direction and the node's +Y, from 0 to π.
    pub spread: f32,
    /// What moves them.
    pub forces: Forces,
    /// Whether, and how, they bounce off the opaque surfaces that the camera sees.
    pub collision: Option<Collision>,
    /// What they look like.
    pub look: ParticleLook,
}

impl Default for Emitter {
    /// A small fountain of white puffs.
    fn default() -> Self {
        Self {
            shape: EmitterShape::Point,
            rate: 100.0,
            bursts: Vec::new(),
            prewarm: 0.0,
            seed: 0,
            lifetime: 1.0..=1.0,
            speed: 4.0..=5.0,
            spread: 0.25,
            forces: Forces::default(),
            collision: None,
            look: ParticleLook::default(),
        }
    }
}

/// The region, around a node's origin, that is filled evenly with new particles.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum EmitterShape {
    /// The origin itself.
    Point,
    /// A ball of this radius.
    Sphere(f32),
    /// A disc of this radius that faces +Y.
    Disc(f32),
    /// A box that reaches this far along each axis.
    Box(Vec3),
}

impl EmitterShape {
    pub(crate) fn half_size(self) -> Vec3 {
        match self {
            Self::Point => Vec3::ZERO,
            Self::Sphere(radius) => Vec3::splat(radius),
            Self::Disc(radius) => Vec3::new(radius, 0.0, radius),
            Self::Box(half_size) => half_size,
        }
    }
}

/// Particles that are born at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    /// How many.
    pub count: u32,
    /// When, in seconds on the emitter's clock.
    pub at: f32,
    /// The seconds after which it comes again, at least a millisecond. `None` is never.
    pub every: Option<f32>,
}

/// What accelerates particles, along the world's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forces {
    /// In m/s².
    pub gravity: Vec3,
    /// How fast a particle takes on the velocity of the wind, per second.
    pub drag: f32,
    /// In m/s. It acts through `drag`.
    pub wind: Vec3,
    /// The acceleration by eddies, in m/s².
    pub turbulence: f32,
    /// The width of the largest eddies, in metres.
    pub eddy_size: f32,
    /// The acceleration towards the emitter, in m/s². It pushes away if negative.
    pub attraction: f32,
    /// The acceleration around the emitter's Y axis, in m/s².
    pub swirl: f32,
}

impl Forces {
    /// Particles keep their velocity.
    pub const NONE: Self = Self {
        gravity: Vec3::ZERO,
        drag: 0.0,
        wind: Vec3::ZERO,
        turbulence: 0.0,
        eddy_size: 1.0,
        attraction: 0.0,
        swirl: 0.0,
    };
}

impl Default for Forces {
    /// The Earth's gravity.
    fn default() -> Self {
        Self { gravity: Vec3::NEG_Y * 9.81, ..Self::NONE }
    }
}

/// What happens to a particle that hits a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collision {
    /// It ends.
    Vanish,
    /// It goes on.
    Bounce {
        /// The share of its speed into the surface with which it leaves, from 0 to 1.
        restitution: f32,
        /// Coulomb's coefficient: 0 is ice, 1 is rubber.
        friction: f32,
    },
}

/// How particles are drawn: as sprites that face the camera, blended in order of distance.
///
/// A list holds one to eight keys, which are spread evenly over a particle's life.
#[derive(Clone, Debug, PartialEq)]
pub struct ParticleLook {
    /// The width in metres.
    pub sizes: Vec<f32>,
    /// The largest share by which a particle is smaller than that, from 0 to 1.
    pub size_variation: f32,
    /// The share of light that it scatters, and its opacity. Black particles skip lighting.
    pub colors: Vec<Vec4>,
    /// The luminance that it emits where it is opaque, in cd/m².
    pub emissive: Vec<Vec3>,
    /// It adds its light and hides nothing, like a flame or a spark.
    pub additive: bool,
    /// Multiplies colour, emission and opacity. Without one, a particle is a soft disc.
    pub texture: Option<TextureId>,
    /// The columns and rows of pictures in the texture, which are played over a particle's life.
    pub flipbook: UVec2,
    /// In radians per second, from a random angle. `None` keeps sprites upright.
    pub spin: Option<RangeInclusive<f32>>,
    /// A sprite is turned along its motion, and is longer by the way it goes in this many seconds.
    pub stretch: f32,
    /// It fades out when it is within this many widths of a surface behind it, or of the camera.
    pub softness: f32,
}

impl Default for ParticleLook {
    /// White, lit puffs that fade out.
    fn default() -> Self {
        Self {
            sizes: vec![0.1],
            size_variation: 0.0,
            colors: vec![Vec4::ONE, Vec4::ONE.with_w(0.0)],
            emissive: vec![Vec3::ZERO],
            additive: false,
            texture: None,
            flipbook: UVec2::ONE,
            spin: None,
            stretch: 0.0,
            softness: 0.5,
        }
    }
}

impl ParticleLook {
    /// Additive, unlit particles of this width and luminance, which fade out.
    pub fn glowing(size: f32, luminance: impl Into<Vec3>) -> Self {
        Self {
            sizes: vec![size],
            colors: vec![Vec4::W, Vec4::ZERO],
            emissive: vec![luminance.into()],
            additive: true,
            ..Self::default()
        }
    }

    pub(crate) fn is_lit(&self) -> bool {
        self.colors.iter().any(|color| color.truncate() != Vec3::ZERO)
    }

    fn validate(&self) -> Result {
        let lengths = [self.sizes.len(), self.colors.len(), self.emissive.len()];
        let keyed = lengths.iter().all(|length| (1..=MAX_KEYS).contains(length));
        check(keyed, "sizes, colors and emissive need one to eight keys each")?;
        let light = self.emissive.iter().flat_map(Vec3::to_array);
        let amounts = self.sizes.iter().copied().chain(light).chain([self.stretch, self.softness]);
        check(are_amounts(amounts), "a size, emission, stretch or softness is out of range")?;
        let mut shares = self.colors.iter().flat_map(Vec4::to_array).chain([self.size_variation]);
        check(shares.all(is_share), "colors and size_variation must be from 0 to 1")?;
        let cells = self.flipbook.min_element() > 0 && self.flipbook.max_element() <= 256;
        check(cells, "a flipbook has 1 to 256 columns and rows")?;
        check(self.spin.as_ref().is_none_or(is_range), "the spin is not a finite range")
    }
}

impl Carriable for Emitter {
    fn table(scene: &mut Scene) -> &mut CarriedTable<Self> {
        &mut scene.emitters
    }

    fn attachment(id: EmitterId) -> Attachment {
        Attachment::Emitter(id)
    }

    fn validate(&self, scene: &Scene) -> Result {
        self.look.texture.map(|texture| scene.textures.get(texture)).transpose()?;
        let (Self { lifetime, speed, forces, .. }, longest) = (self, *self.lifetime.end());
        check(is_range(lifetime) && *lifetime.start() > 0.0, "lifetimes must be positive")?;
        check(is_range(speed), "the speed is not a finite range")?;
        check((0.0..=PI).contains(&self.spread), "the spread must be from 0 to pi")?;
        check(are_amounts(self.shape.half_size().to_array()), "the shape's size is out of range")?;
        let times = self.bursts.iter().map(|burst| burst.at).chain([self.rate, self.prewarm]);
        check(are_amounts(times), "the rate, prewarm or a burst's time is out of range")?;
        let mut periods = self.bursts.iter().filter_map(|burst| burst.every);
        let paced = periods.all(|every| every.is_finite() && every >= (longest * 1e-5).max(1e-3));
        check(paced, "a burst repeats within a millisecond, or 100,000 times in a lifetime")?;
        let alive = |burst: &Burst| {
            f64::from(burst.count) * f64::from(burst.every.map_or(1.0, |it| longest / it + 1.0))
        };
        let most = f64::from(self.rate * longest) + self.bursts.iter().map(alive).sum::<f64>();
        check(most <= MAX_PARTICLES, "it would keep over a billion particles alive")?;

        let finite = (forces.gravity + forces.wind + forces.attraction + forces.swirl).is_finite();
        let amounts = are_amounts([forces.drag, forces.turbulence, forces.eddy_size]);
        check(finite && amounts && forces.eddy_size > 0.0, "a force is out of range")?;
        if let Some(Collision::Bounce { restitution, friction }) = self.collision {
            check(is_share(restitution) && are_amounts([friction]), "a bounce is out of range")?;
        }
        self.look.validate()
    }
}

fn check(holds: bool, why: &str) -> Result {
    require(holds, "emitter", why)
}

fn are_amounts(values: impl IntoIterator<Item = f32>) -> bool {
    values.into_iter().all(|value| (0.0..=f32::MAX).contains(&value))
}

fn is_share(value: f32) -> bool {
    (0.0..=1.0).contains(&value)
}

fn is_range(range: &RangeInclusive<f32>) -> bool {
    are_amounts([range.end() - range.start()])
}

impl Scene {
    /// Adds an emitter that follows `node`. Hiding the node ends its particles, and showing it
    /// again starts it afresh.
    pub fn add_emitter(&mut self, node: NodeId, emitter: Emitter) -> Result<EmitterId> {
        let texture = emitter.look.texture;
        let id = self.add_carried(node, emitter)?;
        self.swap_sprite_texture(None, texture);
        Ok(id)
    }

    /// Looks an emitter up.
    pub fn emitter(&self, id: EmitterId) -> Result<&Emitter> {
        Ok(&self.emitters.get(id)?.item)
    }

    /// Changes an emitter. Its clock runs on, and its particles live on under the new description.
    pub fn set_emitter(&mut self, id: EmitterId, emitter: Emitter) -> Result {
        let texture = emitter.look.texture;
        let old = self.set_carried(id, emitter)?;
        self.swap_sprite_texture(old.look.texture, texture);
        Ok(())
    }

    /// Sets an emitter's clock back to 0, so that its bursts come again. Its particles live on.
    pub fn replay_emitter(&mut self, id: EmitterId) -> Result {
        self.emitters.get(id)?;
        self.emitters.edit(id).added = self.emitters.cursor();
        Ok(())
    }

    /// Removes an emitter with its particles, and leaves its node.
    pub fn remove_emitter(&mut self, id: EmitterId) -> Result {
        let old = self.remove_carried(id)?;
        self.swap_sprite_texture(old.look.texture, None);
        Ok(())
    }

    fn swap_sprite_texture(&mut self, old: Option<TextureId>, new: Option<TextureId>) {
        new.into_iter().for_each(|texture| self.textures.retain(texture));
        old.into_iter().for_each(|texture| self.textures.release(texture));
    }
}

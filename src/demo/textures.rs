//! The demo's pictures, from formulas.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, Vec4, vec3};

use crate::{ColorSpace, Result, Scene, Texture, TextureSlot, Wrap};

const SIDE: u32 = 256;

/// `texel` maps a place in the unit square to encoded values.
fn paint(
    scene: &mut Scene,
    space: ColorSpace,
    texel: impl Fn(Vec2) -> Vec4,
) -> Result<TextureSlot> {
    let texels = (0..SIDE * SIDE).flat_map(|index| {
        let place = (Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) + 0.5) / SIDE as f32;
        (texel(place) * 255.0).to_array().map(|channel| channel as u8)
    });
    Ok(scene.add_texture(Texture::from_rgba8(SIDE, SIDE, space, texels.collect())?).into())
}

/// From 0 on a vein to 1 between them. It tiles.
fn veins(place: Vec2) -> f32 {
    let (x, y) = (place * TAU).into();
    let flow = 2.0 * x + 3.0 * y + 1.7 * (3.0 * x - y).sin() + 0.6 * (7.0 * y + 2.0 * x).sin();
    flow.sin().abs().sqrt()
}

/// Colour and roughness of 2×2 polished tiles of two stones, with matte joints.
pub(super) fn marble_tiles(scene: &mut Scene) -> Result<[TextureSlot; 2]> {
    let is_joint = |place: Vec2| ((place * 2.0).fract() - 0.5).abs().max_element() > 0.49;
    let color = |place: Vec2| match (is_joint(place), (place.x < 0.5) == (place.y < 0.5)) {
        (true, _) => Vec3::splat(0.25),
        (_, true) => vec3(0.7, 0.66, 0.6) * (0.88 + 0.12 * veins(place)),
        _ => vec3(0.17, 0.19, 0.22) * (1.4 - 0.4 * veins(place)),
    };
    let roughness = |place| if is_joint(place) { 0.8 } else { 0.17 - 0.05 * veins(place) };
    Ok([
        paint(scene, ColorSpace::Srgb, |place| color(place).extend(1.0))?,
        paint(scene, ColorSpace::Linear, |place| Vec4::Y * roughness(place))?,
    ])
}

/// 16×16 small glazed tiles in shades of turquoise.
pub(super) fn mosaic(scene: &mut Scene) -> Result<TextureSlot> {
    paint(scene, ColorSpace::Srgb, |place| {
        let tile = (place * 16.0).floor();
        let shade = ((tile.x * 12.99 + tile.y * 78.23).sin() * 437.58).fract().abs();
        let is_grout = ((place * 16.0).fract() - 0.5).abs().max_element() > 0.42;
        let glaze = vec3(0.05, 0.42, 0.6).lerp(vec3(0.3, 0.8, 0.78), shade);
        if is_grout { Vec4::splat(0.7) } else { glaze.extend(1.0) }
    })
}

/// A compass rose in two rings, as an outline in alpha.
pub(super) fn compass_rose(scene: &mut Scene) -> Result<TextureSlot> {
    let rose = paint(scene, ColorSpace::Srgb, |place| {
        let (radius, turn) = ((place - 0.5).length() * 2.0, (place - 0.5).to_angle() / TAU);
        let spikes = |count: f32, length: f32| {
            length * (1.0 - 1.5 * ((turn * count).rem_euclid(1.0) - 0.5).abs()) - radius
        };
        let ring = |middle: f32, width: f32| width - (radius - middle).abs();
        let inside = spikes(8.0, 0.8).max(ring(0.92, 0.03)).max(ring(0.84, 0.012));
        Vec3::ONE.extend((inside * SIDE as f32 / 3.0 + 0.5).clamp(0.0, 1.0))
    })?;
    Ok(TextureSlot { wrap: [Wrap::Clamp; 2], ..rose })
}

//! Layered materials, against the formulas of glTF's extensions.

use std::f32::consts::{PI, TAU};

use specula::{
    glam::{Quat, UVec2, Vec2, Vec3, vec3},
    settings::Exposure,
    *,
};

use crate::support::*;

/// It reflects nothing but by the layers that a test adds.
fn void() -> Material {
    Material { ior: 1.0, ..matte(0.0) }
}

pub fn coated(base: Material, roughness: f32) -> Material {
    Material { clearcoat: Clearcoat { strength: 1.0, roughness, ..Clearcoat::default() }, ..base }
}

pub fn velvet(base: Material, color: Vec3, roughness: f32) -> Material {
    Material { sheen: Sheen { color, roughness, ..Sheen::default() }, ..base }
}

pub fn brushed(roughness: f32, strength: f32, rotation: f32) -> Material {
    let anisotropy = Anisotropy { strength, rotation, texture: None };
    Material { anisotropy, ..Material::metal(Vec3::ONE, roughness) }
}

pub fn filmed(base: Material, ior: f32, nanometres: f32) -> Material {
    let thickness = [0.0, nanometres];
    Material {
        iridescence: Iridescence { strength: 1.0, ior, thickness, ..Default::default() },
        ..base
    }
}

pub fn leaf(base: Material, strength: f32, color: Vec3) -> Material {
    let diffuse_transmission = DiffuseTransmission { strength, color, ..Default::default() };
    Material { diffuse_transmission, double_sided: true, ..base }
}

/// The middle of a card that faces +Z.
fn seen(studio: &mut Studio, mut world: World, material: Material, to_eye: Vec3) -> Vec3 {
    world.add_for_drawing(card(4.0), material, Transform::IDENTITY);
    let camera = orthographic(Camera::looking_at(to_eye * 10.0, Vec3::ZERO), 0.5);
    studio.draw(&world.scene, &camera).center()
}

fn one_lux(to_light: Vec3) -> World {
    let mut world = World::dark();
    world.light(Light::directional(1.0), to_light);
    world
}

fn furnace() -> World {
    World::under(Environment::uniform(Vec3::ONE))
}

/// Pairs of directions to the eye and to a light.
fn directions() -> [[Vec3; 2]; 3] {
    [
        [vec3(0.0, 0.0, 1.0), vec3(0.5, 0.3, 1.0)],
        [vec3(1.0, 0.2, 1.0), vec3(-0.7, 0.3, 1.0)],
        [vec3(0.3, 1.0, 0.6), vec3(1.0, 0.4, 0.5)],
    ]
    .map(|pair| pair.map(Vec3::normalize))
}

/// Directions above a card, each standing for the same solid angle.
fn hemisphere(count: u16) -> impl Iterator<Item = Vec3> {
    (0..count).map(f32::from).map(move |index| {
        let z = (index + 0.5) / f32::from(count);
        (Vec2::from_angle((index * 0.618_034).fract() * TAU) * (1.0 - z * z).sqrt()).extend(z)
    })
}

/// Anisotropic GGX with a Fresnel of 1, times the light's cosine, by Heitz's formulas.
fn ggx(alphas: Vec2, to_eye: Vec3, to_light: Vec3) -> f32 {
    let halfway = (to_eye + to_light).normalize();
    let slope = halfway.truncate() / (halfway.z * alphas);
    let area = PI * alphas.element_product() * halfway.z.powi(4);
    let root = |it: Vec3| (1.0 + (it.truncate() * alphas / it.z).length_squared()).sqrt();
    let masking = 2.0 / (root(to_eye) + root(to_light));
    masking / (area * (1.0 + slope.length_squared()).powi(2) * 4.0 * to_eye.z)
}

#[test]
fn white_layers_vanish_in_a_furnace() {
    let white = |roughness| Material::dielectric(Vec3::ONE, roughness);
    let weak = Specular { strength: 0.5, color: Vec3::splat(4.0), ..Specular::default() };
    let materials = [
        coated(white(0.6), 0.0),
        coated(Material::metal(Vec3::ONE, 0.1), 0.7),
        velvet(white(1.0), Vec3::ONE, 0.1),
        velvet(white(0.3), Vec3::ONE, 0.8),
        brushed(0.2, 0.9, 1.0),
        leaf(white(0.5), 0.6, Vec3::ONE),
        Material { specular: weak, ..white(0.3) },
        coated(velvet(leaf(brushed(0.4, 0.5, 0.0), 0.5, Vec3::ONE), Vec3::ONE, 0.5), 0.2),
    ];
    studio([256, 32], |studio| {
        studio.settings.background = settings::Background::Transparent;
        let mut world = furnace();
        for (x, material) in (0..).zip(materials) {
            let place = Transform::at([f64::from(x) - 3.5, 0.0, 0.0]);
            world.add_for_drawing(MeshData::sphere(0.48, 24), material, place);
        }
        for studio_route in [Route::Auto, Route::WebGpu] {
            studio.route = studio_route;
            let picture = studio.draw(&world.scene, &front_view(1.0));
            let balls: Vec<_> = picture.texels.iter().filter(|texel| texel.w == 1.0).collect();
            assert!(balls.len() > 5000);
            let errors = balls.iter().map(|it| relative_error(it.truncate(), Vec3::ONE, 0.0));
            assert_below("furnace error", 0.02, errors);
        }
    });
}

#[test]
fn a_coat_adds_its_highlight_and_dims_the_base_blended_or_not() {
    let base = Material { ior: 1.0, ..matte(0.5) };
    let varnish = Brdf::of(&Material::dielectric(Vec3::ZERO, 0.4));
    let on_grey = Brdf::of(&Material::dielectric([0.5; 3], 0.4));
    studio([5, 5], |studio| {
        for [to_eye, to_light] in directions() {
            // Over a base without a reflection of its own, that is the plain dielectric model.
            let [bare, whole] = [&varnish, &on_grey]
                .map(|it| it.reflect(glam::DVec3::Z, to_eye.into(), to_light.into()).as_vec3());
            let mut half = coated(base.clone(), 0.4);
            (half.base_color.w, half.alpha_mode) = (0.5, AlphaMode::Blend);
            let cases = [
                (coated(void(), 0.4), bare),
                (coated(base.clone(), 0.4), whole),
                (half, whole / 2.0),
            ];
            let errors = cases.map(|(material, expected)| {
                relative_error(seen(studio, one_lux(to_light), material, to_eye), expected, 1e-4)
            });
            assert_below("error", 0.02, errors);
        }
    });
}

#[test]
fn sheen_reflects_of_a_furnace_what_it_does_of_all_lights() {
    let color = vec3(1.0, 0.5, 0.1);
    studio([5, 5], |studio| {
        for (roughness, to_eye) in [(0.5, vec3(0.8, 0.0, 0.6)), (1.0, vec3(0.0, 0.28, 0.96))] {
            let mut lights = World::dark();
            for to_light in hemisphere(600) {
                let light = Light::point(TAU / 600.0 * 1e4);
                lights.light(Light { casts_shadows: false, ..light }, to_light * 100.0);
            }
            let material = velvet(void(), color, roughness);
            let [summed, whole] =
                [lights, furnace()].map(|it| seen(studio, it, material.clone(), to_eye));
            assert!(whole.x > 0.1, "{whole}");
            assert_below(
                "error",
                0.03,
                [relative_error(summed, whole, 0.0), relative_error(whole, color * whole.x, 0.0)],
            );
        }
    });
}

#[test]
fn anisotropy_stretches_the_highlight_along_the_turned_tangent() {
    studio([5, 5], |studio| {
        for rotation in [0.0, 0.7] {
            let local = Quat::from_rotation_z(-rotation);
            let errors = directions().map(|[to_eye, to_light]| {
                let alphas = Vec2::new(0.09 + 0.91 * 0.25, 0.09);
                let lobe = |to_light| ggx(alphas, local * to_eye, local * to_light);
                // A white metal gives back all that single scattering loses.
                let albedo = hemisphere(20_000).map(lobe).sum::<f32>() * TAU / 20_000.0;
                let actual = seen(studio, one_lux(to_light), brushed(0.3, 0.5, rotation), to_eye);
                actual.x * albedo / lobe(to_light) - 1.0
            });
            assert_below("error", 0.04, errors);
        }
    });
}

#[test]
fn a_quarter_wave_film_cancels_green_and_a_half_wave_one_does_not() {
    let (glass, ior) = (Material::dielectric(Vec3::ZERO, 0.0), 1.5f32.sqrt());
    studio([5, 5], |studio| {
        let [none, quarter, half] = [0.0, 0.25, 0.5].map(|waves| {
            seen(studio, furnace(), filmed(glass.clone(), ior, waves * 550.0 / ior), Vec3::Z)
        });
        assert_below("error", 0.003, [none.y - 0.04, quarter.y, half.y - 0.04]);
        assert!(quarter.z > quarter.y + 0.002 && half.z < half.y - 0.005, "{quarter} {half}");
    });
}

#[test]
fn light_comes_through_a_leaf_unless_it_is_shadowed() {
    let (tint, to_light) = (vec3(0.2, 0.9, 0.4), vec3(0.6, 0.0, -0.8));
    let material = leaf(Material { ior: 1.0, ..matte(0.5) }, 0.6, tint);
    studio([5, 5], |studio| {
        let mut shaded = one_lux(to_light);
        shaded.add(card(3.0), glowing(Vec3::ZERO), Transform::at(to_light));
        let cases = [
            (one_lux(to_light), tint * 0.6 * 0.8 / PI),
            (one_lux(-to_light), Vec3::splat(0.5 * 0.4 * 0.8 / PI)),
            (shaded, Vec3::ZERO),
        ];
        let errors = cases.map(|(world, expected)| {
            relative_error(seen(studio, world, material.clone(), Vec3::Z), expected, 0.01)
        });
        assert_below("error", 0.01, errors);
    });
}

#[test]
fn a_volume_absorbs_diffuse_transmission_and_glass_takes_its_share_first() {
    let white = leaf(Material { ior: 1.0, ..matte(1.0) }, 1.0, Vec3::ONE);
    let color = vec3(0.2, 0.5, 0.9);
    let wax = Material {
        thickness: 2.0,
        attenuation_color: color,
        attenuation_distance: 1.0,
        ..white.clone()
    };
    studio([5, 5], |studio| {
        let mut backed = World::dark();
        backed.add(card(9.0), glowing(Vec3::ONE), Transform::at([0.0, 0.0, -1.0]));
        let cases = [
            (one_lux(Vec3::NEG_Z), wax, color * color / PI),
            (backed, Material { transmission: 0.7, ..white }, Vec3::splat(0.7)),
        ];
        let errors = cases.map(|(world, material, expected)| {
            relative_error(seen(studio, world, material, Vec3::Z), expected, 0.0)
        });
        assert_below("error", 0.02, errors);
    });
}

#[test]
fn specular_scales_f0_and_unlit_ignores_light_and_exposure() {
    let color = vec3(0.2, 0.5, 0.9);
    studio([5, 5], |studio| {
        let specular =
            Specular { strength: 0.5, color: vec3(0.5, 2.0, 100.0), ..Specular::default() };
        let tinted = Material { specular, ..Material::dielectric(Vec3::ZERO, 0.0) };
        let tinted = seen(studio, furnace(), tinted, Vec3::Z);
        studio.settings.exposure = Exposure::Fixed(0.01);
        let unlit =
            Material { unlit: true, emissive: Vec3::ONE, ..Material::dielectric(color, 0.3) };
        let unlit = seen(studio, one_lux(Vec3::Z), unlit, Vec3::Z);
        let errors = [(tinted, vec3(0.01, 0.04, 0.5)), (unlit, color)];
        assert_below("error", 0.01, errors.map(|(a, b)| relative_error(a, b, 0.0)));
    });
}

#[test]
fn each_texture_does_what_its_factor_does() {
    type Edit = fn(&mut Material, Option<TextureSlot>);
    const TEXEL: [u8; 4] = [51, 102, 153, 204];
    const RGB: Vec3 = vec3(0.2, 0.4, 0.6);
    let edits: [(Edit, Edit); _] = [
        (|m, t| m.specular.texture = t, |m, _| m.specular.strength *= 0.8),
        (|m, t| m.specular.color_texture = t, |m, _| m.specular.color *= RGB),
        (|m, t| m.glossiness_texture = t, |m, _| m.roughness = 1.0 - 0.6 * 0.8),
        (|m, t| m.clearcoat.texture = t, |m, _| m.clearcoat.strength *= 0.2),
        (|m, t| m.clearcoat.roughness_texture = t, |m, _| m.clearcoat.roughness *= 0.4),
        (|m, t| m.sheen.color_texture = t, |m, _| m.sheen.color *= RGB),
        (|m, t| m.sheen.roughness_texture = t, |m, _| m.sheen.roughness *= 0.8),
        (|m, t| m.iridescence.texture = t, |m, _| m.iridescence.strength *= 0.2),
        (|m, t| m.iridescence.thickness_texture = t, |m, _| m.iridescence.thickness[1] *= 0.4),
        (|m, t| m.diffuse_transmission.texture = t, |m, _| m.diffuse_transmission.strength *= 0.8),
        (
            |m, t| m.diffuse_transmission.color_texture = t,
            |m, _| m.diffuse_transmission.color *= RGB,
        ),
        (
            |m, t| m.anisotropy.texture = t,
            |m, _| {
                (m.anisotropy.strength, m.anisotropy.rotation) = (0.3, 0.3 + (-0.2f32).atan2(-0.6))
            },
        ),
    ];
    let mut all = Material { metallic: 0.0, ..brushed(0.4, 0.5, 0.3) };
    all.base_color = Vec3::splat(0.1).extend(1.0);
    let all = coated(velvet(filmed(leaf(all, 0.3, Vec3::ONE), 1.8, 400.0), Vec3::ONE, 0.7), 0.8);
    let [to_eye, to_light] = directions()[1];
    studio([5, 5], |studio| {
        let mut draw = |edit: Edit| {
            let (mut world, mut material) = (one_lux(to_light), all.clone());
            world.light(Light::directional(0.3), vec3(0.2, 0.1, -1.0));
            edit(
                &mut material,
                Some(sharp(&mut world.scene, texture([1, 1], ColorSpace::Linear, |_| TEXEL))),
            );
            seen(studio, world, material, to_eye)
        };
        let unedited = draw(|_, _| {});
        for (index, (textured, scaled)) in edits.into_iter().enumerate() {
            let (textured, scaled) = (draw(textured), draw(scaled));
            assert!(
                textured.distance(scaled) < 0.1 * unedited.distance(scaled),
                "{index}: {textured} {scaled} {unedited}"
            );
        }
    });
}

#[test]
fn a_coat_has_normals_of_its_own() {
    let normal = vec3(0.3, 0.4, 1.0).normalize();
    let [to_eye, to_light] = directions()[0];
    let varnish = Brdf::of(&Material::dielectric(Vec3::ZERO, 0.5));
    studio([5, 5], |studio| {
        let (mut world, mut material) = (one_lux(to_light), coated(void(), 0.5));
        let map = texture([1, 1], ColorSpace::Linear, |_| normal_texel(normal));
        material.clearcoat.normal_texture = Some(sharp(&mut world.scene, map));
        let expected = varnish.reflect(normal.into(), to_eye.into(), to_light.into()).as_vec3();
        assert_below(
            "error",
            0.06,
            [relative_error(seen(studio, world, material, to_eye), expected, 0.0)],
        );
    });
}

#[test]
fn a_still_view_shows_the_integral_of_the_lobe_over_the_sky() {
    let (to_eye, lamp) = (vec3(0.96, 0.0, 0.28), vec3(-0.96, 0.0, 0.28));
    let sky = |direction: Vec3| Vec3::splat(0.2 + 2.0 * direction.dot(lamp).max(0.0).powi(4));
    studio([5, 5], |studio| {
        studio.settings.taa = true;
        for (material, alphas) in
            [(brushed(0.8, 0.0, 0.0), [0.64; 2]), (brushed(0.4, 0.8, PI / 2.0), [0.16, 0.7])]
        {
            let lobe = |to_light| ggx(alphas.into(), to_eye, to_light);
            let expected = hemisphere(20_000).map(|it| sky(it) * lobe(it)).sum::<Vec3>()
                / hemisphere(20_000).map(lobe).sum::<f32>();
            let mut world = World::under(panorama(sky));
            world.add_for_drawing(card(40.0), material, Transform::IDENTITY);
            let camera = orthographic(Camera::looking_at(to_eye * 10.0, Vec3::ZERO), 0.5);
            studio.renderer().cut();
            (0..48).for_each(|_| _ = studio.submit(&world.scene, &camera));
            let actual = studio.draw(&world.scene, &camera).center();
            assert_below("error", 0.06, [relative_error(actual, expected, 0.0)]);
        }
    });
}

#[test]
fn dispersion_shifts_each_channel_by_its_own_index() {
    let angle = 0.9f32;
    studio([400, 4], |studio| {
        let mut world = World::dark();
        world.add(card(20.0), glowing(Vec3::ONE), Transform::at([10.0, 0.0, -6.0]));
        world.add(card(20.0), glowing(Vec3::ZERO), Transform::at([-10.0, 0.0, -6.0]));
        let glass =
            Material { thickness: 1.0, dispersion: 10.0, ..Material::glass(Vec3::ONE, 0.0) };
        let place = Transform { rotation: Quat::from_rotation_y(angle), ..Transform::IDENTITY };
        world.add(MeshData::cuboid(vec3(8.0, 2.0, 1.0)), glass, place);
        let picture = studio.draw(&world.scene, &front_view(0.02));
        let errors = [1.375, 1.5, 1.625].into_iter().enumerate().map(|(channel, ior)| {
            let inside = (angle.sin() / ior).asin();
            let shift = (angle - inside).sin() / inside.cos();
            let lit = (0..400).filter(|&x| picture.at(UVec2::new(x, 2))[channel] > 0.4).count();
            (lit as f32 / 200.0 - 1.0).abs() - shift
        });
        assert_below("error in metres", 0.015, errors);
    });
}

#[test]
fn a_sun_in_the_tail_of_a_still_lobe_leaves_no_specks() {
    let sun = vec3(0.6, 0.0, 0.8);
    let sky = panorama(|direction| Vec3::splat(if direction.dot(sun) > 0.998 { 2e4 } else { 1.0 }));
    studio([16, 16], |studio| {
        studio.settings.taa = true;
        let mut world = World::under(sky);
        world.add_for_drawing(card(4.0), Material::metal(Vec3::ONE, 0.3), Transform::IDENTITY);
        studio.renderer().cut();
        (0..48).for_each(|_| _ = studio.submit(&world.scene, &front_view(1.0)));
        // Every pixel looks the same way.
        let picture = studio.draw(&world.scene, &front_view(1.0));
        let mean = picture.pixels().map(|(_, color)| color.x).sum::<f32>() / 256.0;
        assert_below("speck", 0.3, picture.pixels().map(|(_, color)| color.x / mean - 1.0));
    });
}

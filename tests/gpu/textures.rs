//! Which texel a point shows, and what each kind of texture does.

use specula::{
    Camera, ColorSpace, Environment, Light, Material, MeshData, TextureSlot, Transform, UvSet,
    Wrap,
    glam::{Affine2, DVec3, IVec2, UVec2, Vec2, Vec3, vec2, vec3},
};

use crate::support::*;

/// Draws a card that fills a square picture.
fn draw_card(studio: &mut Studio, mut world: World, mesh: MeshData, material: Material) -> Picture {
    world.add_for_drawing(mesh, material, Transform::IDENTITY);
    studio.draw(&world.scene, &front_view(1.0))
}

fn uv_at(picture: &Picture, pixel: UVec2) -> Vec2 {
    (pixel.as_vec2() + 0.5) / picture.size.as_vec2()
}

fn shining(slot: TextureSlot) -> Material {
    Material { emissive_texture: Some(slot), ..glowing(Vec3::ONE) }
}

/// The texels of a 4×4 texture that tell where they are.
fn marker(texel: UVec2) -> [u8; 4] {
    [60 + 60 * texel.x as u8, 60 + 60 * texel.y as u8, 128, 255]
}

fn decoded(texel: [u8; 4]) -> Vec3 {
    Vec3::from_slice(&texel.map(|byte| linear_from_srgb(f32::from(byte) / 255.0)))
}

fn wrapped(texel: IVec2, wrap: [Wrap; 2]) -> UVec2 {
    UVec2::from([0, 1].map(|axis| match (wrap[axis], texel[axis]) {
        (Wrap::Repeat, index) => index.rem_euclid(4) as u32,
        (Wrap::Clamp, index) => index.clamp(0, 3) as u32,
        (Wrap::Mirror, index) => index.rem_euclid(8).min(7 - index.rem_euclid(8)) as u32,
    }))
}

#[test]
fn wrap_modes_and_filters_are_those_of_a_sampler() {
    use Wrap::*;
    let transform = Affine2::from_scale_angle_translation(Vec2::splat(4.0), 0.0, Vec2::splat(-1.5));
    studio([64, 64], |studio| {
        for wrap in [[Repeat, Clamp], [Clamp, Mirror], [Mirror, Repeat]] {
            for filter in [specula::Filter::Nearest, specula::Filter::Linear] {
                let mut world = World::dark();
                let slot = sharp(&mut world.scene, texture([4, 4], ColorSpace::Srgb, marker));
                let picture = draw_card(
                    studio,
                    world,
                    card(1.0),
                    shining(TextureSlot { wrap, filter, transform, ..slot }),
                );
                let errors = picture.pixels().map(|(pixel, color)| {
                    let at = transform.transform_point2(uv_at(&picture, pixel)) * 4.0 - 0.5;
                    let share = at - at.floor();
                    let share = if filter == slot.filter { share.round() } else { share };
                    let texel = |x, y| {
                        decoded(marker(wrapped(at.floor().as_ivec2() + IVec2::new(x, y), wrap)))
                    };
                    let [top, bottom] = [0, 1].map(|y| texel(0, y).lerp(texel(1, y), share.x));
                    relative_error(color, top.lerp(bottom, share.y), 1.0)
                });
                assert_below(&format!("{wrap:?}, {filter:?}"), 0.01, errors);
            }
        }
    });
}

#[test]
fn each_slot_has_its_own_coordinates_and_transform() {
    let mut mesh = card(1.0);
    mesh.uvs[1] = mesh.uvs[0].iter().map(|uv| vec2(1.0 - uv.y, uv.x)).collect();
    let mut world = World::under(Environment::uniform(Vec3::ONE));
    let color = sharp(&mut world.scene, texture([4, 4], ColorSpace::Srgb, marker));
    let occlusion = sharp(&mut world.scene, texture([4, 4], ColorSpace::Linear, marker));
    let material = Material {
        base_color_texture: Some(TextureSlot {
            transform: Affine2::from_scale(Vec2::splat(5.0)),
            ..color
        }),
        occlusion_texture: Some(TextureSlot { uv_set: UvSet::Second, ..occlusion }),
        ..matte(1.0)
    };
    studio([80, 80], |studio| {
        let picture = draw_card(studio, world, mesh, material);
        let errors = picture.pixels().map(|(pixel, actual)| {
            let uv = uv_at(&picture, pixel);
            let color = decoded(marker((uv * 20.0).as_uvec2() % 4));
            let open = f32::from(marker(UVec2::splat(((1.0 - uv.y) * 4.0) as u32))[0]) / 255.0;
            relative_error(actual, color * open, 1.0)
        });
        // The coat reflects about one per cent.
        assert_below("error of a pixel", 0.02, errors);
    });
}

#[test]
fn a_normal_map_leans_as_gltf_says_with_or_without_tangents() {
    let lean = vec3(0.48, 0.36, 0.8);
    let to_light = DVec3::new(0.3, 0.7, 0.6).normalize();
    let plain = card(1.0);
    let bare = MeshData { tangents: Vec::new(), ..plain.clone() };
    let flipped_uvs = bare.uvs[0].iter().map(|uv| vec2(1.0 - uv.x, uv.y)).collect();
    let flipped = MeshData { uvs: [flipped_uvs, Vec::new()], ..bare.clone() };
    let left_handed = MeshData { tangents: vec![Vec3::X.extend(-1.0); 4], ..plain.clone() };
    let cases = [
        (plain, lean),
        (bare, lean),
        (flipped, lean.with_x(-lean.x)),
        (left_handed, lean.with_y(-lean.y)),
    ];
    let brdf = Brdf::of(&matte(1.0));
    studio([9, 9], |studio| {
        let errors = cases.map(|(mesh, normal)| {
            let mut world = World::dark();
            world.light(Light::directional(1.0), to_light);
            let map = world
                .scene
                .add_texture(texture([1, 1], ColorSpace::Linear, |_| normal_texel(lean)));
            let picture = draw_card(
                studio,
                world,
                mesh,
                Material { normal_texture: Some(map.into()), ..matte(1.0) },
            );
            relative_error(
                picture.center(),
                brdf.reflect(normal.as_dvec3(), DVec3::Z, to_light).as_vec3(),
                0.0,
            )
        });
        assert_below("error", 0.015, errors);
    });
}

#[test]
fn more_texture_sizes_than_pages_all_show() {
    let mut world = World::dark();
    let color = |index: u32, right: bool| [20 * index as u8, if right { 255 } else { 0 }, 99, 255];
    for index in 0..12 {
        let size = [4 + 2 * index, 30 - 2 * index];
        let halves = texture(size, ColorSpace::Srgb, |texel| color(index, texel.x >= size[0] / 2));
        let material = shining(world.scene.add_texture(halves).into());
        world.add_for_drawing(
            card(1.0),
            material,
            Transform::at([f64::from(index) - 5.5, 0.0, 0.0]),
        );
    }
    studio([12 * 32, 32], |studio| {
        studio.on_each_route(|studio| {
            let picture = studio.draw(&world.scene, &front_view(1.0));
            let errors = (0..24).map(|half| {
                relative_error(
                    picture.at([half * 16 + 8, 16]),
                    decoded(color(half / 2, half % 2 == 1)),
                    1.0,
                )
            });
            assert_below("error", 0.04, errors);
        });
    });
}

#[test]
fn an_unfiltered_texture_keeps_its_texels_when_it_shares_a_page_with_larger_ones() {
    let mut world = World::dark();
    for side in [7, 32, 64, 96, 128, 160, 192, 224] {
        world.scene.add_texture(texture([side; 2], ColorSpace::Srgb, |_| [255; 4]));
    }
    let slot = sharp(&mut world.scene, texture([4, 4], ColorSpace::Srgb, marker));
    studio([64, 64], |studio| {
        let picture = draw_card(studio, world, card(1.0), shining(slot));
        let errors = (0..16)
            .map(|index| UVec2::new(index % 4, index / 4))
            .map(|texel| relative_error(picture.at(texel * 16 + 8), decoded(marker(texel)), 1.0));
        assert_below("error", 0.01, errors);
    });
}

#[test]
fn a_fine_pattern_fades_to_its_mean_light_in_the_distance() {
    let mut world = World::dark();
    let checks =
        texture([64, 64], ColorSpace::Srgb, |texel| [(texel.element_sum() % 2 * 255) as u8; 4]);
    let slot = TextureSlot {
        transform: Affine2::from_scale(Vec2::splat(2000.0)),
        ..sharp(&mut world.scene, checks)
    };
    world.add_for_drawing(MeshData::plane(200.0), shining(slot), Transform::IDENTITY);
    studio([33, 33], |studio| {
        let picture = studio.draw(&world.scene, &Camera::looking_at([0.0, 1.0, 2.0], DVec3::ZERO));
        assert_below("error of a pixel", 0.02, picture.pixels().map(|(_, color)| color.x - 0.5));
    });
}

#[test]
fn without_mipmaps_the_cells_of_an_atlas_do_not_mix() {
    let mut world = World::dark();
    let checks = texture([64; 2], ColorSpace::Srgb, |at| [(at.element_sum() % 2 * 255) as u8; 4]);
    let slot = TextureSlot { mipmaps: false, ..sharp(&mut world.scene, checks) };
    studio([7, 7], |studio| {
        let picture = draw_card(studio, world, card(1.0), shining(slot));
        assert_below("grey", 0.02, picture.pixels().map(|(_, color)| color.x.min(1.0 - color.x)));
        assert!((10..40).contains(&picture.count(|color| color.x > 0.5)));
    });
}

#[test]
fn filtering_follows_the_footprint_along_each_axis() {
    studio([32, 32], |studio| {
        for axis in [0, 1] {
            let mut world = World::dark();
            // Red stripes of 4 pixels along one axis, and green ones of under half a pixel along the other.
            let stripe = |index: u32| (index / 4 % 2 * 255) as u8;
            let stripes = texture([32, 32], ColorSpace::Linear, |texel| {
                [stripe(texel[axis]), stripe(texel[1 - axis]), 0, 255]
            });
            let transform = Affine2::from_scale(Vec2::splat(9.0) - Vec2::AXES[axis] * 8.0);
            let slot = TextureSlot { transform, ..world.scene.add_texture(stripes).into() };
            let picture = draw_card(studio, world, card(1.0), shining(slot));
            assert_below("aliasing", 0.1, picture.pixels().map(|(_, color)| color.y - 0.5));
            // lavapipe's anisotropic filter cannot be used.
            if studio.gpu().device.adapter_info().device_type != specula::wgpu::DeviceType::Cpu {
                assert_below("blur", 0.25, [picture.at([9, 9]).x, 1.0 - picture.at([13, 13]).x]);
            }
        }
    });
}

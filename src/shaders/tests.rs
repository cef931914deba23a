//! Plans frames for every kind of device, content and setting, with no GPU, and checks each shader
//! that comes up.

use std::collections::HashSet;

use glam::{UVec2, Vec3};
use naga::{back, valid::ValidationFlags};
use wgpu::{
    BindingType, BufferBindingType, Features, Limits, ShaderStages, TextureFormat, TextureUsages,
};

use super::{
    Interface, Variant, interface, link,
    link::{FILES, shared_structs},
};
use crate::{
    frame::{Planner, Request, SceneCopy},
    gpu::Capabilities,
    graph::{Node, Work},
    passes::composite::Output,
    settings::{Raster, Reflections, Tracer},
    shader_types::StructLayout,
    *,
};

fn scenes() -> [Scene; 4] {
    let (mut bare, mut plain, mut rich) = (Scene::new(), Scene::new(), Scene::new());
    for scene in [&mut bare, &mut plain, &mut rich] {
        let mesh = scene.add_mesh(Mesh::new(MeshData::sphere(1.0, 64)).unwrap());
        let material = scene.add_material(Material::default()).unwrap();
        for x in 0..8 {
            scene.spawn(mesh, material, Transform::at([x.into(), 0.0, 0.0])).unwrap();
        }
        for light in [Light::directional(1.0), Light::point(1.0)] {
            scene.spawn_light(light, Transform::at([0.0, 3.0, 0.0])).unwrap();
        }
    }
    rich.set_environment(Panorama::new(2, 1, vec![1.0; 6]).unwrap()).unwrap();
    let mut shape = MeshData::sphere(1.0, 64);
    let positions = vec![Vec3::X; shape.positions.len()];
    shape.morph_targets.push(MorphTarget { positions, ..Default::default() });
    let mesh = rich.add_mesh(Mesh::new(shape).unwrap());
    for (alpha_mode, double_sided) in [
        (AlphaMode::Mask { cutoff: 0.5 }, false),
        (AlphaMode::Opaque, true),
        (AlphaMode::Blend, true),
    ] {
        let material = rich
            .add_material(Material { alpha_mode, double_sided, ..Material::default() })
            .unwrap();
        rich.spawn(mesh, material, Transform::IDENTITY).unwrap();
    }
    plain.set_fog(Fog::uniform(0.01)).unwrap();
    let node = rich.add_node(None, Transform::IDENTITY).unwrap();
    rich.add_fog_volume(node, FogVolume::new(FogShape::Box, 1.0)).unwrap();
    let paint = rich.add_material(Material { unlit: true, ..Material::default() }).unwrap();
    rich.add_decal(node, Decal::new(paint)).unwrap();
    rich.add_lines(node, Lines::axes(1.0)).unwrap();
    let mut wet = Scene::new();
    let pane = wet.add_mesh(Mesh::new(MeshData::plane(1.0)).unwrap());
    let glass = wet.add_material(Material::glass([1.0; 3], 0.0)).unwrap();
    let node = wet.spawn(pane, glass, Transform::IDENTITY).unwrap();
    wet.add_water(node, Water::new([1.0; 2])).unwrap();
    wet.spawn_light(Light::directional(1.0), Transform::IDENTITY).unwrap();
    wet.set_fog(Fog::uniform(0.01)).unwrap();
    let ball = "fn sdf(point: vec3f, parameters: vec4f) -> f32 { return length(point) - 1.0; }";
    let node = rich.add_node(None, Transform::IDENTITY).unwrap();
    rich.add_sdf(node, Sdf::new(DistanceFunction::new(ball).unwrap(), [1.0; 3], paint)).unwrap();
    add_emitters(&mut plain, &mut rich);
    [bare, plain, rich, wet]
}

fn add_emitters(plain: &mut Scene, rich: &mut Scene) {
    let white = Texture::from_rgba8(1, 1, ColorSpace::Srgb, vec![255; 4]).unwrap();
    let smoke = ParticleLook { texture: Some(rich.add_texture(white)), ..ParticleLook::default() };
    for (scene, look) in [(plain, ParticleLook::glowing(0.1, Vec3::ONE)), (rich, smoke)] {
        let node = scene.add_node(None, Transform::IDENTITY).unwrap();
        scene.add_emitter(node, Emitter { rate: 10.0, look, ..Emitter::default() }).unwrap();
    }
}

fn settings() -> Vec<Settings> {
    let mut graded = Settings {
        tracer: Tracer::Pipeline,
        unified_gbuffer: false,
        occlusion: false,
        repeatable: true,
        raster: Raster::Compute,
        ..Settings::default()
    };
    graded.grading.lut =
        Some(Lut::from_cube(&format!("LUT_3D_SIZE 2\n{}", "0 0 0\n".repeat(8))).unwrap());
    let upscaled = Settings { upscale: 0.5, raster: Raster::Compute, ..Settings::default() };
    (graded.ssao, graded.ssgi) = (false, false);
    graded.shadows.update = settings::ShadowUpdate::Always;
    let occluded = Settings { ssgi: false, unified_gbuffer: false, ..Settings::default() };
    let inspected =
        Settings { debug_view: settings::DebugView::Reflections, ..Settings::default() };
    let plain = Settings { reflections: Reflections::Off, fog: false, ..Settings::default() };
    vec![plain, Settings::default(), graded, upscaled, occluded, inspected]
}

/// Moves one object of several, so that shadow maps are drawn in parts.
fn stir(scene: &mut Scene, size: f32) {
    let node = scene.objects.at(0).unwrap().object.node;
    let height = scene.node(node).unwrap().transform.translation.y;
    let swollen = Transform::at([0.0, 0.1 - height, 0.0]).with_scale([size; 3]);
    scene.set_transform(node, swollen).unwrap();
}

/// The nodes of many frames on this device.
fn nodes(capabilities: &Capabilities) -> Vec<Node> {
    use TextureFormat::*;
    let mut nodes = Vec::new();
    let pass = CustomPass::at(PassPoint::AfterOpaque);
    let custom_passes = [false, true].map(|needs_normals| {
        (CustomPassId(needs_normals.into()), CustomPass { needs_normals, ..pass })
    });
    for scene in &mut scenes() {
        for settings in &settings() {
            let (mut planner, mut copy) = (Planner::default(), SceneCopy::default());
            for format in [Rgba8Unorm, Bgra8UnormSrgb, Rgba16Float, Rgba32Float] {
                let output = Output::new(UVec2::splat(64), format, TextureUsages::all()).unwrap();
                // The last frame moves.
                let camera =
                    &Camera::looking_at([f64::from(format == Rgba32Float), 2.0, 8.0], [0.0; 3]);
                let asks = format == Rgba16Float;
                stir(scene, if settings.ssgi { 8.0 } else { 1.0 });
                let request = Request {
                    scene,
                    camera,
                    settings,
                    capabilities,
                    output,
                    wanted: targets::Wanted { depth: asks, normals: asks, ids: asks },
                    picks: if asks { &[UVec2::ZERO] } else { &[] },
                    custom_passes: &custom_passes,
                    seconds: 0.1,
                    cut: false,
                };
                nodes.extend(planner.plan(&request, &mut copy).unwrap().graph.nodes);
            }
        }
    }
    nodes.retain(|node| !matches!(node.work, Work::Copy(..)));
    nodes
}

fn web() -> Capabilities {
    Capabilities::new(Features::empty(), &Limits::defaults())
}

fn cramped() -> Capabilities {
    Capabilities { max_buffer_size: 1024, software: true, stale_cube_seams: true, ..web() }
}

fn all_nodes() -> Vec<Node> {
    let limits = Limits {
        max_storage_buffers_per_shader_stage: 31,
        max_ray_recursion_depth: 1,
        ..Limits::defaults()
    };
    let limits = limits.using_minimum_supported_acceleration_structure_values();
    [web(), cramped(), Capabilities::new(Features::all(), &limits)].iter().flat_map(nodes).collect()
}

fn variants(nodes: &[Node]) -> HashSet<&Variant> {
    nodes.iter().map(|node| &node.shader).collect()
}

#[test]
fn every_shader_validates_and_translates_to_spirv_msl_and_hlsl() {
    let nodes = all_nodes();
    let mut reached = HashSet::new();
    for variant in variants(&nodes) {
        let linked = link(variant);
        let (module, info) = interface::analyse(&linked.source, ValidationFlags::all());
        reached.extend(linked.modules);

        let spirv = back::spv::Options { lang_version: (1, 5), ..Default::default() };
        let spirv = back::spv::write_vec(&module, &info, &spirv, None).map(drop);
        // Only Vulkan has ray-tracing pipelines.
        if variant.flags.contains(&"PIPELINE") {
            spirv.unwrap();
            continue;
        }
        let msl = back::msl::Options { lang_version: (3, 1), ..Default::default() };
        let msl = back::msl::write_string(&module, &info, &msl, &Default::default());
        let hlsl = back::hlsl::Options {
            shader_model: back::hlsl::ShaderModel::V6_6,
            ..Default::default()
        };
        let hlsl = back::hlsl::Writer::new(String::new(), &hlsl, &Default::default())
            .write(&module, &info, None);
        let errors = [
            spirv.err().map(|error| error.to_string()),
            msl.map(|(_, info)| {
                info.entry_point_names.into_iter().find_map(|name| Some(name.err()?.to_string()))
            })
            .unwrap_or_else(|error| Some(error.to_string())),
            hlsl.map(|info| {
                info.entry_point_names.into_iter().find_map(|name| Some(name.err()?.to_string()))
            })
            .unwrap_or_else(|error| Some(error.to_string())),
        ];
        assert_eq!(errors, [None, None, None], "{variant:?}");
    }
    let missed: Vec<_> =
        FILES.iter().map(|(name, _)| name).filter(|name| !reached.contains(*name)).collect();
    assert!(missed.is_empty(), "no planned frame uses {missed:?}");

    // Both sides of each `#if` must have been compiled.
    for (file, text) in FILES {
        let users: Vec<_> =
            variants(&nodes).into_iter().filter(|it| link(it).modules.contains(file)).collect();
        for flag in text.lines().filter_map(|line| line.strip_prefix("#if ")) {
            let set =
                users.iter().filter(|it| it.flags.contains(&flag.trim_start_matches('!'))).count();
            assert!(0 < set && set < users.len(), "{file} has one side of {flag} untested");
        }
    }
}

#[test]
fn struct_layouts_agree_with_naga() {
    let nodes = all_nodes();
    let shared = shared_structs();
    let params = nodes.iter().filter_map(|node| node.shader.params);
    let all: Vec<_> = params.chain(shared.iter().copied()).collect();
    let layouts: HashSet<&StructLayout> = all.iter().copied().collect();
    // Layouts are told apart by name, so of two namesakes one would go unchecked.
    for layout in all {
        assert_eq!(layouts.get(layout).unwrap().declaration(), layout.declaration());
    }
    let source: String = layouts.iter().map(|layout| layout.declaration()).collect();
    let (module, _) = interface::analyse(&source, ValidationFlags::all());
    for layout in layouts {
        let found = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(layout.name));
        let Some((_, naga::Type { inner: naga::TypeInner::Struct { members, span }, .. })) = found
        else {
            panic!("{} is not declared", layout.name)
        };
        let in_wgsl: Vec<_> =
            members.iter().map(|member| member.offset as usize).chain([*span as usize]).collect();
        let in_rust: Vec<_> =
            layout.fields.iter().map(|field| field.offset).chain([layout.size]).collect();
        assert_eq!(in_wgsl, in_rust, "{}", layout.name);
    }
}

#[test]
fn nodes_declare_all_that_their_shaders_read_and_write() {
    let nodes = all_nodes();
    for variant in variants(&nodes) {
        let interface = Interface::of(&link(variant).source);
        let supplied =
            |slot: &&super::Slot| slot.name == "params" || slot.name.ends_with("_sampler");
        for slot in interface.slots.iter().filter(|slot| !supplied(slot)) {
            for node in nodes.iter().filter(|node| node.shader == *variant) {
                let binding = node.bindings.iter().rfind(|binding| binding.name == slot.name);
                let writes = binding.map(|binding| binding.writes);
                assert_eq!(writes, Some(slot.writes), "`{}` of {}", slot.name, variant.module);
            }
        }
    }
}

#[test]
fn web_shaders_need_no_optional_feature_and_keep_to_default_limits() {
    let limits = Limits::defaults();
    let nodes = [web(), cramped()].iter().flat_map(nodes).collect::<Vec<_>>();
    for variant in variants(&nodes) {
        let source = link(variant).source;
        let module = naga::front::wgsl::parse_str(&source).unwrap();
        let core = naga::valid::Capabilities::default();
        naga::valid::Validator::new(ValidationFlags::all(), core).validate(&module).unwrap();
        let slots = Interface::of(&source).slots;
        for stage in [ShaderStages::VERTEX, ShaderStages::FRAGMENT, ShaderStages::COMPUTE] {
            let mut room = [
                limits.max_storage_buffers_per_shader_stage,
                limits.max_storage_textures_per_shader_stage,
                limits.max_sampled_textures_per_shader_stage,
                limits.max_uniform_buffers_per_shader_stage,
            ];
            for slot in slots.iter().filter(|slot| slot.entry.visibility.contains(stage)) {
                let kind = match slot.entry.ty {
                    BindingType::Buffer { ty: BufferBindingType::Storage { .. }, .. } => 0,
                    BindingType::StorageTexture { .. } => 1,
                    BindingType::Texture { .. } => 2,
                    BindingType::Buffer { .. } => 3,
                    _ => continue,
                };
                room[kind] = room[kind]
                    .checked_sub(1)
                    .unwrap_or_else(|| panic!("{variant:?} has no room for {}", slot.name));
            }
        }
    }
}

#[test]
#[ignore = "web/test/shaders.test.js runs it, and has a browser compile what it writes"]
fn write_the_shaders_that_a_browser_can_meet() {
    let limits = Limits { max_storage_buffers_per_shader_stage: 31, ..Limits::defaults() };
    let generous = Capabilities::new(Features::all_webgpu_mask(), &limits);
    let nodes: Vec<_> = [web(), cramped(), generous].iter().flat_map(nodes).collect();
    let shaders = variants(&nodes).into_iter().map(|variant| {
        let name = format!("{} {:?}", variant.module, variant.flags);
        serde_json::json!({ "name": name, "code": link(variant).source })
    });
    let path = std::env::var("SPECULA_SHADER_LIST").expect("it names the file to write");
    std::fs::write(path, serde_json::Value::from_iter(shaders).to_string()).unwrap();
}

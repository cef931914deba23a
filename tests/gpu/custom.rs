//! A caller's passes: what they are given, and what becomes of what they write.

use std::sync::{Arc, Mutex};

use specula::{
    Camera, CustomPass, Error, Fog, MeshData, PassFrame, PassId, PassPoint, Transform,
    glam::{DVec3, Quat, UVec2, Vec2, Vec3, vec3},
    wgpu,
};

use crate::support::*;

/// Draws `expression`, which can use the pixel's `color`, `depth` and `normal`, into the output.
fn paint(expression: &str, frame: PassFrame) {
    let source = format!(
        "@group(0) @binding(0) var colors: texture_2d<f32>;
        @group(0) @binding(1) var depths: texture_2d<f32>;
        @group(0) @binding(2) var normals: texture_2d<f32>;
        @vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {{
            return vec4f(vec2f(vec2u(i & 1u, i >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
        }}
        @fragment fn paint(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            let color = textureLoad(colors, vec2u(at.xy), 0).rgb;
            let depth = textureLoad(depths, vec2u(at.xy), 0).x;
            let normal = textureLoad(normals, vec2u(at.xy), 0);
            return vec4f({expression}, 1.0);
        }}"
    );
    let (device, source) = (frame.device, wgpu::ShaderSource::Wgsl(source.into()));
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let (entry_point, compilation_options) = (None, wgpu::PipelineCompilationOptions::default);
    let targets = &[Some(PassFrame::COLOR_FORMAT.into())];
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point,
            compilation_options: compilation_options(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point,
            compilation_options: compilation_options(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let views = [frame.color, frame.depth, frame.normals.unwrap_or(frame.color)];
    let entries = [0, 1, 2].map(|binding| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::TextureView(views[binding as usize]),
    });
    let (layout, entries) = (&pipeline.get_bind_group_layout(0), &entries);
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
    let (view, ops) = (frame.output, Default::default());
    let target =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    let color_attachments = &[Some(target)];
    let descriptor = wgpu::RenderPassDescriptor { color_attachments, ..Default::default() };
    let mut pass = frame.encoder.begin_render_pass(&descriptor);
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.draw(0..3, 0..1);
}

#[test]
fn depth_normals_and_camera_agree_with_ray_casts() {
    studio([48, 32], |studio| {
        studio.route = Route::WebGpu;
        let mut world = World::dark();
        let turned = Transform::at([1e6, 0.0, 0.0]).with_rotation(Quat::from_rotation_y(0.5));
        world.add(MeshData::cuboid(Vec3::ONE), matte(0.5), turned);
        let camera = orthographic(Camera::looking_at([1e6, 2.0, 3.0], turned.translation), 2.0);
        let seen = Arc::new(Mutex::new(None));
        let mut draw = |expression: &'static str| {
            let pass = CustomPass { needs_normals: true, ..CustomPass::at(PassPoint::AfterOpaque) };
            let seen = seen.clone();
            let id = studio.renderer().add_pass(pass, move |frame| {
                *seen.lock().unwrap() = Some(frame.camera);
                paint(expression, frame);
            });
            let picture = studio.draw(&world.scene, &camera);
            studio.renderer().remove_pass(id).unwrap();
            picture
        };
        let (normals, depths) = (draw("normal.xyz * 0.5 + 0.5"), draw("vec3f(depth)"));
        let (seen, size) = (seen.lock().unwrap().unwrap(), normals.size);
        let errors = world.hits(&camera, size).flat_map(|(pixel, hit)| {
            let ndc = ((pixel.as_vec2() + 0.5) / size.as_vec2() - 0.5) * Vec2::new(2.0, -2.0);
            let point =
                seen.clip_from_relative.inverse().project_point3(ndc.extend(depths.at(pixel).x));
            let normal = normals.at(pixel) * 2.0 - 1.0;
            [
                (seen.position + point.as_dvec3()).distance(hit.position) as f32,
                normal.distance(hit.normal.as_vec3()),
            ]
        });
        assert_below("position and normal", 0.005, errors);
    });
}

#[test]
fn passes_run_at_their_points_and_are_timed_apart() {
    studio([32, 16], |studio| {
        let mut world = World::dark();
        world.add(card(100.0), glowing(vec3(1.0, 0.0, 0.0)), Transform::IDENTITY);
        world.scene.set_fog(Fog::uniform(0.1)).unwrap();
        let camera = orthographic(Camera::looking_at([0.0, 0.0, 10.0], DVec3::ZERO), 1.0);
        (studio.settings.fog, studio.settings.upscale) = (true, 0.5);
        let renderer = studio.renderer();
        let ids = [
            renderer.add_pass(CustomPass::at(PassPoint::AfterAntiAliasing), |frame| {
                assert_eq!([frame.size, frame.camera.render_size * 2], [UVec2::new(32, 16); 2]);
            }),
            renderer.add_pass(CustomPass::at(PassPoint::AfterTransparent), |frame| {
                paint("vec3f(color.rg, 0.5)", frame);
            }),
            renderer.add_pass(CustomPass::at(PassPoint::AfterOpaque), |frame| {
                paint("color.rrb", frame)
            }),
        ];
        let picture = studio.draw(&world.scene, &camera);
        let times = ids.map(|id| studio.renderer().custom_pass_time(id));
        let last_pass =
            studio.renderer().pass_times().iter().position(|it| it.pass == PassId::Composite);
        ids.into_iter().for_each(|id| studio.renderer().remove_pass(id).unwrap());

        // Fog dims what the first pass wrote, and not what the second did.
        let dimmed = (-1.0f32).exp();
        assert_below("colour", 0.01, [picture.center().distance(vec3(dimmed, dimmed, 0.5))]);
        assert!(times.iter().all(|time| time.is_some_and(|ms| ms > 0.0) == last_pass.is_some()));
        assert!(matches!(studio.renderer().remove_pass(ids[0]), Err(Error::Invalid { .. })));
        studio.renderer().cut();
        assert_eq!(studio.draw(&world.scene, &camera).center().y, 0.0);
    });
}

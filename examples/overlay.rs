//! Draws the demo into textures of your own on a device of your own, then a ribbon on top with a
//! plain render pass. specula's depth hides the part that is behind things. Saves `overlay.png`.

use specula::{
    Renderer, Scene, Targets,
    demo::Demo,
    headless::Gpu,
    wgpu::{self, util::DeviceExt},
};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
const SIZE: [u32; 2] = [640, 360];

const RIBBON: &str = "
@group(0) @binding(0) var<uniform> clip_from_world: mat4x4f;

@vertex
fn project(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let angle = f32(index / 2u) * 0.1;
    let height = 0.5 + 0.1 * angle + 0.08 * f32(index % 2u);
    return clip_from_world * vec4f(1.6 * cos(angle), height, 1.6 * sin(angle), 1.0);
}

@fragment
fn paint() -> @location(0) vec4f {
    return vec4f(0.0, 1.0, 0.4, 1.0);
}";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) =
        pollster::block_on(adapter.request_device(&specula::device_descriptor(&adapter)))?;
    let texture = |format| {
        device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    };
    let (color, depth) = (&texture(FORMAT), &texture(Targets::DEPTH_FORMAT));
    let ribbon = ribbon_pipeline(&device);

    let mut scene = Scene::new();
    let camera = Demo::add_to(&mut scene)?.camera();
    let mut renderer = Renderer::new(&device, &queue);
    renderer.settings.upscale = 0.5;
    for _ in 0..16 {
        let frame =
            renderer.render(&scene, &camera, Targets { depth: Some(depth), ..color.into() })?;
        let matrix = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::bytes_of(&frame.view.clip_from_world()),
            usage: wgpu::BufferUsages::UNIFORM,
        });
        queue.submit([draw_on_top(&device, &ribbon, &matrix, [color, depth])]);
    }

    let texels: Vec<u8> = Gpu { device, queue }.read(color)?;
    Ok(image::save_buffer("overlay.png", &texels, SIZE[0], SIZE[1], image::ColorType::Rgba8)?)
}

fn ribbon_pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(RIBBON.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: Targets::DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            // Depth is reversed: what is nearer has more.
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn draw_on_top(
    device: &wgpu::Device,
    pipeline: &wgpu::RenderPipeline,
    matrix: &wgpu::Buffer,
    targets: [&wgpu::Texture; 2],
) -> wgpu::CommandBuffer {
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource: matrix.as_entire_binding() }],
    });
    let [color, depth] = targets.map(|texture| texture.create_view(&Default::default()));
    let mut encoder = device.create_command_encoder(&Default::default());
    // Both attachments are loaded, not cleared.
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &color,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Load,
                store: wgpu::StoreOp::Store,
            }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.draw(0..380, 0..1);
    drop(pass);
    encoder.finish()
}

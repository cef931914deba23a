//! Draws egui's meshes. egui's own painter is built on another version of wgpu.

use std::collections::HashMap;

use egui::{
    ClippedPrimitive, ImageData, Rect, TextureId, TexturesDelta, Vec2,
    epaint::{ImageDelta, Primitive, Vertex},
};
use specula::{
    headless::Gpu,
    wgpu::{self, BufferUsages, util::DeviceExt},
};

/// What egui calls the scene's picture.
pub const PICTURE: TextureId = TextureId::User(0);

/// What one run of egui has made.
pub struct Painting {
    pub primitives: Vec<ClippedPrimitive>,
    pub pixels_per_point: f32,
}

pub struct Painter {
    gpu: Gpu,
    for_widgets: wgpu::RenderPipeline,
    for_picture: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    textures: HashMap<TextureId, wgpu::Texture>,
}

impl Painter {
    /// `format` must not be an sRGB one.
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let module = gpu.device.create_shader_module(wgpu::include_wgsl!("painter.wgsl"));
        let pipeline = |fragment| {
            gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("egui"),
                layout: None,
                vertex: wgpu::VertexState {
                    module: &module,
                    entry_point: None,
                    compilation_options: Default::default(),
                    buffers: &[Some(wgpu::VertexBufferLayout {
                        array_stride: size_of::<Vertex>() as u64,
                        step_mode: wgpu::VertexStepMode::Vertex,
                        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
                    })],
                },
                fragment: Some(wgpu::FragmentState {
                    module: &module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                        ..format.into()
                    })],
                }),
                primitive: Default::default(),
                depth_stencil: None,
                multisample: Default::default(),
                multiview_mask: None,
                cache: None,
            })
        };
        Self {
            gpu: gpu.clone(),
            for_widgets: pipeline("fragment"),
            for_picture: pipeline("picture"),
            sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            }),
            textures: HashMap::new(),
        }
    }

    /// Without a `target`, it still keeps up with egui's textures.
    pub fn paint(
        &mut self,
        target: Option<&wgpu::Texture>,
        painting: &Painting,
        picture: &wgpu::Texture,
        mut changes: TexturesDelta,
    ) {
        for (id, deltas) in changes.set.drain() {
            deltas.iter().for_each(|delta| self.upload(id, delta));
        }
        self.textures.insert(PICTURE, picture.clone());
        if let Some(target) = target {
            self.draw(target, painting);
        }
        changes.free.drain().for_each(|id| _ = self.textures.remove(&id));
    }

    fn upload(&mut self, id: TextureId, delta: &ImageDelta) {
        let ImageData::Color(image) = &delta.image;
        let [width, height] = image.resolution().map(|side| side as u32);
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        if delta.is_whole() {
            let texture = self.gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: Some("egui"),
                size,
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: wgpu::TextureFormat::Rgba8Unorm,
                usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
                view_formats: &[],
                texture_binding_view_dimension: None,
            });
            self.textures.insert(id, texture);
        }
        let [x, y] = delta.pos.unwrap_or_default().map(|at| at as u32);
        let origin = wgpu::Origin3d { x, y, z: 0 };
        let place = wgpu::TexelCopyTextureInfo { origin, ..self.textures[&id].as_image_copy() };
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(width * 4), ..Default::default() };
        self.gpu.queue.write_texture(place, image.as_raw(), layout, size);
    }

    fn draw(&self, target: &wgpu::Texture, painting: &Painting) {
        let device = &self.gpu.device;
        let size = Vec2::new(target.width() as f32, target.height() as f32);
        let to_clip = Vec2::new(2.0, -2.0) * painting.pixels_per_point / size;
        let (mut vertices, mut indices, mut draws) = (Vec::new(), Vec::new(), Vec::new());
        for ClippedPrimitive { clip_rect, primitive } in &painting.primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let clip = *clip_rect * painting.pixels_per_point;
            let clip = Rect::from_min_max(clip.min.round(), clip.max.round())
                .intersect(Rect::from_min_size(Default::default(), size));
            if clip.is_positive() {
                let (first, base) = (indices.len() as u32, vertices.len() as u32);
                indices.extend(mesh.indices.iter().map(|index| base + index));
                vertices.extend(mesh.vertices.iter().map(|&vertex| {
                    let pos = egui::pos2(-1.0, 1.0) + vertex.pos.to_vec2() * to_clip;
                    Vertex { pos, ..vertex }
                }));
                draws.push((clip, mesh.texture_id, first..indices.len() as u32));
            }
        }
        if indices.is_empty() {
            return;
        }
        let buffer = |contents, usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("egui"),
                contents,
                usage,
            })
        };
        let vertices = buffer(bytemuck::cast_slice(&vertices), BufferUsages::VERTEX);
        let indices = buffer(bytemuck::cast_slice(&indices), BufferUsages::INDEX);

        let mut encoder = device.create_command_encoder(&Default::default());
        let backdrop = wgpu::Color { r: 0.2, g: 0.2, b: 0.2, a: 1.0 };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("egui"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(backdrop), ..Default::default() },
            })],
            ..Default::default()
        });
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for (clip, texture, range) in draws {
            let pipeline = if texture == PICTURE { &self.for_picture } else { &self.for_widgets };
            let [x, y, width, height] =
                [clip.left(), clip.top(), clip.width(), clip.height()].map(|it| it as u32);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &self.bind(pipeline, &self.textures[&texture]), &[]);
            pass.set_scissor_rect(x, y, width, height);
            pass.draw_indexed(range, 0, 0..1);
        }
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
    }

    fn bind(&self, pipeline: &wgpu::RenderPipeline, texture: &wgpu::Texture) -> wgpu::BindGroup {
        let view = texture.create_view(&Default::default());
        let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
        self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("egui"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                entry(0, wgpu::BindingResource::TextureView(&view)),
                entry(1, wgpu::BindingResource::Sampler(&self.sampler)),
            ],
        })
    }
}

//! Inserts a compute pass that inks the creases and outlines of the demo scene.
//!
//!     cargo run --example custom_pass -- inked.png

use specula::{
    CustomPass, PassFrame, PassPoint, Scene,
    demo::Demo,
    headless::{DeviceLimits, Gpu, Headless},
    wgpu,
};

const INK: &str = "
@group(0) @binding(0) var color: texture_2d<f32>;
@group(0) @binding(1) var depth: texture_2d<f32>;
@group(0) @binding(2) var normals: texture_2d<f32>;
@group(0) @binding(3) var output: texture_storage_2d<rgba16float, write>;

fn surface(pixel: vec2i) -> vec4f {
    let inside = clamp(pixel, vec2i(), vec2i(textureDimensions(depth)) - 1);
    return vec4f(textureLoad(normals, inside, 0).xyz, textureLoad(depth, inside, 0).x);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let at = vec2i(thread.xy);
    let around = surface(at + vec2(1, 0)) + surface(at - vec2(1, 0))
        + surface(at + vec2(0, 1)) + surface(at - vec2(0, 1));
    // Zero on a plane, where both normals and depth are linear.
    let bend = around - 4.0 * surface(at);
    let is_edge = length(bend.xyz) > 0.5 || abs(bend.w) > 0.01 * around.w;
    if is_edge && all(thread.xy < textureDimensions(output)) {
        textureStore(output, at, vec4f(0.05 * textureLoad(color, at, 0).rgb, 1.0));
    }
}";

fn ink(pipeline: &wgpu::ComputePipeline, frame: PassFrame) {
    let views = [frame.color, frame.depth, frame.normals.expect("it asked for them"), frame.output];
    let entries = (0..).zip(views).map(|(binding, view)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::TextureView(view),
    });
    let group = frame.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries.collect::<Vec<_>>(),
    });
    let mut pass = frame.encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(frame.size.x.div_ceil(8), frame.size.y.div_ceil(8), 1);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::open(DeviceLimits::Native)?;
    let source = wgpu::ShaderSource::Wgsl(INK.into());
    let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &gpu
            .device
            .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let mut headless = Headless::new(&gpu, [640, 360], wgpu::TextureFormat::Rgba8Unorm)?;
    // Before anti-aliasing, so that the ink is smoothed too.
    let pass = CustomPass { needs_normals: true, ..CustomPass::at(PassPoint::AfterTransparent) };
    let id = headless.renderer.add_pass(pass, move |frame| ink(&pipeline, frame));

    let mut scene = Scene::new();
    let camera = Demo::add_to(&mut scene)?.camera();
    headless.renderer.set_time_step(0.0);
    for _ in 0..16 {
        headless.render_and_wait(&scene, &camera)?;
    }
    let path = std::env::args().nth(1).unwrap_or("inked.png".into());
    headless.save_png(path)?;
    if let Some(time) = headless.renderer.custom_pass_time(id) {
        println!("the pass took {time:.3} ms");
    }
    Ok(())
}

//! Two views of one scene that share its copy on the GPU, saved as `front.png` and `above.png`.

use specula::{
    Camera, Scene,
    demo::Demo,
    headless::{DeviceLimits, Gpu, Headless},
    wgpu::TextureFormat,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let demo = Demo::add_to(&mut scene)?;

    let gpu = Gpu::open(DeviceLimits::Native)?;
    let mut front = Headless::new(&gpu, [640, 360], TextureFormat::Rgba8Unorm)?;
    let mut above = Headless::new(&gpu, [256, 256], TextureFormat::Rgba8Unorm)?;
    above.renderer = front.renderer.another_view();
    above.renderer.settings.bloom = false;

    let overhead = Camera::looking_at([0.0, 20.0, 1.0], [0.0; 3]);
    for (view, camera, file) in
        [(&mut front, demo.camera(), "front.png"), (&mut above, overhead, "above.png")]
    {
        let report = view.render(&scene, &camera)?;
        println!("{file} uploaded {} KiB", report.uploaded_bytes >> 10);
        view.save_png(file)?;
    }
    Ok(())
}

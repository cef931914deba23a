//! Asks what some pixels show, as an application does when it gets a click.

use specula::{
    Camera, Material, Mesh, MeshData, Scene, Transform,
    headless::{DeviceLimits, Gpu, Headless},
    wgpu::TextureFormat,
};

fn main() -> specula::Result {
    let mut scene = Scene::new();
    let ball = scene.add_mesh(Mesh::new(MeshData::sphere(1.0, 32))?);
    let paint = scene.add_material(Material::default())?;
    let left = scene.spawn(ball, paint, Transform::at([-1.5, 0.0, 0.0]))?;
    scene.spawn(ball, paint, Transform::at([1.5, 0.0, 0.0]))?;
    let camera = Camera::looking_at([0.0, 0.0, 5.0], [0.0; 3]);

    let gpu = Gpu::open(DeviceLimits::Native)?;
    let mut headless = Headless::new(&gpu, [160, 90], TextureFormat::Rgba8Unorm)?;
    for click in [[45, 45], [80, 45], [115, 35]] {
        headless.renderer.pick(click);
    }
    // The frame loop. Nothing in it waits: the answers come a frame or two later.
    while headless.renderer.pending_picks() > 0 {
        headless.render(&scene, &camera)?;
        while let Some(pick) = headless.renderer.picked(&scene) {
            let Some(hit) = pick.hit else {
                println!("{} shows the sky", pick.pixel);
                continue;
            };
            let which = if hit.node == left { "left" } else { "right" };
            println!("{} shows the {which} ball at {:.2}", pick.pixel, hit.position);
        }
    }
    Ok(())
}

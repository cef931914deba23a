//! The README's example: a golden ball on a floor, drawn without a window and saved as `ball.png`.

use specula::{
    Camera, Light, Material, Mesh, MeshData, Scene, Transform,
    headless::{DeviceLimits, Gpu, Headless},
    wgpu::TextureFormat,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let ball = scene.add_mesh(Mesh::new(MeshData::sphere(1.0, 64))?);
    let gold = scene.add_material(Material::metal([1.0, 0.77, 0.34], 0.2))?;
    scene.spawn(ball, gold, Transform::at([0.0, 1.0, 0.0]))?;
    let floor = scene.add_mesh(Mesh::new(MeshData::plane(50.0))?);
    let paint = scene.add_material(Material::dielectric([0.5; 3], 0.6))?;
    scene.spawn(floor, paint, Transform::IDENTITY)?;
    scene.spawn_light(
        Light::directional(1000.0),
        Transform::at([2.0, 3.0, 1.0]).looking_at([0.0; 3]),
    )?;
    let camera = Camera::looking_at([0.0, 2.0, 5.0], [0.0, 1.0, 0.0]);

    let gpu = Gpu::open(DeviceLimits::Native)?;
    let mut headless = Headless::new(&gpu, [640, 360], TextureFormat::Rgba8Unorm)?;
    headless.render_still(&scene, &camera, 0.0)?;
    Ok(headless.save_png("ball.png")?)
}

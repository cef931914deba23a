//! A renderer follows a scene's changes, and uploads only those.

use specula::{
    ColorSpace, Material, Mesh, Scene, Transform,
    glam::{DVec3, Vec3},
};

use crate::support::*;

#[test]
fn a_material_that_arrives_later_shows_in_its_first_frame() {
    let mut world = World::dark();
    studio([8, 8], |studio| {
        for (depth, color) in (0..).zip(Vec3::AXES) {
            let texel = (color * 255.0).extend(255.0).to_array().map(|value| value as u8);
            let map = world.scene.add_texture(texture([4, 4], ColorSpace::Srgb, |_| texel));
            let material = Material { emissive_texture: Some(map.into()), ..glowing(Vec3::ONE) };
            world.add_for_drawing(card(2.0), material, Transform::at(DVec3::Z * f64::from(depth)));
            assert!(studio.draw(&world.scene, &front_view(1.0)).center().abs_diff_eq(color, 1e-3));
        }
    });
}

#[test]
fn uploads_follow_the_changes_and_not_the_size_of_the_scene() {
    studio([16, 16], |studio| {
        let [few, many] = [100, 100_000].map(|count| {
            let mut scene = World::dark().scene;
            let (mesh, material) = (
                scene.add_mesh(Mesh::new(card(0.5)).unwrap()),
                scene.add_material(matte(0.5)).unwrap(),
            );
            let place =
                |index| Transform::at([f64::from(index % 300), f64::from(index / 300), 0.0]);
            let nodes: Vec<_> = (0..count)
                .map(|index| scene.spawn(mesh, material, place(index)).unwrap())
                .collect();
            let mut uploaded =
                |scene: &Scene| studio.submit(scene, &front_view(4.0)).uploaded_bytes;
            let [first, _, still] = [(); 3].map(|()| uploaded(&scene));
            scene.set_transform(nodes[50], Transform::at([0.5; 3])).unwrap();
            let moved = uploaded(&scene) - still;
            println!(
                "  {count} objects: {first} bytes at first, {still} when still, {moved} for a move"
            );
            assert!(moved > 0 && moved <= first / count as u64, "a move uploads one record");
            (still, moved)
        });
        assert_eq!(few, many);
        assert!(few.0 < 8192);
    });
}

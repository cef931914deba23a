//! Interpolation, against the formulas of the glTF specification.

use specula::{
    glam::{DVec3, Quat, Vec3, Vec4},
    *,
};

use crate::fixture::*;

/// The transform of the node after each animation is applied at `time`.
fn pose(gltf: &Gltf, time: f32) -> Transform {
    let (mut scene, instance) = gltf.show();
    instance.animations().iter().for_each(|animation| animation.apply(&mut scene, time).unwrap());
    scene.node(instance.node("it").unwrap()).unwrap().transform
}

#[test]
fn steps_and_lines_hold_their_ends_and_leave_other_properties_alone() {
    let mut gltf = Gltf::triangle();
    let (times, values) = ([1., 2., 4.], [[2.; 3], [4.; 3], [-4.; 3]]);
    gltf.animate("translation", "LINEAR", &times, values.as_flattened());
    gltf.animate("scale", "STEP", &times, values.as_flattened());
    let cases =
        [(-5., 2., 2.), (1.5, 3., 2.), (2., 4., 4.), (3.5, -2., 4.), (f32::INFINITY, -4., -4.)];
    for (time, line, step) in cases {
        assert_eq!(
            pose(&gltf, time),
            Transform::at(DVec3::splat(line)).with_scale(Vec3::splat(step))
        );
    }
    let (mut scene, instance) = gltf.show();
    let animation = &instance.animations()[1];
    assert_eq!((animation.name(), animation.duration()), ("scale", 4.0));
    assert!(animation.apply(&mut scene, f32::NAN).is_err());
}

#[test]
fn rotations_turn_at_a_steady_rate_along_the_shorter_arc() {
    let mut gltf = Gltf::triangle();
    let keys = [Quat::IDENTITY, -Quat::from_rotation_y(2.8)];
    gltf.animate("rotation", "LINEAR", &[0., 2.], bytemuck::cast_slice(&keys));
    for time in [0.3, 1.0, 1.9] {
        let turned = pose(&gltf, time).rotation * Vec3::Z;
        assert!(turned.abs_diff_eq(Vec3::new((1.4 * time).sin(), 0.0, (1.4 * time).cos()), 1e-5));
    }
}

#[test]
fn a_spline_reproduces_the_cubic_that_its_keys_were_taken_from() {
    let value = |t: f32| Vec4::new(t * t * t, 1.0 - t * t, 2.0 * t, 3.0);
    let slope = |t: f32| Vec4::new(3.0 * t * t, -2.0 * t, 2.0, 0.0);
    let times = [0.5, 1.0, 3.0];
    let mut keys = times.map(|t| [slope(t), value(t), slope(t)]);
    // The first in tangent and the last out tangent are never used.
    (keys[0][0], keys[2][2]) = (Vec4::splat(99.0), Vec4::splat(99.0));
    let vectors: Vec<_> = keys.as_flattened().iter().map(|key| key.truncate()).collect();
    let mut gltf = Gltf::triangle();
    gltf.animate("scale", "CUBICSPLINE", &times, bytemuck::cast_slice(&vectors));
    gltf.animate("rotation", "CUBICSPLINE", &times, bytemuck::cast_slice(&keys));
    for time in [0.0, 0.7, 1.0, 1.6, 2.9, 8.0] {
        let (pose, expected) = (pose(&gltf, time), value(time.clamp(0.5, 3.0)));
        assert!(pose.scale.abs_diff_eq(expected.truncate(), 1e-4));
        assert!(Vec4::from(pose.rotation).abs_diff_eq(expected.normalize(), 1e-5));
    }
}

#[test]
fn each_copy_of_a_model_morphs_on_its_own() {
    let mut gltf = Gltf::triangle();
    let [right, back] =
        [[1., 0., 0.], [0., 0., 1.]].map(|offset| gltf.floats("VEC3", &offset.repeat(3)));
    gltf.primitive()["targets"] = serde_json::json!([{"POSITION": right}, {"POSITION": back}]);
    gltf.animate("weights", "LINEAR", &[0., 1.], &[0., 8., 4., 0.]);
    let (model, mut scene) = (gltf.load().unwrap(), Scene::new());
    let [still, moving] = [(); 2].map(|()| model.add_to(&mut scene).unwrap());
    moving.animations()[0].apply(&mut scene, 0.25).unwrap();
    assert_bounds(&scene, [0.; 3], [2., 1., 6.]);
    scene.remove_node(still.root()).unwrap();
    assert_bounds(&scene, [1., 0., 6.], [2., 1., 6.]);
    assert_eq!(still.animations()[0].apply(&mut scene, 0.0), Err(Error::StaleHandle("object")));
}

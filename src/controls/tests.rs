use glam::{Quat, dvec3};

use super::*;

/// Five radii in front of a ball, with a lens of 90°.
fn facing(center: DVec3, radius: f64) -> Controls {
    let camera = Camera::looking_at(center + DVec3::Z * 5.0 * radius, center);
    let camera = Camera { projection: Projection::perspective(FRAC_PI_2 as f32), ..camera };
    Controls::new(camera, Bounds::around(center, DVec3::splat(radius / 3f64.sqrt())))
}

/// Where a point is in the picture, in heights from its middle, to the right and down.
fn on_screen(camera: Camera, point: DVec3) -> DVec2 {
    let local = camera.rotation.as_dquat().inverse() * (point - camera.position);
    let height = match camera.projection {
        Projection::Perspective { vertical_fov, .. } => {
            -2.0 * local.z * f64::from(vertical_fov / 2.0).tan()
        }
        Projection::Orthographic { height, .. } => height.into(),
    };
    DVec2::new(local.x, -local.y) / height
}

#[test]
fn each_gesture_ends_where_geometry_says_at_any_scale_and_place() {
    type Gesture = fn(&mut Controls);
    let cases: [(Gesture, [f64; 3], [f64; 3]); 7] = [
        (|it| it.orbit([0.5, 0.0]), [-5.0, 0.0, 0.0], [0.0; 3]),
        (|it| it.orbit([0.0, 3.0]), [0.0, 5.0, 0.0], [0.0; 3]),
        (|it| it.look([1.0, 0.0]), [0.0, 0.0, 5.0], [5.0, 0.0, 5.0]),
        (|it| it.pan([0.1, 0.2]), [-1.0, 2.0, 5.0], [-1.0, 2.0, 0.0]),
        (|it| it.dolly(4.0), [0.0, 0.0, 2.5], [0.0; 3]),
        (|it| it.fly([0.2, 0.4, 1.0]), [1.0, 2.0, 0.0], [1.0, 2.0, -5.0]),
        (|it| it.orbit([f32::NAN, 0.0]), [0.0, 0.0, 5.0], [0.0; 3]),
    ];
    for (center, radius) in [(DVec3::ZERO, 1.0), (DVec3::splat(1e6), 1e-3), (DVec3::ZERO, 1e6)] {
        for (gesture, eye, pivot) in cases {
            let mut controls = facing(center, radius);
            gesture(&mut controls);
            let camera = controls.advance(10.0);
            assert!(!controls.is_moving());
            assert!(((camera.position - center) / radius).abs_diff_eq(eye.into(), 1e-4));
            assert!(on_screen(camera, center + DVec3::from(pivot) * radius).length() < 1e-4);
        }
    }
}

#[test]
fn smoothing_keeps_to_the_circle_at_any_frame_rate_and_comes_to_rest() {
    let mut fast = facing(DVec3::ZERO, 1.0);
    fast.orbit([0.9, 0.1]);
    let mut slow = fast.clone();
    for _ in 0..10 {
        assert!((fast.advance(0.005).position.length() - 5.0).abs() < 1e-9);
    }
    assert!(fast.camera().position.abs_diff_eq(slow.advance(0.05).position, 1e-5));
    assert!(fast.is_moving());
    (0..60).for_each(|_| _ = fast.advance(1.0 / 60.0));
    assert!(!fast.is_moving());
}

#[test]
fn focus_turns_on_the_spot_and_the_point_then_stays_in_the_middle() {
    let (mut controls, point) = (facing(DVec3::ZERO, 1.0), dvec3(1.0, -2.0, 0.5));
    controls.focus(point);
    assert!(controls.advance(0.02).position.abs_diff_eq(DVec3::Z * 5.0, 1e-9));
    assert!(on_screen(controls.advance(10.0), point).length() < 1e-6);
    controls.orbit([0.3, 0.2]);
    assert!(on_screen(controls.advance(0.02), point).length() < 1e-6);
}

#[test]
fn a_files_camera_is_kept_until_it_is_moved_and_then_framing_fits() {
    let bounds = Bounds::around(dvec3(3.0, 1.0, -9.0), dvec3(4.0, 1.0, 2.0));
    let lenses = [
        Projection::Perspective { vertical_fov: 0.6, near: Some(0.5) },
        Projection::Orthographic { height: 0.3, depth_range: Some((0.1, 1.0)) },
    ];
    for projection in lenses {
        let rotation = Quat::from_euler(EulerRot::YXZ, 2.0, -0.4, 0.3);
        let camera = Camera { position: DVec3::ONE, rotation, projection };
        let mut controls = Controls::new(camera, bounds);
        assert_eq!(controls.advance(1.0), camera);
        controls.frame(bounds, 0.5);
        let framed = controls.advance(10.0);
        assert!(framed.rotation.abs_diff_eq(rotation, 1e-5));
        let corners = (0..8).map(|bits| {
            let sign = DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }));
            on_screen(framed, bounds.center() + bounds.half_size() * sign).x.abs()
        });
        assert!((0.12..=0.25).contains(&corners.fold(0.0, f64::max)));
    }
}

#[test]
fn no_amount_of_dollying_makes_a_camera_that_cannot_be_drawn() {
    for notches in [1e9, -1e9] {
        let mut controls =
            Controls::new(Camera::looking_at([0.0, 0.0, 3.0], [0.0; 3]), Bounds::EMPTY);
        controls.dolly(notches);
        controls.advance(10.0).validate().unwrap();
        assert!(controls.camera().position.z > 0.0);
    }
}

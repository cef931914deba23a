//! `specula view` in a real window. Where coloured squares appear is checked against a pinhole
//! camera. It needs Xvfb, xdotool and Vulkan's validation layer: add `-- --ignored`.
#![cfg(target_os = "linux")]

mod desktop;

use std::{f32::consts::PI, fs};

use desktop::Desktop;
use image::{Rgb, RgbImage};
use serde_json::{Value, json};
use specula::glam::{Vec2, Vec3, vec2, vec3};
use tempfile::TempDir;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const OUTLINE: [u8; 3] = [255, 179, 0];
const ERROR: [u8; 3] = [255, 120, 110];
const PANEL_WIDTH: f32 = 290.0;

/// The middles of the two squares.
const LEFT: Vec3 = vec3(-1.5, -0.5, 0.0);
const RIGHT: Vec3 = vec3(1.5, -1.0, 1.0);
const EYE: Vec3 = vec3(0.0, 0.0, 5.0);
const VIEW: &str = "squares.gltf --eye 0,0,5 --target 0,0,0 --fov 90 --env 0,0,0 --preset base \
                    --exposure 1 --tonemap none";

/// Two unlit squares, of which the right one is green.
fn squares(left: [u8; 3]) -> Value {
    let material = |color: [u8; 3]| {
        let factor = [color[0] / 255, color[1] / 255, color[2] / 255, 1];
        json!({ "pbrMetallicRoughness": { "baseColorFactor": factor }, "extensions": { "KHR_materials_unlit": {} } })
    };
    let mesh = |material| json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": material }] });
    json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": ["KHR_materials_unlit"],
        "scenes": [{ "nodes": [0, 1] }],
        "nodes": [{ "mesh": 0, "translation": LEFT.to_array() }, { "mesh": 1, "translation": RIGHT.to_array() }],
        "meshes": [mesh(0), mesh(1)],
        "materials": [material(left), material(GREEN)],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 48, "componentType": 5126, "count": 4, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 64 }],
        "buffers": [{ "uri": "squares.bin", "byteLength": 64 }],
    })
}

/// A square's corners, raised by `lift`, and four times for an animation.
fn side_file(lift: f32) -> Vec<u8> {
    let corners = [[-0.3, -0.3], [0.3, -0.3], [-0.3, 0.3], [0.3, 0.3]];
    let corners = corners.into_iter().flat_map(|[x, y]| [x, y + lift, 0.0]);
    corners.chain([0.0, 1.0, 2.0, 3.0]).flat_map(f32::to_le_bytes).collect()
}

fn start(arguments: &str, scale: u32) -> Desktop {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("squares.gltf"), squares(RED).to_string()).unwrap();
    fs::write(folder.path().join("squares.bin"), side_file(0.0)).unwrap();
    Desktop::start(folder, &format!("{VIEW} {arguments}"), scale)
}

/// The middle of all pixels of a colour.
fn find(picture: &RgbImage, color: [u8; 3]) -> Option<Vec2> {
    let matches = |pixel: &Rgb<u8>| pixel.0.iter().zip(color).all(|(a, b)| a.abs_diff(b) < 12);
    let pixels = picture.enumerate_pixels().filter(|(.., pixel)| matches(pixel));
    let places: Vec<_> = pixels.map(|(x, y, _)| vec2(x as f32, y as f32) + 0.5).collect();
    (places.len() > 10).then(|| places.iter().sum::<Vec2>() / places.len() as f32)
}

/// A level camera with a lens of 90°.
#[derive(Clone, Copy)]
struct Pinhole {
    eye: Vec3,
    target: Vec3,
    size: Vec2,
}

impl Pinhole {
    fn project(self, point: Vec3) -> Vec2 {
        let (ahead, ray) = ((self.target - self.eye).normalize(), point - self.eye);
        let right = ahead.cross(Vec3::Y).normalize();
        let across = vec2(ray.dot(right), ray.dot(ahead.cross(right))) / ray.dot(ahead);
        (self.size + across * self.size.y) / 2.0
    }
}

impl Desktop {
    #[track_caller]
    fn shows(&self, what: &str, camera: Pinhole, squares: [([u8; 3], Vec3); 2]) {
        let wanted = squares.map(|(_, point)| camera.project(point));
        self.until(&format!("{what}: {wanted:?}"), || {
            let picture = self.screenshot();
            let found = squares.map(|(color, _)| find(&picture, color));
            let near = |(found, wanted): (&Option<Vec2>, Vec2)| {
                found.is_some_and(|it| it.distance(wanted) < 2.0)
            };
            found.iter().zip(wanted).all(near).then_some(()).ok_or(found)
        });
    }

    #[track_caller]
    fn has(&self, what: &str, color: [u8; 3], wanted: bool) {
        self.until(what, || {
            (find(&self.screenshot(), color).is_some() == wanted).then_some(()).ok_or(!wanted)
        });
    }

    fn drag(&self, button: u32, [x, y]: [i32; 2]) {
        let (x, y) = (150 + x, 200 + y);
        self.xdotool(&format!(
            "mousemove 150 200 mousedown {button} mousemove {x} {y} mouseup {button}"
        ));
    }
}

const FRONT: Pinhole = Pinhole { eye: EYE, target: Vec3::ZERO, size: vec2(320.0, 240.0) };
const SQUARES: [([u8; 3], Vec3); 2] = [(RED, LEFT), (GREEN, RIGHT)];

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_pointer_and_keys_move_the_camera_on_a_dense_display_and_beside_the_panel() {
    let desktop = start("--size 160x120 --no-panel", 2);
    desktop.shows("two pixels to a point", FRONT, SQUARES);
    let after = |what, camera| {
        desktop.shows(what, camera, SQUARES);
        desktop.xdotool("key Home");
        desktop.shows("the first view", FRONT, SQUARES);
    };
    desktop.drag(1, [40, 0]);
    after("a sixth of half a turn", Pinhole { eye: EYE.rotate_y(-PI / 6.0), ..FRONT });
    desktop.drag(3, [24, -12]);
    let shift = vec3(-1.0, -0.5, 0.0);
    after("a pan", Pinhole { eye: EYE + shift, target: shift, ..FRONT });
    // xdotool's wheel is a button, and winit counts both its press and its release.
    desktop.xdotool("click 4");
    after("two notches", Pinhole { eye: EYE / 2f32.sqrt(), ..FRONT });

    let place = FRONT.project(RIGHT);
    desktop.xdotool(&format!("mousemove {} {} click 1", place.x as u32, place.y as u32));
    desktop.has("an outline", OUTLINE, true);
    after("the picked point in the middle", Pinhole { target: RIGHT, ..FRONT });
    desktop.xdotool("mousemove 300 220 click 1");
    desktop.has("no outline", OUTLINE, false);

    desktop.xdotool("key c");
    desktop.drag(1, [40, 0]);
    after("a look to the right", Pinhole { target: EYE - EYE.rotate_y(-PI / 12.0), ..FRONT });
    desktop.xdotool("keydown d");
    desktop.until("a flight to the right", || {
        let green = find(&desktop.screenshot(), GREEN);
        green.is_none_or(|it| it.x < place.x - 20.0).then_some(()).ok_or(green)
    });
    desktop.xdotool("keyup d");
    desktop.until_idle();

    desktop.xdotool("key Home windowsize WINDOW 1 1 sleep 0.2 windowsize WINDOW 900 300 key h");
    let beside = Pinhole { size: vec2(900.0 - 2.0 * PANEL_WIDTH, 300.0), ..FRONT };
    desktop.shows("a new size, less the panel", beside, SQUARES);
    desktop.xdotool("mousemove 880 20 mousedown 1 mousemove 100 200 mouseup 1 key v");
    desktop.has("normals that face +Z", [188, 188, 255], true);
    desktop.xdotool("key shift+v");
    desktop.shows("no move from a drag that began on the panel", beside, SQUARES);
    desktop.close();
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn files_are_reloaded_dropped_and_saved_and_the_window_rests() {
    let desktop = start("--size 320x240 --no-panel", 1);
    let write = |name: &str, bytes: &[u8]| fs::write(desktop.path(name), bytes).unwrap();
    desktop.shows("the file", FRONT, SQUARES);
    desktop.drag(1, [40, 0]);
    let moved = Pinhole { eye: EYE.rotate_y(-PI / 6.0), ..FRONT };
    desktop.shows("an orbit", moved, SQUARES);

    write("draft", squares(BLUE).to_string().as_bytes());
    fs::rename(desktop.path("draft"), desktop.path("squares.gltf")).unwrap();
    let blue = [(BLUE, LEFT), (GREEN, RIGHT)];
    desktop.shows("a save by rename, from where the camera was", moved, blue);
    write("squares.bin", &[0; 20]);
    desktop.has("an error", ERROR, true);
    desktop.shows("the last good scene", moved, blue);
    assert!(desktop.stderr().contains("it is cut short"), "{}", desktop.stderr());
    write("squares.bin", &side_file(-0.5));
    let lowered = blue.map(|(color, point)| (color, point - Vec3::Y * 0.5));
    desktop.shows("the mended side file", moved, lowered);
    desktop.has("no error", ERROR, false);

    RgbImage::from_pixel(8, 4, Rgb([90, 60, 30])).save(desktop.path("brown sky.png")).unwrap();
    desktop.drop_file("brown sky.png");
    desktop.has("the dropped sky", [90, 60, 30], true);
    desktop.drop_file("squares.bin");
    desktop.has("an error", ERROR, true);
    desktop.xdotool("key Escape");
    desktop.has("no error", ERROR, false);
    desktop.until_idle();

    write("squares-1.png", b"precious");
    let shown = desktop.screenshot();
    desktop.xdotool("key p");
    let saved = desktop.until("a screenshot", || image::open(desktop.path("squares-2.png")));
    assert!(saved.to_rgb8() == shown, "the screenshot is not what the window showed");
    assert_eq!(fs::read(desktop.path("squares-1.png")).unwrap(), b"precious");

    // The red square goes from corner to corner of itself.
    let mut animated = squares(RED);
    let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "translation" } });
    animated["animations"] =
        json!([{ "samplers": [{ "input": 1, "output": 0 }], "channels": [channel] }]);
    write("animated.gltf", animated.to_string().as_bytes());
    desktop.drop_file("animated.gltf");
    let moves = || {
        let red = || find(&desktop.screenshot(), RED);
        let first = desktop.until("the dropped model", || red().ok_or("no red"));
        desktop.until("motion", || red().filter(|it| it.distance(first) > 10.0).ok_or(first));
    };
    moves();
    desktop.set_minimised(true);
    desktop.until_idle();
    desktop.set_minimised(false);
    moves();
    desktop.xdotool("key space");
    desktop.until_idle();
    desktop.close();
}

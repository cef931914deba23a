//! The `specula` program, from its arguments to its files and messages.
#![cfg(feature = "cli")]

use std::{
    fs,
    process::{Command, Output},
};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder to run in, with `card.gltf`: a white matte triangle that faces +Z.
struct Desk(TempDir);

/// Shows the triangle in the middle, and the background in the corners.
const CARD: &str = "card.gltf --size 32x16 --eye 0,0,3 --target 0,0,0 --env 0.5,0.5,0.5";

const SMALL_DEMO: &str =
    "--size 96x54 --frames 2 --set shadows.cascade_size=256 --set shadows.local_size=64";

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        let corners: [f32; 9] = [-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 0.0, 1.0, 0.0];
        let model = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
            "materials": [{ "pbrMetallicRoughness": { "metallicFactor": 0 } }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
            "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
            "buffers": [{ "uri": "card.bin", "byteLength": 36 }],
        });
        desk.write("card.bin", bytemuck::bytes_of(&corners));
        desk.write("card.gltf", model.to_string());
        desk
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn output(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_specula"));
        command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap()
    }

    /// Standard output if it succeeds, and standard error if it fails.
    fn run(&self, arguments: &str) -> Result<String, String> {
        let output = self.output(arguments);
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert!(!errors.contains("panicked"), "{errors}");
        if output.status.success() { Ok(out) } else { Err(errors) }
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn picture(&self, name: &str) -> image::DynamicImage {
        image::open(self.0.path().join(name)).unwrap()
    }
}

fn pass_names(report: &Value) -> Vec<&str> {
    report["passes"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn the_demo_renders_with_a_report() {
    let desk = Desk::new();
    desk.run(&format!("render -o demo.png --report report.json {SMALL_DEMO}")).unwrap();
    let picture = desk.picture("demo.png").to_luma8();
    assert_eq!(picture.dimensions(), (96, 54));
    assert!(picture.iter().any(|&grey| grey < 70) && picture.iter().any(|&grey| grey > 150));

    let report = desk.bytes("report.json");
    let report: Value = serde_json::from_slice(&report).unwrap();
    assert!(report["adapter"].is_string());
    let passes = pass_names(&report);
    assert_eq!((passes[0], passes[passes.len() - 1]), ("Cull", "HizFinal"));
}

#[test]
fn options_override_a_settings_file() {
    let desk = Desk::new();
    desk.write("look.toml", "tonemap = \"none\"\nexposure = 0.25\nbackground = \"transparent\"");
    let render = format!("render {CARD} --frames 1 --settings look.toml");
    desk.run(&format!("{render} --set exposure=4 -o card.exr")).unwrap();
    let linear = desk.picture("card.exr").to_rgba32f();
    assert!((linear[(16, 8)][0] - 2.0).abs() < 0.1, "{:?}", linear[(16, 8)]);
    assert_eq!([linear[(16, 8)][3], linear[(0, 0)][3]], [1.0, 0.0]);

    desk.run(&format!("{render} --background env --limits webgpu -o card.png")).unwrap();
    let [red, .., alpha] = desk.picture("card.png").to_rgba8()[(0, 0)].0;
    // 0.125 in sRGB.
    assert!(red.abs_diff(99) <= 2 && alpha == 255, "{red}, {alpha}");
}

#[test]
fn bench_prints_one_line_of_json() {
    let desk = Desk::new();
    let arguments = format!("bench {CARD} --preset base --warmup 1 --frames 4 --out last.png");
    let line: Value = serde_json::from_str(&desk.run(&arguments).unwrap()).unwrap();
    for key in ["ms_per_frame", "p50_ms", "p99_ms", "first_frame_s", "cpu_ms", "gpu_memory_mb"] {
        assert!(line[key].is_number(), "{key} in {line}");
    }
    assert!(pass_names(&line).contains(&"Main"));
    assert_eq!(desk.picture("last.png").width(), 32);
}

#[test]
fn info_describes_the_scene_and_the_frame() {
    let text = Desk::new().run(&format!("info {CARD} --set occlusion=false")).unwrap();
    let row = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
    assert_eq!([row("triangles"), row("lights")], ["1", "0"]);
    assert!(row("passes").contains("Composite") && !row("passes").contains("Cull2"));
}

#[test]
fn errors_name_their_cause_and_leave_no_picture() {
    let desk = Desk::new();
    desk.write("broken.gltf", "{ \"asset\": ");
    desk.write("typo.toml", "\n\noclusion = true");
    for (arguments, cause) in [
        ("absent.glb", "absent.glb"),
        ("broken.gltf", "broken.gltf"),
        ("card.gltf --env absent.hdr", "absent.hdr"),
        ("card.gltf --animation Walk", "Walk"),
        ("card.gltf --size 0x0", "at least one pixel"),
        ("--size wide", "1280x720"),
        ("--set colour=red", "colour"),
        ("--set shadows.cascades=99", "shadows.cascades"),
        ("--set raster=fast", "hardware"),
        ("--settings typo.toml", "line 3"),
        ("--turntable", "{frame}"),
        ("--range 3-4", "--turntable"),
        ("--animate --range 4-3", "0-24"),
        ("card.gltf broken.gltf", "{name}"),
    ] {
        let message = desk.run(&format!("render -o out.png {arguments}")).unwrap_err();
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert!(desk.run("render -o out.gif").unwrap_err().contains(".png or .exr"));
    assert!(!desk.0.path().join("out.png").exists());
}

#[test]
fn many_files_come_out_as_each_does_alone_and_a_bad_one_stops_no_other() {
    let desk = Desk::new();
    let card = String::from_utf8(desk.bytes("card.gltf")).unwrap();
    desk.write("tall.gltf", card.replace(r#"{"mesh":0}"#, r#"{"mesh":0,"scale":[1,2,1]}"#));
    let render = "render --size 32x16 --frames 3 --preset base --set taa=true --set shadows.cascade_size=128";
    let errors = desk.run(&format!("{render} -o all/{{name}}.png card.gltf absent.glb tall.gltf"));
    assert!(errors.unwrap_err().contains("1 of 3"));
    desk.run(&format!("{render} -o alone.png tall.gltf")).unwrap();
    assert_eq!(desk.bytes("all/tall.png"), desk.bytes("alone.png"));
    assert_ne!(desk.bytes("all/card.png"), desk.bytes("alone.png"));
}

#[test]
fn a_turntable_goes_once_around() {
    let desk = Desk::new();
    let quarters = "--turntable --fps 2 --duration 2 --preset base --background transparent";
    desk.run(&format!("render {CARD} {quarters} -o {{frame}}.png")).unwrap();
    // The card has one side, and from the left and the right it is edge-on.
    let alpha = |number| desk.picture(&format!("000{number}.png")).to_rgba8()[(16, 8)][3];
    assert_eq!([0, 1, 2, 3].map(alpha), [255, 0, 0, 0]);
    assert!(!desk.0.path().join("0004.png").exists());
    let late = desk.run(&format!("render {CARD} {quarters} --range 4-9 -o {{frame}}.png"));
    assert!(late.unwrap_err().contains("the last picture is 3"));
}

#[test]
fn a_range_of_a_sequence_has_the_same_bytes_alone() {
    let desk = Desk::new();
    let render = format!("render {SMALL_DEMO} --turntable --animate --fps 2 --duration 1.5");
    desk.run(&format!("{render} -o all/{{frame}}.exr")).unwrap();
    desk.run(&format!("{render} --range 2-7 -o part/{{frame}}.exr")).unwrap();
    assert!(desk.bytes("all/0002.exr") == desk.bytes("part/0002.exr"));
    assert!(desk.bytes("all/0001.exr") != desk.bytes("all/0002.exr"));
    assert_eq!(fs::read_dir(desk.0.path().join("part")).unwrap().count(), 1);
}

#[test]
fn diff_tells_same_from_different_from_broken() {
    let desk = Desk::new();
    let save = |name, side, grey| {
        let picture = image::GrayImage::from_pixel(side, side, image::Luma([grey]));
        picture.save(desk.0.path().join(name)).unwrap();
    };
    save("a.png", 9, 100);
    save("b.png", 9, 130);
    save("small.png", 3, 100);
    let status = |arguments| desk.output(&format!("diff a.png {arguments}")).status.code();
    assert_eq!(["a.png", "b.png", "small.png", "absent.png"].map(status), [0, 1, 2, 2].map(Some));
    assert_eq!(status("b.png --max-mean 0.5 --max-patch 0.5"), Some(0));

    let output = desk.output("diff a.png b.png -o errors.png --report report");
    let line: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(line["same"] == false && line["mean"].as_f64().unwrap() > 0.1, "{line}");
    assert_eq!(desk.picture("errors.png").width(), 9);
    assert!(String::from_utf8(desk.bytes("report/index.html")).unwrap().contains("a.png"));
}

#[test]
#[cfg(unix)]
fn a_write_that_is_cut_off_leaves_the_old_picture() {
    let desk = Desk::new();
    let noise = image::GrayImage::from_fn(96, 96, |_, _| image::Luma([fastrand::u8(..)]));
    noise.save(desk.0.path().join("a.png")).unwrap();
    image::imageops::rotate90(&noise).save(desk.0.path().join("b.png")).unwrap();
    desk.write("errors.png", "the old picture");
    // The system kills the process when it has written one block of a file.
    let script = r#"ulimit -c 0; ulimit -f 1; exec "$0" diff a.png b.png -o errors.png"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_specula")]).current_dir(&desk.0);
    assert_eq!(shell.status().unwrap().code(), None, "it was to be killed");
    assert_eq!(desk.bytes("errors.png"), b"the old picture");
}

//! Finding what a file refers to, and nothing else.

use std::{fs, path::PathBuf, sync::Mutex};

use serde_json::json;
use specula::import::{Loader, Model, linked_files, load_panorama};
use tempfile::TempDir;

use crate::fixture::*;

/// Writes `models/it.gltf`, whose texture is at `uri`, and pictures at the given paths.
fn folder_with(uri: &str, pictures: &[&str]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    };
    let mut gltf = Gltf::triangle();
    gltf.paint(json!({"uri": uri}));
    gltf.json["buffers"][0]["uri"] = data_uri(&gltf.binary).into();
    pictures.iter().for_each(|name| _ = write(name, &png(1, 1)));
    let path = write("models/it.gltf", format!("\u{feff}{:#}", gltf.json).as_bytes());
    (folder, path)
}

#[test]
fn uris_are_found_escaped_or_not() {
    let spellings = ["a b/é❤.png", "a%20b/%C3%A9%E2%9D%A4.png", "./x/../a b/é❤.png", "a b\\é❤.png"];
    for uri in spellings {
        let (_folder, path) = folder_with(uri, &["models/a b/é❤.png"]);
        Model::load(&path).unwrap();
        let mut gltf = Gltf::triangle();
        gltf.json["buffers"][0]["uri"] = uri.replace("png", "bin").into();
        fs::write(path.with_file_name("a b/é❤.bin"), &gltf.binary).unwrap();
        fs::write(&path, gltf.json.to_string()).unwrap();
        Model::load(path).unwrap();
    }
}

#[test]
fn a_callers_reader_is_asked_for_what_was_listed_and_only_inside_its_tree() {
    let outside = [
        "../../a.png",
        "%2E%2E%2F..%5Ca.png",
        "/a.png",
        "//host/a.png",
        "../C:/a.png",
        "http://host/a.png",
    ];
    let inside = [("a%20b\\./c.png", "models/a b/c.png"), ("../%252E.png", "%2E.png")];
    let cases = inside.map(|(uri, path)| (uri, Some(path))).into_iter();
    for (uri, expected) in cases.chain(outside.map(|uri| (uri, None))) {
        let (_folder, path) = folder_with(uri, &[]);
        let (bytes, asked) = (fs::read(path).unwrap(), Mutex::new(Vec::new()));
        let model = Loader::new().load_with("models/it.gltf", &bytes, |path| {
            asked.lock().unwrap().push(path.to_owned());
            Ok(png(1, 1))
        });
        assert_eq!(model.is_ok(), expected.is_some(), "{uri}");
        assert_eq!(asked.into_inner().unwrap(), expected.as_slice());
        assert_eq!(linked_files("models/it.gltf", &bytes).unwrap(), expected.as_slice());
    }
}

#[test]
fn another_folder_is_read_only_once_it_is_allowed() {
    for uri in ["../textures/a.png", "%2E%2E%2Ftextures/a.png"] {
        let (folder, path) = folder_with(uri, &["textures/a.png"]);
        assert_refused(Model::load(&path), &["it.gltf", "images[0]", uri, "allow_folder"]);
        Loader::new().allow_folder(folder.path().join("textures")).load(&path).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_out_of_the_folder() {
    let (folder, path) = folder_with("a.png", &["private.png"]);
    std::os::unix::fs::symlink(folder.path().join("private.png"), path.with_file_name("a.png"))
        .unwrap();
    assert_refused(Model::load(&path), &["outside"]);
}

#[test]
fn bytes_have_no_folder_until_one_is_allowed() {
    let (_folder, path) = folder_with("a.png", &["models/a.png"]);
    let bytes = fs::read(&path).unwrap();
    assert_refused(Loader::new().load_bytes("download", &bytes), &["download", "allow_folder"]);
    Loader::new().allow_folder(path.parent().unwrap()).load_bytes("download", &bytes).unwrap();
}

#[test]
fn what_is_missing_or_has_a_scheme_is_named() {
    let (folder, path) = folder_with("gone.png", &[]);
    assert_refused(Model::load(path), &["it.gltf", "images[0]", "gone.png"]);
    assert_refused(Model::load(folder.path().join("gone.glb")), &["gone.glb"]);
    let (_folder, path) = folder_with("made-up://a.png", &[]);
    assert_refused(Model::load(path), &["made-up://a.png", "relative paths"]);
}

#[test]
fn progress_counts_each_mesh_and_image_on_any_thread() {
    let reports = Mutex::new(Vec::new());
    let loader =
        Loader::new().on_progress(|done, total| reports.lock().unwrap().push((done, total)));
    let load = || loader.load_bytes("all.glb", Gltf::everything().glb());
    std::thread::scope(|scope| scope.spawn(load).join().unwrap()).unwrap();
    assert_eq!(*reports.lock().unwrap(), [(0, 3), (1, 3), (2, 3), (3, 3)]);
}

#[test]
fn a_panorama_loads_and_a_cut_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sky.hdr");
    image::Rgb32FImage::from_pixel(8, 4, image::Rgb([1.0, 20.0, 300.0])).save(&path).unwrap();
    assert_eq!(format!("{:?}", load_panorama(&path).unwrap()), "Panorama(8x4)");
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..whole.len() - 9]).unwrap();
    assert_refused(load_panorama(&path), &["sky.hdr"]);
}

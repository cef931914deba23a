//! FLIP against NVIDIA's own code, and what becomes of references and reports.

use std::{fs, path::PathBuf};

use image::{DynamicImage, Rgba, RgbaImage};
use specula::testing::{Difference, Mismatch, References, Report, Tolerance, save_png};
use tempfile::TempDir;

const GREY: Rgba<u8> = Rgba([90, 90, 90, 255]);

/// Random colours in squares of a side.
fn mosaic(size: [u32; 2], side: u32, seed: u64) -> RgbaImage {
    RgbaImage::from_fn(size[0], size[1], |x, y| {
        let mut rng =
            fastrand::Rng::with_seed(seed << 32 | u64::from(((y / side) << 16) | (x / side)));
        Rgba([rng.u8(..), rng.u8(..), rng.u8(..), 255])
    })
}

#[test]
fn flip_agrees_with_nvidias_in_every_pixel() {
    for (size, side) in [([70, 45], 1), ([70, 45], 13), ([1, 1], 1), ([3, 40], 5)] {
        let first = mosaic(size, side, 1);
        let brighter = image::imageops::brighten(&first, 6);
        for second in [mosaic(size, side + 2, 2), image::imageops::blur(&first, 1.0), brighter] {
            let [a, b] = [&first, &second].map(|picture| {
                let rgb = DynamicImage::from(picture.clone()).into_rgb8();
                nv_flip::FlipImageRgb8::with_data(size[0], size[1], &rgb)
            });
            let expected = nv_flip::flip(a, b, nv_flip::DEFAULT_PIXELS_PER_DEGREE).to_vec();
            let difference = Difference::between(&first, &second).unwrap();
            let errors = difference.errors().iter().zip(&expected).map(|(a, b)| (a - b).abs());
            let worst = errors.max_by(f32::total_cmp).unwrap();
            println!("{worst} off, where {difference}");
            assert!(worst < 1e-3);
        }
    }
}

#[test]
fn a_small_missing_thing_and_a_change_of_alpha_are_seen() {
    let plain = RgbaImage::from_pixel(200, 150, GREY);
    assert!(Difference::between(&plain, &plain).unwrap().is_within(Tolerance::EXACT));
    let mut spotted = plain.clone();
    image::imageops::replace(
        &mut spotted,
        &RgbaImage::from_pixel(6, 6, Rgba([255, 0, 0, 255])),
        61,
        41,
    );
    let difference = Difference::between(&plain, &spotted).unwrap();
    assert!(difference.mean() < Tolerance::default().mean);
    assert!(!difference.is_within(Tolerance::default()));
    assert_eq!(difference.worst_patch().1.to_array(), [60, 40]);

    let flat = |color| RgbaImage::from_pixel(4, 4, Rgba(color));
    let mean = |a, b| Difference::between(&flat(a), &flat(b)).unwrap().mean();
    assert!(mean([0, 0, 0, 255], [0, 0, 0, 0]) > 0.9);
    assert_eq!(mean([255, 0, 0, 0], [0, 0, 255, 0]), 0.0);
}

fn references(folder: &TempDir) -> References {
    let report = Report { folder: folder.path().join("report") };
    References { update: false, report, ..References::default() }
}

#[test]
fn only_an_update_makes_a_missing_or_wrong_reference_pass() {
    let folder = TempDir::new().unwrap();
    let (checking, picture) = (references(&folder), mosaic([16, 16], 4, 1));
    let updating = References { update: true, ..checking.clone() };
    let path = folder.path().join("new folder/ball.png");
    let fails_until_updated = |is_expected: fn(&Mismatch) -> bool| {
        let before = fs::read(&path).ok();
        let failure = checking.check(&picture, &path).unwrap_err();
        assert!(is_expected(&failure.mismatch), "{failure}");
        assert_eq!(fs::read(&path).ok(), before);
        let (_, pictures) = failure.report.unwrap();
        assert_eq!(image::open(pictures.join("actual.png")).unwrap().into_rgba8(), picture);
        let differs = matches!(failure.mismatch, Mismatch::Differs(..));
        assert_eq!(pictures.join("difference.png").exists(), differs);
        updating.check(&picture, &path).unwrap();
        checking.check(&picture, &path).unwrap();
        assert!(!pictures.exists());
    };
    fails_until_updated(|it| matches!(it, Mismatch::Missing));
    fs::write(&path, "version https://git-lfs.github.com/spec/v1").unwrap();
    fails_until_updated(|it| matches!(it, Mismatch::Unreadable(_)));
    save_png(&path, &mosaic([16, 8], 4, 1)).unwrap();
    fails_until_updated(|it| matches!(it, Mismatch::Size((16, 16), (16, 8))));
    save_png(&path, &mosaic([16, 16], 4, 2)).unwrap();
    fails_until_updated(|it| matches!(it, Mismatch::Differs(..)));

    // One that passes is left alone, so that an update does not touch every file.
    let (before, mut near) = (fs::read(&path).unwrap(), picture.clone());
    near[(0, 0)][0] ^= 1;
    updating.check(&near, &path).unwrap();
    assert_eq!(fs::read(&path).unwrap(), before);
    let below_a_file = updating.check(&picture, path.join("ball.png")).unwrap_err();
    assert!(matches!(below_a_file.mismatch, Mismatch::Unwritable(_)));
}

#[test]
fn one_page_lists_the_failures_of_all_threads_as_text() {
    let folder = TempDir::new().unwrap();
    let (references, picture) = (references(&folder), mosaic([4, 4], 1, 1));
    let paths: Vec<PathBuf> = (0..8).map(|it| format!("{it}/<script>\"&.png").into()).collect();
    std::thread::scope(|scope| {
        for path in &paths {
            scope.spawn(|| references.check(&picture, folder.path().join(&*path)).unwrap_err());
        }
    });
    let page = fs::read_to_string(references.report.page()).unwrap();
    assert_eq!(page.matches("&lt;script&gt;").count(), 8);
    assert!(!page.contains("<script"));
    let links = page.split("src=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    assert_eq!(links.filter(|link| references.report.folder.join(link).is_file()).count(), 8);
}

#[test]
#[cfg(unix)]
fn a_replaced_file_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = TempDir::new().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    specula::testing::replace_file(&link, b"new").unwrap();
    assert_eq!(fs::read(&file).unwrap(), b"new");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

/// A process cannot safely change its own environment, so this one runs itself again.
#[test]
fn the_environment_asks_for_updates_and_places_the_report() {
    if let Some(folder) = std::env::var_os("CHECK_IN") {
        let path = PathBuf::from(folder).join("ball.png");
        return References::default().check(&mosaic([4, 4], 1, 1), path).unwrap();
    }
    let folder = TempDir::new().unwrap();
    let passes = |update| {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.arg("the_environment_asks").env("CHECK_IN", folder.path());
        test.env("SPECULA_UPDATE", update).env("SPECULA_REPORT", folder.path());
        test.output().unwrap().status.success()
    };
    assert_eq!(["", "0", "1", ""].map(passes), [false, false, true, true]);
    assert!(folder.path().join("index.html").exists());
}

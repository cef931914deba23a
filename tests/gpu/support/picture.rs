//! Linear pictures, and how far apart two of them are.

use image::{Rgba, RgbaImage};
use specula::{
    Camera, Scene,
    glam::{UVec2, Vec3, Vec4},
    headless::Headless,
    testing::{Difference, Report},
};

/// The mean FLIP error below which two pictures are the same to the eye.
pub const SAME: f32 = 0.01;

pub struct Picture {
    pub size: UVec2,
    pub texels: Vec<Vec4>,
}

pub fn srgb_from_linear(value: f32) -> f32 {
    if value <= 0.0031308 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

pub fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Row by row from the top.
pub fn pixels_of(size: UVec2) -> impl Iterator<Item = UVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)))
}

/// The largest difference in any channel, as a share of the expected value plus `floor`.
pub fn relative_error(actual: Vec3, expected: Vec3, floor: f32) -> f32 {
    ((actual - expected).abs() / (expected + floor)).max_element()
}

/// Prints the largest of some errors, and fails unless there are some and all are below `limit`.
#[track_caller]
pub fn assert_below(what: &str, limit: f32, errors: impl IntoIterator<Item = f32>) {
    let worst =
        errors.into_iter().map(f32::abs).max_by(f32::total_cmp).expect("nothing was measured");
    println!("  {what}: {worst:.5}");
    assert!(worst < limit, "{what}: {worst} is not below {limit}");
}

impl Picture {
    /// No picture may hold a NaN or an infinity, so every test checks that here.
    pub fn drawn_by(headless: &mut Headless, scene: &Scene, camera: &Camera) -> Self {
        headless.render(scene, camera).unwrap();
        let picture = Self { size: headless.size(), texels: headless.read().unwrap() };
        let broken = picture.pixels().find(|(_, color)| !color.is_finite());
        assert_eq!(broken, None, "a pixel is not finite");
        picture
    }

    pub fn at(&self, pixel: impl Into<UVec2>) -> Vec3 {
        let pixel = pixel.into();
        self.texels[(pixel.y * self.size.x + pixel.x) as usize].truncate()
    }

    pub fn center(&self) -> Vec3 {
        self.at(self.size / 2)
    }

    pub fn pixels(&self) -> impl Iterator<Item = (UVec2, Vec3)> {
        pixels_of(self.size).map(|pixel| (pixel, self.at(pixel)))
    }

    pub fn count(&self, wanted: impl Fn(Vec3) -> bool) -> usize {
        self.pixels().filter(|&(_, color)| wanted(color)).count()
    }

    pub fn mirrored(&self) -> Self {
        let rows = self.texels.chunks(self.size.x as usize);
        Self { size: self.size, texels: rows.flat_map(|row| row.iter().rev()).copied().collect() }
    }

    /// The mean FLIP error between the two, as a display shows them.
    pub fn flip(&self, other: &Self) -> f32 {
        self.difference(other).mean()
    }

    #[track_caller]
    pub fn assert_like(&self, expected: &Self, limit: f32, what: &str) {
        let detailed = expected.count(|color| color != expected.center()) > 0;
        assert!(detailed, "{what}: a blank picture proves nothing");
        let error = self.flip(expected);
        if error >= limit {
            self.report(what, Some(expected));
        }
        assert_below(&format!("FLIP, {what}"), limit, [error]);
    }

    /// Puts it in the report. That is only an aid, so it may fail.
    pub fn report(&self, what: &str, expected: Option<&Self>) {
        let name = format!("{}: {what}", std::thread::current().name().unwrap_or_default());
        let (difference, report) = (expected.map(|it| self.difference(it)), Report::default());
        let message = difference.as_ref().map(Difference::to_string).unwrap_or_default();
        let expected = expected.map(Self::srgb);
        if report.add(&name, &message, &self.srgb(), expected.as_ref(), difference.as_ref()).is_ok()
        {
            println!("see {}", report.page().display());
        }
    }

    fn difference(&self, other: &Self) -> Difference {
        Difference::between(&self.srgb(), &other.srgb()).unwrap()
    }

    fn srgb(&self) -> RgbaImage {
        let encode = |value| (srgb_from_linear(value) * 255.0).round() as u8;
        let texel = |x, y| Rgba(self.at([x, y]).extend(1.0).to_array().map(encode));
        RgbaImage::from_fn(self.size.x, self.size.y, texel)
    }
}

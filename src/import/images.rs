//! Decoding pictures, for textures and panoramas.

use std::{borrow::Cow, io::Cursor, path::Path};

use image::{DynamicImage, ImageDecoder, ImageReader};

use super::{
    ImportError,
    error::{Result, ensure},
    schema::Int,
    source::{Budget, Source},
    uri::read_file,
};
use crate::{ColorSpace, Panorama, Texture, color::linear_from_srgb};

const MAX_TEXTURE_SIDE: u32 = 16384;
const MAX_PANORAMA_SIDE: u32 = 32768;

/// Reads an equirectangular picture: Radiance `.hdr`, or OpenEXR where the `image` crate's `exr`
/// feature is on. A PNG or JPEG is taken as sRGB.
pub fn load_panorama(path: impl AsRef<Path>) -> std::result::Result<Panorama, ImportError> {
    let (path, budget) = (path.as_ref(), Budget::new(Budget::DEFAULT_LIMIT));
    let panorama = read_file(path, &budget).and_then(|file| read_panorama(&file, &budget));
    panorama.map_err(|fault| fault.in_file(path.display()))
}

/// As [`load_panorama`], from memory. `name` appears in errors.
pub fn load_panorama_bytes(name: &str, bytes: &[u8]) -> std::result::Result<Panorama, ImportError> {
    read_panorama(bytes, &Budget::new(Budget::DEFAULT_LIMIT)).map_err(|fault| fault.in_file(name))
}

fn read_panorama(file: &[u8], budget: &Budget) -> Result<Panorama> {
    let picture = decode(file, MAX_PANORAMA_SIDE, 12, budget)?;
    let linear = matches!(picture, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_));
    let mut picture = picture.into_rgb32f();
    if !linear {
        picture.iter_mut().for_each(|value| *value = linear_from_srgb(*value));
    }
    Ok(Panorama::new(picture.width(), picture.height(), picture.into_raw())?)
}

/// Decodes an image once, and makes a texture of it for each colour space.
pub(super) fn textures(source: &Source, image: Int, spaces: &[ColorSpace]) -> Result<Vec<Texture>> {
    source.document.images.read(image, |image| {
        let bytes = match (&image.uri, image.buffer_view) {
            (_, Some(view)) => Cow::from(source.view(view)?.0),
            (Some(uri), None) => source.origin.fetch(uri, &source.budget)?.into(),
            (None, None) => return Err("it has neither a URI nor a buffer view".into()),
        };
        // Four bytes and a third more for mipmaps, rounded up.
        let texel_bytes = 6 * spaces.len() as u64;
        #[cfg(feature = "basisu")]
        if crate::scene::basis::is_ktx2(&bytes) {
            let size = crate::scene::basis::ktx2_size(&bytes)?;
            source.budget.spend(u64::from(size.element_product()) * texel_bytes)?;
            return spaces.iter().map(|&space| Ok(Texture::from_ktx2(&*bytes, space)?)).collect();
        }
        let picture = decode(&bytes, MAX_TEXTURE_SIDE, texel_bytes, &source.budget)?.into_rgba8();
        let (width, height) = picture.dimensions();
        let copies = std::iter::repeat_n(picture.into_raw(), spaces.len()).zip(spaces);
        copies
            .map(|(texels, &space)| Ok(Texture::from_rgba8(width, height, space, texels)?))
            .collect()
    })
}

fn decode(bytes: &[u8], max_side: u32, texel_bytes: u64, budget: &Budget) -> Result<DynamicImage> {
    ensure!(!is_cut_jpeg(bytes), "the JPEG is cut short");
    let decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let fits = width.max(height) <= max_side;
    ensure!(fits, "it is {width}x{height}, and the limit for a side is {max_side}");
    budget.spend(decoder.total_bytes().max(u64::from(width) * u64::from(height) * texel_bytes))?;
    Ok(DynamicImage::from_decoder(decoder)?)
}

/// The decoder would fill in the rest with grey.
fn is_cut_jpeg(file: &[u8]) -> bool {
    const SCAN: u8 = 0xda;
    const END: [u8; 2] = [0xff, 0xd9];
    let Some(mut rest) = file.strip_prefix(&[0xff, 0xd8]) else { return false };
    // A thumbnail in one of these segments has an end of its own.
    while let &[0xff, marker @ 0xc0..=0xfe, high, low, ..] = rest
        && marker != SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == END)
}

//! From the bytes of a `.gltf` or `.glb` file to its JSON document and binary chunk.

use super::{
    error::{Fault, Result, ensure},
    schema::{CODECS, Document, EXTENSIONS},
};

/// Fails unless specula can show the file as its author meant.
pub(super) fn parse(file: &[u8]) -> Result<(Document, Option<&[u8]>)> {
    let (json, binary) = if file.starts_with(b"glTF") { split_glb(file)? } else { (file, None) };
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    // Some exporters write names in a code page of their own, and some pad a chunk with zeros.
    let json = String::from_utf8_lossy(json);
    let json = json.trim_end_matches('\0');
    let mut document: Document =
        serde_json::from_str(json).map_err(|error| explain(json, error))?;

    let asset = document.asset.as_ref().ok_or("it is not a glTF file: it has no \"asset\"")?;
    let version = &asset.version;
    ensure!(version.starts_with("2."), "asset: it is glTF {version}, and only 2.0 is supported");
    let needed = asset.min_version.as_deref().unwrap_or("2.0");
    ensure!(needed == "2.0", "asset: it needs glTF {needed}, and only 2.0 is supported");
    let unknown = unsupported(&document.extensions_required).collect::<Vec<_>>().join(", ");
    ensure!(unknown.is_empty(), "extensionsRequired: there is no support for {unknown}");
    for texture in &mut document.textures.0 {
        let basisu = texture.extensions.basisu.source.filter(|_| cfg!(feature = "basisu"));
        let webp = texture.extensions.webp.source.filter(|_| cfg!(feature = "webp"));
        texture.source = basisu.or(webp).or(texture.source);
    }
    Ok((document, binary))
}

pub(super) fn unsupported(extensions: &[String]) -> impl Iterator<Item = String> {
    extensions.iter().filter_map(|name| match CODECS.iter().find(|codec| codec.0 == name) {
        Some((_, feature, on)) => (!on).then(|| format!("{name} (cargo feature `{feature}`)")),
        None => (!EXTENSIONS.contains(&name.as_str())).then(|| name.clone()),
    })
}

/// Keeping track of the element slows parsing down, so only a file that has failed pays for it.
fn explain(json: &str, error: serde_json::Error) -> Fault {
    let mut parser = serde_json::Deserializer::from_str(json);
    match serde_path_to_error::deserialize::<_, Document>(&mut parser) {
        Err(located) if error.is_data() => located.into(),
        _ => format!("it is neither GLB nor well-formed UTF-8 JSON: {error}").into(),
    }
}

fn split_glb(file: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let word = |bytes: &[u8], at: usize| -> Result<usize> {
        let word =
            bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or("a GLB header is cut short")?;
        Ok(u32::from_le_bytes(*word) as usize)
    };
    let (version, length) = (word(file, 4)?, word(file, 8)?);
    ensure!(version == 2, "it is GLB version {version}, and only 2 is supported");
    ensure!(length <= file.len(), "it is cut short: {} of {length} bytes are there", file.len());
    let mut rest = file.get(12..length).ok_or("its GLB header gives too short a length")?;
    let (mut json, mut binary) = (None, None);
    while rest.len() >= 8 && binary.is_none() {
        let chunk = rest[8..].split_at_checked(word(rest, 0)?);
        let (content, after) = chunk.ok_or("a GLB chunk runs past the end of the file")?;
        match &rest[4..8] {
            b"JSON" => json = json.or(Some(content)),
            b"BIN\0" => binary = Some(content),
            _ => {}
        }
        rest = after;
    }
    Ok((json.ok_or("it has no JSON chunk")?, binary))
}

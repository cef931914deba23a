//! Keeps what the driver has compiled in a file, from one run to the next.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use crate::shaders;

pub(super) struct DiskCache {
    pub cache: wgpu::PipelineCache,
    file: PathBuf,
    /// Of what the file holds.
    checksum: [u8; 8],
}

impl DiskCache {
    /// `None` where wgpu offers no cache.
    pub fn open(device: &wgpu::Device, folder: &Path) -> Option<Self> {
        device.features().contains(wgpu::Features::PIPELINE_CACHE).then_some(())?;
        let file = folder.join(wgpu::util::pipeline_cache_key(&device.adapter_info())?);
        let stored = fs::read(&file).unwrap_or_default();
        let data = verified(&stored);
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data, fallback: true };
        // SAFETY: the checksum shows that `save` wrote these bytes, and wgpu checks for which driver.
        let cache = unsafe { device.create_pipeline_cache(&descriptor) };
        Some(Self { cache, file, checksum: checksum(data.unwrap_or_default()) })
    }

    /// A write that is interrupted, or races with another process's, fails its checksum.
    pub fn save(&mut self) {
        let Some(data) = self.cache.get_data() else { return };
        if std::mem::replace(&mut self.checksum, checksum(&data)) == self.checksum {
            return;
        }
        let folder = self.file.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(error) =
            folder.and_then(|()| fs::write(&self.file, [&self.checksum[..], &data].concat()))
        {
            tracing::debug!(%error, file = %self.file.display(), "the shader cache was not saved");
        }
    }
}

/// It covers the shaders' sources too, so that what older ones left does not pile up.
fn checksum(data: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    (shaders::FILES, data).hash(&mut hasher);
    hasher.finish().to_le_bytes()
}

fn verified(stored: &[u8]) -> Option<&[u8]> {
    stored.split_first_chunk().filter(|(sum, data)| **sum == checksum(data)).map(|(_, data)| data)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_intact_file_is_used() {
        let data: Vec<u8> = (0..40).collect();
        let file = [&checksum(&data)[..], &data].concat();
        assert_eq!(verified(&file), Some(&data[..]));
        for index in 0..file.len() {
            let mut damaged = file.clone();
            damaged[index] ^= 1;
            assert_eq!([verified(&damaged), verified(&file[..index])], [None; 2]);
        }
    }
}

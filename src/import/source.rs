//! A parsed file with its buffers: what every part of the importer reads from.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{
    container,
    error::{Result, ensure},
    schema::{Buffer, Document, Int},
    uri::Origin,
};

/// Counts memory before it is allocated, as a small file can ask for any amount.
pub(super) struct Budget {
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    /// With 32-bit addresses, half is left for working memory and the rest of the program.
    pub const DEFAULT_LIMIT: u64 = if usize::BITS > 32 { 16 << 30 } else { 2 << 30 };

    pub fn new(limit: u64) -> Self {
        Self { limit, spent: AtomicU64::new(0) }
    }

    #[cfg(feature = "draco")]
    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent.load(Ordering::Relaxed))
    }

    pub fn spend(&self, bytes: u64) -> Result {
        let total = self.spent.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes);
        ensure!(
            total <= self.limit && isize::try_from(bytes).is_ok(),
            "the file needs more than the limit of {} bytes; see `Loader::max_bytes`",
            self.limit
        );
        Ok(())
    }
}

pub(super) struct Source<'a> {
    pub document: Document,
    pub origin: Origin<'a>,
    pub budget: Budget,
    buffers: Vec<Cow<'a, [u8]>>,
    warnings: Mutex<BTreeSet<String>>,
}

impl<'a> Source<'a> {
    pub fn open(file: &'a [u8], origin: Origin<'a>, budget: Budget) -> Result<Self> {
        let (document, mut binary) = container::parse(file)?;
        let compressed = document.extensions_used.iter().any(|name| name.contains("_meshopt_"));
        let buffers = document.buffers.read_all(|_, buffer| {
            // A buffer that only compressed views lie in need not exist.
            let absent = compressed && buffer.uri.is_none() && binary.is_none();
            if is_replaced(buffer) || (cfg!(feature = "meshopt") && absent) {
                return Ok(Cow::default());
            }
            let bytes = match &buffer.uri {
                Some(uri) => Cow::from(origin.fetch(uri, &budget)?),
                None => binary.take().ok_or("it has neither a URI nor a GLB chunk")?.into(),
            };
            let (found, stated) = (bytes.len(), buffer.byte_length.get());
            ensure!(found >= stated, "it is cut short: {found} of {stated} bytes are there");
            Ok(bytes)
        })?;
        let source = Self { document, origin, budget, buffers, warnings: Mutex::default() };
        for name in container::unsupported(&source.document.extensions_used) {
            source.warn(format!("the extension {name} is not supported and was ignored"));
        }
        Ok(source)
    }

    /// Decodes compressed geometry, which can then be read like any other.
    #[cfg_attr(not(feature = "draco"), expect(unused_variables))]
    pub fn decompress(&mut self, used_meshes: &[bool]) -> Result {
        #[cfg(feature = "meshopt")]
        super::meshopt::decompress(self)?;
        #[cfg(feature = "draco")]
        super::draco::decompress(self, used_meshes)?;
        Ok(())
    }

    /// The bytes of a buffer view, and its stride, which is 0 where elements are packed.
    pub fn view(&self, index: Int) -> Result<(&[u8], usize)> {
        self.document.buffer_views.read(index, |view| {
            let bytes = match &view.decoded {
                Some(words) => &bytemuck::cast_slice(words)[..view.byte_length.get()],
                None => self.slice(view.buffer, view.byte_offset, view.byte_length)?,
            };
            Ok((bytes, view.byte_stride.get()))
        })
    }

    pub fn slice(&self, buffer: Int, offset: Int, length: Int) -> Result<&[u8]> {
        self.document.buffers.find(buffer)?;
        let rest = self.buffers[buffer.get()].get(offset.get()..);
        let bytes = rest.and_then(|rest| rest.get(..length.get()));
        Ok(bytes.ok_or("it runs past the end of its buffer")?)
    }

    /// Equal warnings count as one.
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.into());
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }
}

/// Whether it is only a fallback for readers that cannot decompress.
pub(super) fn is_replaced(buffer: &Buffer) -> bool {
    cfg!(feature = "meshopt") && buffer.extensions.meshopt.as_ref().is_some_and(|it| it.fallback)
}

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
    schema::{Document, Int},
    uri::Folders,
};

/// Counts memory before it is allocated, as a small file can ask for any amount.
pub(super) struct Budget {
    limit: u64,
    spent: AtomicU64,
}

impl Budget {
    pub const DEFAULT_LIMIT: u64 = 16 << 30;

    pub fn new(limit: u64) -> Self {
        Self { limit, spent: AtomicU64::new(0) }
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
    pub folders: Folders,
    pub budget: Budget,
    buffers: Vec<Cow<'a, [u8]>>,
    warnings: Mutex<BTreeSet<String>>,
}

impl<'a> Source<'a> {
    pub fn open(file: &'a [u8], folders: Folders, budget: Budget) -> Result<Self> {
        let (document, mut binary) = container::parse(file)?;
        let buffers = document.buffers.read_all(|_, buffer| {
            let bytes = match &buffer.uri {
                Some(uri) => Cow::from(folders.fetch(uri, &budget)?),
                None => binary.take().ok_or("it has neither a URI nor a GLB chunk")?.into(),
            };
            let (found, stated) = (bytes.len(), buffer.byte_length.get());
            ensure!(found >= stated, "it is cut short: {found} of {stated} bytes are there");
            Ok(bytes)
        })?;
        let source = Self { document, folders, budget, buffers, warnings: Mutex::default() };
        for name in container::unsupported(&source.document.extensions_used) {
            source.warn(format!("the extension {name} is not supported and was ignored"));
        }
        Ok(source)
    }

    /// The bytes of a buffer view, and its stride, which is 0 where elements are packed.
    pub fn view(&self, index: Int) -> Result<(&[u8], usize)> {
        self.document.buffer_views.read(index, |view| {
            self.document.buffers.find(view.buffer)?;
            let rest = self.buffers[view.buffer.get()].get(view.byte_offset.get()..);
            let bytes = rest.and_then(|rest| rest.get(..view.byte_length.get()));
            Ok((bytes.ok_or("it runs past the end of its buffer")?, view.byte_stride.get()))
        })
    }

    /// Equal warnings count as one.
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.into());
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect()
    }
}

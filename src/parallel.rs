//! Spreads the work of a large edit over the cores, and keeps that of a small one on its thread.

use rayon::prelude::*;
use smallvec::{SmallVec, smallvec};

/// About as many nodes or objects as take as long to update as another thread takes to wake.
pub(crate) const GRAIN: usize = 1024;

/// Runs `work` on runs of `items`, each of which weighs about `weight` nodes or objects. The
/// results are in order.
pub(crate) fn in_runs<T: Sync, R: Send>(
    items: &[T],
    weight: usize,
    work: impl Fn(&[T]) -> R + Sync + Send,
) -> SmallVec<[R; 1]> {
    if items.len().saturating_mul(weight) <= GRAIN {
        return smallvec![work(items)];
    }
    let length = items.len().div_ceil(2 * rayon::current_num_threads());
    items.par_chunks(length).map(work).collect::<Vec<_>>().into()
}

/// Runs several parallel steps from inside the pool if they are `large`, so that the caller's
/// thread has to be woken once and not after each.
pub(crate) fn together<R: Send>(large: bool, steps: impl FnOnce() -> R + Send) -> R {
    if large { rayon::scope(|_| steps()) } else { steps() }
}

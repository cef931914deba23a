//! Lets several threads edit different items of one table.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicU64, Ordering},
};

use super::Handle;

/// Hands out each item once.
pub(crate) struct Loan<'t, K, V> {
    values: *mut Option<V>,
    /// For each value, the number of the last loan that handed it out.
    lent_in: &'t [AtomicU64],
    number: u64,
    borrow: PhantomData<(&'t mut V, Handle<K>)>,
}

// SAFETY: sharing a loan only lets threads take `&mut V`, and never the same one.
unsafe impl<K, V: Send> Sync for Loan<'_, K, V> {}

impl<'t, K, V> Loan<'t, K, V> {
    /// `number` must be higher than that of any earlier loan, or some items cannot be taken.
    pub(super) fn new(
        values: &'t mut [Option<V>],
        lent_in: &'t mut [AtomicU64],
        number: u64,
    ) -> Self {
        let lent_in = &lent_in[..values.len()];
        Self { values: values.as_mut_ptr(), lent_in, number, borrow: PhantomData }
    }

    /// `None` if it has been taken already. Readers of the table are not told of a change.
    pub fn take(&self, handle: Handle<K>) -> Option<&'t mut V> {
        let index = handle.index() as usize;
        if self.lent_in[index].swap(self.number, Ordering::Relaxed) == self.number {
            return None;
        }
        // SAFETY: `lent_in` is as long as the values, so the index is in bounds. The loan has both
        // to itself, and the swap lets only one caller get here for each index.
        unsafe { &mut *self.values.add(index) }.as_mut()
    }
}

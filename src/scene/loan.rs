//! Lets several threads edit different items of one table.

use std::marker::PhantomData;

use super::Handle;

pub(crate) struct Loan<'t, K, V> {
    values: *mut Option<V>,
    length: usize,
    /// Only for debugging: an atomic for each item would make it wait for the one before.
    #[cfg(debug_assertions)]
    taken: std::sync::Mutex<rustc_hash::FxHashSet<u32>>,
    borrow: PhantomData<(&'t mut V, Handle<K>)>,
}

// SAFETY: sharing a loan lets threads take `&mut V`, by `take`'s contract never the same, and
// `&V` only if it is `Sync`.
unsafe impl<K, V: Send> Sync for Loan<'_, K, V> {}

impl<'t, K, V> Loan<'t, K, V> {
    pub(super) fn new(values: &'t mut [Option<V>]) -> Self {
        Self {
            length: values.len(),
            values: values.as_mut_ptr(),
            #[cfg(debug_assertions)]
            taken: Default::default(),
            borrow: PhantomData,
        }
    }

    /// Readers of the table are not told of a change.
    ///
    /// # Safety
    ///
    /// No item is taken twice from one loan.
    pub unsafe fn take(&self, handle: Handle<K>) -> &'t mut V {
        #[cfg(debug_assertions)]
        assert!(self.taken.lock().is_ok_and(|mut taken| taken.insert(handle.index())));
        assert!((handle.index() as usize) < self.length);
        // SAFETY: it is in bounds, the loan has the values to itself, and nobody else has this one.
        let value = unsafe { &mut *self.values.add(handle.index() as usize) };
        value.as_mut().expect("the handle was checked")
    }

    /// # Safety
    ///
    /// The item is not taken later, and what an earlier `take` gave is no longer used.
    pub unsafe fn peek(&self, handle: Handle<K>) -> &V
    where
        V: Sync,
    {
        assert!((handle.index() as usize) < self.length);
        // SAFETY: it is in bounds, and nobody changes it.
        let value = unsafe { &*self.values.add(handle.index() as usize) };
        value.as_ref().expect("the handle was checked")
    }
}

//! Knows which updates the GPU has finished, and keeps what they replaced alive until then.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Numbers updates in the order of their submission.
pub(crate) type Serial = u64;

#[derive(Default)]
struct Progress {
    /// Every serial below this has finished.
    finished: AtomicU64,
    abandoned: AtomicBool,
}

/// A ring of retired resources, oldest first, each with the update that must finish before it is
/// freed.
#[derive(Default)]
pub(crate) struct InFlight {
    progress: Arc<Progress>,
    open: Serial,
    retired: VecDeque<(Serial, Box<dyn Send + Sync>)>,
}

impl InFlight {
    /// The update that is being made.
    pub fn open_serial(&self) -> Serial {
        self.open
    }

    pub fn has_finished(&self, serial: Serial) -> bool {
        serial < self.progress.finished.load(Ordering::Acquire)
    }

    /// Keeps `resource` until the open update has finished, and with it all work submitted earlier.
    pub fn retire(&mut self, resource: Option<impl Send + Sync + 'static>) {
        if let Some(resource) = resource {
            self.retired.push_back((self.open, Box::new(resource)));
        }
    }

    /// Ends the open update. Call the result when the GPU has finished it; dropping it uncalled
    /// abandons the update.
    pub fn close(&mut self) -> impl FnOnce() + Send + 'static {
        let mut ticket =
            Ticket { progress: Arc::clone(&self.progress), serial: self.open, redeemed: false };
        self.open += 1;
        move || ticket.redeem()
    }

    pub fn free_finished(&mut self) {
        while self.retired.front().is_some_and(|(serial, _)| self.has_finished(*serial)) {
            self.retired.pop_front();
        }
    }

    /// Whether an update's commands were dropped without being submitted.
    pub fn is_abandoned(&self) -> bool {
        self.progress.abandoned.load(Ordering::Acquire)
    }

    pub fn take_abandoned(&mut self) -> bool {
        self.progress.abandoned.swap(false, Ordering::AcqRel)
    }
}

struct Ticket {
    progress: Arc<Progress>,
    serial: Serial,
    redeemed: bool,
}

impl Ticket {
    fn redeem(&mut self) {
        self.redeemed = true;
        self.progress.finished.fetch_max(self.serial + 1, Ordering::AcqRel);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if !self.redeemed {
            self.progress.abandoned.store(true, Ordering::Release);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_outlives_its_update_even_if_that_is_abandoned() {
        let resource = Arc::new(());
        let mut in_flight = InFlight::default();
        let earlier = in_flight.close();
        in_flight.retire(Some(Arc::clone(&resource)));
        let own = in_flight.close();

        earlier();
        assert!(!in_flight.is_abandoned());
        drop(own);
        assert!(in_flight.take_abandoned());
        in_flight.free_finished();
        assert_eq!(Arc::strong_count(&resource), 2);

        in_flight.close()();
        in_flight.free_finished();
        assert_eq!(Arc::strong_count(&resource), 1);
    }
}

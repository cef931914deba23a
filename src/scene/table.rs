//! Generational storage that remembers what changed, for any number of readers.

use std::{collections::VecDeque, fmt, hash::Hash, marker::PhantomData, ops::Index};

use super::loan::Loan;
use crate::{Error, Result};

/// Refers to an item of one [`Scene`](super::Scene). It goes stale when the item is removed.
pub struct Handle<T> {
    index: u32,
    generation: u32,
    scene: u32,
    kind: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// Small and dense, so it doubles as the item's position in GPU buffers.
    pub(crate) fn index(self) -> u32 {
        self.index
    }

    fn key(&self) -> [u32; 3] {
        [self.index, self.generation, self.scene]
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<T> Eq for Handle<T> {}

impl<T> Hash for Handle<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}v{}", self.index, self.generation / 2)
    }
}

/// How far a reader has followed a table's changes. The default has seen nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) struct Cursor(u64);

/// Apart from its value, so that checking handles and following changes read little memory.
#[derive(Default)]
struct Slot {
    /// Odd while it holds a value.
    generation: u32,
    users: u32,
    added_at: u64,
    changed_at: u64,
}

/// Values of type `V` behind handles of type `Handle<K>`.
pub(crate) struct Table<K, V = K> {
    noun: &'static str,
    scene: u32,
    slots: Vec<Slot>,
    values: Vec<Option<V>>,
    free: Vec<u32>,
    /// The slots of the most recent changes; the last is change number `changes - 1`.
    journal: VecDeque<u32>,
    changes: u64,
    kind: PhantomData<fn() -> K>,
}

impl<K, V> Table<K, V> {
    pub fn new(noun: &'static str, scene: u32) -> Self {
        let (slots, values, free, journal, changes, kind) = Default::default();
        Self { noun, scene, slots, values, free, journal, changes, kind }
    }

    pub fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// One more than the highest index ever handed out.
    pub fn slot_count(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn insert(&mut self, value: V) -> Handle<K> {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            self.values.push(None);

            self.slot_count() - 1
        });
        self.slots[index as usize].generation += 1;
        self.values[index as usize] = Some(value);
        self.slots[index as usize].added_at = self.changes;
        self.record(index);
        self.handle(index)
    }

    pub fn remove(&mut self, handle: Handle<K>) -> Result<V> {
        self.check(handle)?;
        let slot = &mut self.slots[handle.index as usize];
        if slot.users > 0 {
            return Err(Error::InUse(self.noun));
        }
        slot.generation = slot.generation.wrapping_add(1);
        let value = self.values[handle.index as usize].take().ok_or(Error::StaleHandle(self.noun));
        self.free.push(handle.index);
        self.record(handle.index);
        value
    }

    pub fn get(&self, handle: Handle<K>) -> Result<&V> {
        self.check(handle).map(|()| &self[handle])
    }

    pub fn check(&self, handle: Handle<K>) -> Result {
        if handle.scene != self.scene {
            return Err(Error::ForeignHandle(self.noun));
        }
        if self.slots[handle.index as usize].generation != handle.generation {
            return Err(Error::StaleHandle(self.noun));
        }
        Ok(())
    }

    /// For a change that readers must see. The handle must be valid.
    pub fn edit(&mut self, handle: Handle<K>) -> &mut V {
        self.touch(handle);
        self.edit_quietly(handle)
    }

    /// Tells readers that the item has changed.
    pub fn touch(&mut self, handle: Handle<K>) {
        self.record(handle.index);
    }

    /// For editing from several threads.
    pub fn lend(&mut self) -> Loan<'_, K, V> {
        Loan::new(&mut self.values)
    }

    /// For bookkeeping that no reader mirrors. The handle must be valid.
    pub fn edit_quietly(&mut self, handle: Handle<K>) -> &mut V {
        self.values[handle.index as usize].as_mut().expect("the handle was checked")
    }

    /// Keeps the item from being removed until a matching [`Self::release`].
    pub fn retain(&mut self, handle: Handle<K>) {
        self.slots[handle.index as usize].users += 1;
    }

    pub fn release(&mut self, handle: Handle<K>) {
        self.slots[handle.index as usize].users -= 1;
    }

    pub fn at(&self, index: u32) -> Option<&V> {
        self.values.get(index as usize)?.as_ref()
    }

    /// The item in a slot, if it was already there at `cursor`.
    pub fn held_since(&self, cursor: Cursor, index: u32) -> Option<Handle<K>> {
        let slot = self.slots.get(index as usize)?;
        (self.at(index).is_some() && slot.added_at < cursor.0).then(|| self.handle(index))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Handle<K>, &V)> {
        (0..self.slot_count()).filter_map(|index| Some((self.handle(index), self.at(index)?)))
    }

    pub fn cursor(&self) -> Cursor {
        Cursor(self.changes)
    }

    /// [`Self::changes`] gives no more than this many.
    pub fn most_changes(&self, cursor: Cursor) -> usize {
        (self.changes - cursor.0).min(self.slots.len() as u64) as usize
    }

    /// Each slot that changed since `cursor`, once, with `None` for a removal. Moves the cursor on.
    pub fn changes(
        &self,
        cursor: &mut Cursor,
    ) -> impl Iterator<Item = (u32, Option<&V>)> + use<'_, K, V> {
        self.changed_slots(cursor).map(|index| (index, self.at(index)))
    }

    /// The same without reading the values.
    pub fn changed_slots(&self, cursor: &mut Cursor) -> impl Iterator<Item = u32> + use<'_, K, V> {
        let since = std::mem::replace(cursor, self.cursor()).0;
        let oldest = self.changes - self.journal.len() as u64;
        let changed_at = |index: u32| self.slots[index as usize].changed_at;
        // A reader that has fallen behind the journal looks at every slot, which costs no more.
        let (scanned, journalled) = match since.checked_sub(oldest) {
            Some(seen) => (0, seen as usize),
            None => (self.slot_count(), self.journal.len()),
        };
        let recent = self.journal.range(journalled..).zip(since..);
        let recent = recent.filter(move |&(&index, change)| changed_at(index) == change);
        (0..scanned)
            .filter(move |&index| changed_at(index) >= since)
            .chain(recent.map(|(&index, _)| index))
    }

    fn handle(&self, index: u32) -> Handle<K> {
        let generation = self.slots[index as usize].generation;
        Handle { index, generation, scene: self.scene, kind: PhantomData }
    }

    fn record(&mut self, index: u32) {
        self.slots[index as usize].changed_at = self.changes;
        self.changes += 1;
        if self.journal.len() >= self.slots.len() {
            self.journal.pop_front();
        }
        self.journal.push_back(index);
    }
}

/// For handles that the scene itself holds, which are always valid.
impl<K, V> Index<Handle<K>> for Table<K, V> {
    type Output = V;

    fn index(&self, handle: Handle<K>) -> &V {
        self.at(handle.index).expect("the scene keeps what it refers to")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_at_any_pace_end_with_a_true_copy() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut table = Table::<u32>::new("number", 0);
        let mut live = Vec::new();
        let mut readers = [1, 7, 900].map(|pace| (pace, Cursor::default(), Vec::new()));
        for step in 1..=3600 {
            match rng.u32(..3) {
                0 if !live.is_empty() => {
                    table.remove(live.swap_remove(rng.usize(..live.len()))).unwrap();
                }
                1 if !live.is_empty() => *table.edit(live[rng.usize(..live.len())]) = step,
                _ => live.push(table.insert(step)),
            }
            for (_, cursor, copy) in readers.iter_mut().filter(|reader| step % reader.0 == 0) {
                copy.resize(table.slot_count() as usize, None);
                let mut seen = std::collections::HashSet::new();
                for (index, value) in table.changes(cursor) {
                    assert!(seen.insert(index), "slot {index} was reported twice");
                    copy[index as usize] = value.copied();
                }
                assert!((0..).zip(&*copy).all(|(index, value)| table.at(index) == value.as_ref()));
                assert_eq!(table.changes(cursor).count(), 0);
            }
        }
    }

    #[test]
    fn bad_handles_are_told_apart() {
        let (mut table, other) = (Table::<u8>::new("byte", 0), Table::<u8>::new("byte", 1));
        let first = table.insert(1);
        table.retain(first);
        assert_eq!(table.remove(first), Err(Error::InUse("byte")));
        table.release(first);
        assert_eq!(table.remove(first), Ok(1));
        assert_eq!(table.insert(2).index(), first.index());
        assert_eq!(table.get(first), Err(Error::StaleHandle("byte")));
        assert_eq!(other.get(first), Err(Error::ForeignHandle("byte")));
    }
}

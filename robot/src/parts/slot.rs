//! A place for one value, in which a newer value replaces one that has not been taken.

use std::borrow::Borrow;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
struct Slot<T> {
    /// The reader holds it only to swap two values.
    content: Mutex<Content<T>>,
    changed: Condvar,
}

#[derive(Debug)]
struct Content<T> {
    value: Option<T>,
    is_fresh: bool,
    is_closed: bool,
}

#[derive(Debug)]
pub(super) struct Writer<T>(Arc<Slot<T>>);

pub(super) struct Reader<T> {
    slot: Arc<Slot<T>>,
    held: Option<T>,
}

pub(super) fn slot<T>() -> (Writer<T>, Reader<T>) {
    let content = Mutex::new(Content { value: None, is_fresh: false, is_closed: false });
    let slot = Arc::new(Slot { content, changed: Condvar::new() });
    (Writer(slot.clone()), Reader { slot, held: None })
}

impl<T> Slot<T> {
    fn lock(&self) -> MutexGuard<'_, Content<T>> {
        self.content.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Writer<T> {
    /// The two sides pass two values to and fro, so once both exist this allocates nothing.
    pub fn put<V: ToOwned<Owned = T> + ?Sized>(&self, value: &V)
    where
        T: Borrow<V>,
    {
        let mut content = self.0.lock();
        match &mut content.value {
            Some(old) => value.clone_into(old),
            none => *none = Some(value.to_owned()),
        }
        content.is_fresh = true;
        drop(content);
        self.0.changed.notify_one();
    }
}

impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        self.0.lock().is_closed = true;
        self.0.changed.notify_one();
    }
}

impl<T> Reader<T> {
    /// Waits for a value that it has not had. `None` once the writer has gone and left no such.
    pub fn take(&mut self) -> Option<&T> {
        let is_idle = |content: &mut Content<T>| !content.is_fresh && !content.is_closed;
        let content = self.slot.changed.wait_while(self.slot.lock(), is_idle);
        let mut content = content.unwrap_or_else(PoisonError::into_inner);
        if !std::mem::take(&mut content.is_fresh) {
            return None;
        }
        std::mem::swap(&mut content.value, &mut self.held);
        self.held.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_was_busy_gets_the_newest_value_once_even_after_the_writer_has_gone() {
        let (writer, mut reader) = slot();
        writer.put(&1);
        assert_eq!(reader.take(), Some(&1));
        (2..=4).for_each(|value| writer.put(&value));
        drop(writer);
        assert_eq!(reader.take(), Some(&4));
        assert_eq!(reader.take(), None);
    }
}

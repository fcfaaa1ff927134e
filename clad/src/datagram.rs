//! Messages in datagrams: split when they are too large for one, and joined again.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};

use quinn::Connection;

use crate::wire::{Message, Part};

/// What fits in QUIC's smallest packet of 1,200 bytes, on any path.
pub(crate) const MAX_DATAGRAM: usize = 1_150;
/// Leaves room for the message around a part.
const PART_BYTES: usize = MAX_DATAGRAM - 70;
/// The largest frame of the largest rig takes six.
const MAX_PARTS: u8 = 8;
/// Messages that may be half arrived; a further one pushes out the oldest.
const MAX_UNFINISHED: usize = 8;

/// Sends without waiting. What cannot be sent is lost, as any datagram may be.
pub(crate) fn send(connection: &Connection, message: &Message) {
    for datagram in split(message) {
        let _ = connection.send_datagram(datagram.into());
    }
}

pub(crate) fn split(message: &Message) -> Vec<Vec<u8>> {
    static NEXT_WHOLE: AtomicU32 = AtomicU32::new(0);

    let bytes = message.encode();
    if bytes.len() <= MAX_DATAGRAM {
        return vec![bytes];
    }
    let whole = NEXT_WHOLE.fetch_add(1, Ordering::Relaxed);
    let count = u8::try_from(bytes.len().div_ceil(PART_BYTES)).unwrap_or(u8::MAX);
    let part = |(index, bytes): (u8, &[u8])| {
        Message::Part(Part { whole, index, count, bytes: bytes.to_vec() }).encode()
    };
    (0..MAX_PARTS).zip(bytes.chunks(PART_BYTES)).map(part).collect()
}

/// Turns one connection's datagrams back into messages.
#[derive(Default)]
pub(crate) struct Joiner {
    unfinished: VecDeque<(u32, Vec<Option<Vec<u8>>>)>,
    has_warned: bool,
}

impl Joiner {
    /// The message that this datagram completes. A malformed one is dropped.
    pub(crate) fn push(&mut self, datagram: &[u8]) -> Option<Message> {
        let decoded = match Message::decode(datagram) {
            Ok(Message::Part(part)) => Message::decode(&self.join(part)?),
            other => other,
        };
        if let Err(cause) = &decoded
            && !std::mem::replace(&mut self.has_warned, true)
        {
            tracing::warn!("dropping malformed datagrams on the robot link; the first: {cause}");
        }
        decoded.ok()
    }

    fn join(&mut self, part: Part) -> Option<Vec<u8>> {
        if part.count > MAX_PARTS {
            return None;
        }
        let at = self.unfinished.iter().position(|(whole, _)| *whole == part.whole);
        let at = at.unwrap_or_else(|| {
            if self.unfinished.len() == MAX_UNFINISHED {
                self.unfinished.pop_front();
            }
            self.unfinished.push_back((part.whole, vec![None; part.count.into()]));
            self.unfinished.len() - 1
        });
        let parts = &mut self.unfinished[at].1;
        *parts.get_mut(usize::from(part.index))? = Some(part.bytes);
        if parts.contains(&None) {
            return None;
        }
        Some(self.unfinished.remove(at)?.1.into_iter().flatten().flatten().collect())
    }
}

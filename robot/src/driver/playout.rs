//! Holds one sender's frames and events until they are due.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bunraku_clad::Timing;
use bunraku_core::{Frame, Name};

use super::SILENCE;
use super::clock::SenderClock;

/// How far ahead a frame may be due; far more than any speaker's latency.
const MAX_LEAD: Duration = Duration::from_secs(5);
const MAX_FRAMES: usize = 256;
const MAX_EVENTS: usize = 4_096;

/// Why a frame is not held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dropped {
    OtherRig,
    Stale,
    TooEarly,
}

impl Dropped {
    pub(super) fn cause(self) -> &'static str {
        match self {
            Self::OtherRig => "they were made for a rig with another number of joints",
            Self::Stale => "they arrive too late",
            Self::TooEarly => "they arrive too far ahead of their time",
        }
    }
}

/// A frame whose time has come.
pub(super) struct Ready {
    pub frame: Frame,
    /// On the driver's clock.
    pub due: Duration,
}

/// Every time stored here is on the sender's clock, so a better estimate of that clock also
/// helps the frames that are already waiting.
#[derive(Debug, Default)]
pub(super) struct Playout {
    clock: SenderClock,
    /// By due time. Frame numbers would not do: a sender may start counting again.
    frames: BTreeMap<Duration, (Frame, Timing)>,
    events: VecDeque<(Duration, Name)>,
    /// The last frame to be taken out.
    taken: Option<Timing>,
    /// Frames sent up to this time may not move the treads.
    halted: Option<Duration>,
}

impl Playout {
    pub(super) fn hold(
        &mut self,
        now: Duration,
        frame: Frame,
        timing: Timing,
    ) -> Result<(), Dropped> {
        self.clock.observe(now, timing);
        let due = self.clock.local(timing.due);
        if now > due + SILENCE || self.taken.is_some_and(|taken| timing.due <= taken.due) {
            return Err(Dropped::Stale);
        }
        if due > now + MAX_LEAD || self.frames.len() >= MAX_FRAMES {
            return Err(Dropped::TooEarly);
        }
        self.frames.insert(timing.due, (frame, timing));
        Ok(())
    }

    /// Says whether there was room for all of them.
    pub(super) fn hold_events(&mut self, due: Duration, names: Vec<Name>) -> bool {
        let room = MAX_EVENTS - self.events.len();
        let fits = names.len() <= room;
        self.events.extend(names.into_iter().take(room).map(|name| (due, name)));
        fits
    }

    /// Says whether the halt covers the frame that is in force.
    pub(super) fn halt(&mut self, sent: Duration) -> bool {
        self.halted = self.halted.max(Some(sent));
        self.taken.is_some_and(|taken| taken.sent <= sent)
    }

    pub(super) fn next_due(&self) -> Option<Duration> {
        self.frames.keys().next().map(|&due| self.clock.local(due))
    }

    /// The newest frame that is due, with every event up to it. Older frames are dropped, since
    /// a frame is state and the newest says everything.
    pub(super) fn take(&mut self, now: Duration) -> Option<Ready> {
        let mut newest = None;
        while self.next_due().is_some_and(|due| due <= now) {
            newest = self.frames.pop_first();
        }
        let (_, (mut frame, timing)) = newest?;
        let due = self.clock.local(timing.due);
        if now > due + SILENCE {
            return None;
        }
        self.taken = Some(timing);
        if self.halted.is_some_and(|halted| timing.sent <= halted) {
            frame.drive = <_>::default();
        }
        let count = self.events.iter().take_while(|(due, _)| *due <= timing.due).count();
        frame.events = self.events.drain(..count).map(|(_, name)| name).collect();
        Some(Ready { frame, due })
    }

    /// Forgets the waiting frames, and gives back the events that no frame will now carry.
    pub(super) fn clear(&mut self) -> Vec<Name> {
        self.frames.clear();
        self.events.drain(..).map(|(_, name)| name).collect()
    }
}

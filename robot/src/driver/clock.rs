//! Where the sender's clock stands against the driver's.

use std::time::Duration;

use bunraku_clad::Timing;

/// The estimate may rise by one part in this many of the time that passes. That is faster than
/// real clocks drift apart, and too slow for a run of delayed frames to matter.
const CREEP: i128 = 1_000;

/// A frame can be delayed but never hurried, so the quickest recent one tells the offset.
#[derive(Debug, Default)]
pub(super) struct SenderClock {
    /// The least of arrival minus sending time, in nanoseconds, and when it was last updated.
    least: Option<(i128, Duration)>,
    transit: Duration,
}

impl SenderClock {
    pub(super) fn observe(&mut self, now: Duration, timing: Timing) {
        let seen = nanos(now) - nanos(timing.sent);
        let crept = |(least, at)| least + nanos(now.saturating_sub(at)) / CREEP;
        self.least = Some((self.least.map_or(seen, crept).min(seen), now));
        self.transit = timing.transit;
    }

    /// A time of the sender's on the driver's clock.
    pub(super) fn local(&self, time: Duration) -> Duration {
        let offset = self.least.map_or(0, |(least, _)| least) - nanos(self.transit);
        Duration::from_nanos((nanos(time) + offset).clamp(0, u64::MAX.into()) as u64)
    }
}

fn nanos(time: Duration) -> i128 {
    time.as_nanos() as i128
}

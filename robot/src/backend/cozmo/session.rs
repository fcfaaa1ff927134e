//! One connection to a Cozmo, from the handshake on: datagrams and a time in, datagrams out.

use std::collections::VecDeque;
use std::time::Duration;

use bunraku_core::{JointTarget, RobotState};

use super::link::Link;
use super::message::{self, News};
use super::stream::{LATENCY, Stream};

/// A robot that has not reported for this long counts as absent, though its link lasts longer.
const STALE: Duration = Duration::from_secs(1);
/// A robot that says nothing of calibrating for this long is taken not to need it.
const CALIBRATION: Duration = Duration::from_secs(5);
/// The driver goes on braking the joints after a stop, from a pose that the robot never reached.
const BRAKING: Duration = Duration::from_millis(200);
/// Messages that may wait for the robot. Five seconds of silence makes far fewer.
const MAX_BACKLOG: usize = 1_024;

/// What we know of the robot's animation buffer.
#[derive(Clone, Copy, PartialEq)]
enum Buffer {
    /// It will be empty once the link has delivered this many items. The report that comes with
    /// the acknowledgement may be older, so it is the next that counts.
    Emptying(u64),
    Empty,
    Streaming,
}

pub(super) struct Session {
    pub stream: Stream,
    link: Link,
    buffer: Buffer,
    state: Option<(RobotState, Duration)>,
    /// When the lift and the head are fit to move.
    calibrated_at: [Duration; 2],
    joints_wait_until: Duration,
    /// Tread speeds never enter the robot's buffer, where a stop could not overtake them. They
    /// wait here instead, for as long as the rest of their frame waits there.
    speeds: VecDeque<(Duration, [f32; 2])>,
    treads: [f32; 2],
}

impl Session {
    pub fn new(now: Duration) -> Self {
        let mut link = Link::new(now);
        link.send(vec![message::ASK_FOR_BODY]);
        Self {
            stream: Stream::new(),
            link,
            buffer: Buffer::Emptying(u64::MAX),
            state: None,
            calibrated_at: [Duration::MAX; 2],
            joints_wait_until: now,
            speeds: VecDeque::new(),
            treads: [0.0; 2],
        }
    }

    pub fn receive(&mut self, now: Duration, datagram: &[u8]) {
        for news in self.link.receive(now, datagram).into_iter().filter_map(News::parse) {
            match news {
                News::Body => {
                    self.link.send(message::set_origin());
                    self.link.send(message::set_clock());
                }
                News::ClockSet => {
                    self.link.send(vec![message::START_ANIMATING]);
                    self.link.send(message::FULL_VOLUME.into());
                    self.link.send(message::STOP_AT_CLIFFS.into());
                    // A driver that was killed may have left it moving.
                    self.abort();
                    self.calibrated_at = self.calibrated_at.map(|at| at.min(now + CALIBRATION));
                }
                News::Calibration { motor: motor @ 2..=3, is_done } => {
                    let at = if is_done { now } else { now + CALIBRATION };
                    self.calibrated_at[usize::from(motor) - 2] = at;
                }
                News::Calibration { .. } => {}
                News::Played(played) => match self.buffer {
                    Buffer::Emptying(mark) if self.link.delivered < mark => {}
                    Buffer::Emptying(_) => self.buffer = Buffer::Empty,
                    Buffer::Empty => {
                        self.stream.restart(now, played);
                        self.buffer = Buffer::Streaming;
                    }
                    Buffer::Streaming => self.stream.note_played(now, played),
                },
                News::State(state) => self.state = Some((state, now)),
            }
        }
    }

    /// The datagram to send now, if any. Call it every few milliseconds.
    pub fn poll(&mut self, now: Duration) -> Option<Vec<u8>> {
        let mut treads = self.treads;
        while let Some(&(_, speeds)) = self.speeds.front().filter(|(due, _)| *due <= now) {
            treads = speeds;
            self.speeds.pop_front();
        }
        // Speeds that were safe when they were given may not be now.
        let is_safe = self.is_ready(now)
            && self.state.as_ref().is_some_and(|(state, _)| state.holds_treads(treads).is_none());
        self.set_treads(if is_safe { treads } else { [0.0; 2] });
        if self.buffer == Buffer::Streaming {
            for message in self.stream.next_frame(now).into_iter().flatten() {
                self.link.send(message);
            }
        }
        self.link.poll(now)
    }

    /// Why the connection is over, if it is.
    pub fn fault(&self, now: Duration) -> Option<&'static str> {
        let is_deaf = self.link.backlog() > MAX_BACKLOG;
        self.link.fault(now).or(is_deaf.then_some("it acknowledges nothing"))
    }

    pub fn is_ready(&self, now: Duration) -> bool {
        self.calibrated_at.iter().all(|&at| at <= now) && self.is_heard(now)
    }

    /// Whether it has reported lately.
    pub fn is_heard(&self, now: Duration) -> bool {
        self.state.as_ref().is_some_and(|(_, at)| now < *at + STALE)
    }

    pub fn state(&self, now: Duration) -> Option<RobotState> {
        let (state, _) = self.state.as_ref()?;
        Some(RobotState { motors_on: self.is_ready(now), ..state.clone() })
    }

    pub fn move_joints(&mut self, now: Duration, targets: &[JointTarget], span: Duration) {
        if self.is_ready(now) && now >= self.joints_wait_until {
            self.stream.aim(now, targets, span);
        }
    }

    pub fn drive(&mut self, now: Duration, treads: [f32; 2]) {
        if self.is_ready(now) {
            self.speeds.push_back((now + LATENCY, treads));
        }
    }

    /// At once, leaving sound and the joints to play on.
    pub fn stop_treads(&mut self) {
        self.speeds.clear();
        self.set_treads([0.0; 2]);
    }

    /// At once, throwing away what is in the robot's buffer.
    pub fn stop_everything(&mut self, now: Duration) {
        self.stop_treads();
        self.stream.forget_motion();
        self.joints_wait_until = now + BRAKING;
        if self.buffer == Buffer::Streaming {
            self.abort();
        }
    }

    /// Whether the robot has heard of the last stop, or was never started.
    pub fn has_stopped(&self) -> bool {
        !self.link.is_connected || self.link.backlog() == 0
    }

    pub fn farewell(&mut self) -> Option<Vec<u8>> {
        self.link.farewell()
    }

    fn abort(&mut self) {
        self.link.send(vec![message::ABORT]);
        self.buffer = Buffer::Emptying(self.link.send(vec![message::STOP_MOTORS]));
    }

    fn set_treads(&mut self, treads: [f32; 2]) {
        if std::mem::replace(&mut self.treads, treads) != treads {
            self.link.send(message::wheels(treads));
        }
    }
}

//! Keeps Cozmo's animation buffer a few frames deep, and tells the time by what it has played.
//!
//! Its frames are 1% longer than ours, so each takes the newest pose, face and lights.

use std::collections::VecDeque;
use std::time::Duration;

use bunraku_core::{JointTarget, Rgb, Samples};

use super::face::Face;
use super::message::{self, Counts};
use super::sound::{SPAN, Track};

const FRAME: Duration = Duration::from_nanos(33_333_333);
/// How long before it plays a frame is sent: time for two repeats.
pub(super) const AHEAD: Duration = Duration::from_millis(100);
/// From a command to its showing: `AHEAD`, and half a frame's wait. The rig's latency is this.
pub(super) const LATENCY: Duration = Duration::from_millis(117);
/// A frame's sound must be whole when it is sent: `AHEAD`, the frame itself, and a margin.
pub(super) const SOUND_LEAD: Duration = Duration::from_millis(155);
/// Frames sent and not known to be played. The robot holds 14.
const MAX_FRAMES: i32 = 8;
/// The robot's 8,192 bytes, less the largest frame.
const MAX_BYTES: i32 = 8_192 - 1_800;
/// A face that is not sent again goes dark. The lit rows change each time.
const REFRESH_FRAMES: i64 = 300;
/// How many reports must all be behind before we believe that the robot is.
const WITNESSES: usize = 6;
/// A count may be a frame old, and has its journey to make. Seconds.
const REPORT_AGE: f64 = 0.045;
/// Lets the estimate follow a robot whose crystal is slower than ours. Seconds a report.
const CREEP: f64 = 5e-6;

/// Where a joint is to be, in the robot's whole units, and when.
#[derive(Clone, Copy)]
struct Key {
    target: i8,
    end: Duration,
}

/// What the robot has been told since its animation began.
#[derive(Default)]
struct Told {
    has_begun: bool,
    keys: [Option<Key>; 2],
    face: Option<(Face, bool)>,
    lights: Option<Vec<u8>>,
}

pub(super) struct Stream {
    pub sound: Track,
    pub underruns: u64,
    keys: [Option<Key>; 2],
    face: Option<Face>,
    lights: Option<Vec<u8>>,
    told: Told,
    sent: Counts,
    played: Counts,
    /// Our number for the next frame. It goes on rising across an abort.
    next: i64,
    /// When frame 0 began to play, in seconds.
    origin: Option<f64>,
    /// The latest that `origin` can be, by each recent report of this animation.
    bounds: VecDeque<f64>,
    /// The first frame of this animation.
    first: i64,
}

impl Stream {
    pub fn new() -> Self {
        Self {
            sound: Track::new(),
            underruns: 0,
            keys: [None; 2],
            face: None,
            lights: None,
            told: Told::default(),
            sent: Counts::default(),
            played: Counts::default(),
            next: 0,
            origin: None,
            bounds: VecDeque::new(),
            first: 0,
        }
    }

    /// Head, then lift. `span` is the time that a target without a goal has.
    pub fn aim(&mut self, now: Duration, targets: &[JointTarget], span: Duration) {
        let units = [1.0_f32.to_degrees(), 1e3];
        for ((key, target), unit) in self.keys.iter_mut().zip(targets).zip(units) {
            let goal = target.goal.map(|goal| (goal.position, goal.time_left.duration()));
            let (position, span) = goal.unwrap_or((target.position, span));
            *key = Some(Key { target: (position * unit).round() as i8, end: now + span });
        }
    }

    pub fn forget_motion(&mut self) {
        self.keys = [None; 2];
    }

    pub fn show(&mut self, face: Face) {
        self.face = Some(face);
    }

    pub fn light(&mut self, lights: &[Rgb]) {
        self.lights = Some(message::backpack(lights));
    }

    /// The sample that is leaving the speaker.
    pub fn heard(&self, now: Duration) -> Option<Samples> {
        self.origin.map(|origin| Samples::from_seconds(now.as_secs_f64() - origin))
    }

    /// The buffer is empty, whatever the robot's counters made of what was in it.
    pub fn restart(&mut self, now: Duration, played: Counts) {
        let skipped = self.heard(now).map_or(0, |heard| (heard.0 / SPAN + 1 - self.next).max(0));
        self.sound.skip(skipped);
        self.next += skipped;
        (self.first, self.sent, self.played) = (self.next, played, played);
        self.told = Told::default();
        self.bounds.clear();
    }

    pub fn note_played(&mut self, now: Duration, played: Counts) {
        let waiting = self.sent.frames.wrapping_sub(played.frames);
        if !(0..=self.unplayed().frames).contains(&waiting) {
            return;
        }
        self.played = played;
        let playing = self.next - i64::from(waiting) - 1;
        if playing < self.first {
            return;
        }
        let bound = now.as_secs_f64() - Samples(playing * SPAN).seconds();
        let known = self.origin.filter(|_| !self.bounds.is_empty());
        let origin = known.map_or(bound, |origin| bound.min(origin + CREEP));
        if self.bounds.len() == WITNESSES {
            self.bounds.pop_front();
        }
        self.bounds.push_back(bound);
        let least = self.bounds.iter().copied().fold(bound, f64::min);
        let ran_dry = least - origin > REPORT_AGE;
        self.underruns += u64::from(ran_dry);
        self.origin = Some(if ran_dry { least } else { origin });
    }

    /// The messages of the next frame, if it is due and there is room.
    pub fn next_frame(&mut self, now: Duration) -> Option<Vec<Vec<u8>>> {
        let heard = self.heard(now).filter(|_| !self.bounds.is_empty());
        let heard = heard.unwrap_or(Samples(self.first * SPAN));
        let is_due = Samples(self.next * SPAN) < heard + Samples::from(AHEAD);
        let unplayed = self.unplayed();
        if !is_due || unplayed.frames >= MAX_FRAMES || unplayed.bytes > MAX_BYTES {
            return None;
        }

        let mut messages = vec![self.sound.next_frame()];
        if !std::mem::replace(&mut self.told.has_begun, true) {
            messages.push(message::BEGIN.into());
        }
        messages.extend([0, 1].into_iter().filter_map(|joint| self.new_key(now, joint)));
        let face = self.face.clone().map(|face| (face, self.next / REFRESH_FRAMES % 2 == 1));
        if face != self.told.face {
            messages.extend(face.iter().map(|(face, odd)| message::face(&face.encode(*odd))));
            self.told.face = face;
        }
        if self.lights != self.told.lights {
            messages.extend(self.lights.clone());
            self.told.lights.clone_from(&self.lights);
        }

        let bytes = messages.iter().map(Vec::len).sum::<usize>() as i32;
        self.sent.bytes = self.sent.bytes.wrapping_add(bytes);
        self.sent.frames = self.sent.frames.wrapping_add(1);
        self.next += 1;
        Some(messages)
    }

    fn unplayed(&self) -> Counts {
        Counts {
            bytes: self.sent.bytes.wrapping_sub(self.played.bytes),
            frames: self.sent.frames.wrapping_sub(self.played.frames),
        }
    }

    /// A move is sent once, and again only if its target or its end changes.
    fn new_key(&mut self, now: Duration, joint: usize) -> Option<Vec<u8>> {
        let key = self.keys[joint].take()?;
        let is_told = self.told.keys[joint].is_some_and(|told| {
            told.target == key.target && (told.end <= now || told.end.abs_diff(key.end) < 2 * FRAME)
        });
        if is_told {
            return None;
        }
        self.told.keys[joint] = Some(key);
        let millis = key.end.saturating_sub(now).max(FRAME).as_millis();
        let tag = [message::HEAD, message::LIFT][joint];
        Some(message::key(tag, millis.try_into().unwrap_or(u16::MAX), key.target))
    }
}

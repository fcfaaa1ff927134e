//! Which way the robot faces at the moment being computed.
//!
//! Reports from the robot are always older than that moment. So the estimate is the turning
//! commanded so far, plus the error between command and report at the report's own time. With no
//! reports it describes an ideal robot.

use std::collections::VecDeque;
use std::f64::consts::{PI, TAU};

use serde::{Deserialize, Serialize};

use crate::Samples;

/// How many frames old a report may be.
const TRAIL: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heading {
    /// The turning commanded up to each recent frame's end, oldest first; never empty.
    trail: VecDeque<Mark>,
    #[serde(with = "crate::exact")]
    error: f64,
    /// The turning mixed so far in the frame that is being computed.
    #[serde(skip)]
    pub under_way: f64,
    /// What the last record-heading key noted. It outlives its clip.
    #[serde(with = "crate::exact")]
    pub recorded: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Mark(Samples, #[serde(with = "crate::exact")] f64);

/// The same angle, in -π..π.
pub(crate) fn wrap(radians: f64) -> f64 {
    radians - TAU * libm::floor((radians + PI) / TAU)
}

impl Heading {
    pub fn new() -> Self {
        let mut trail = VecDeque::with_capacity(TRAIL + 1);
        trail.push_back(Mark(Samples::ZERO, 0.0));
        Self { trail, error: 0.0, under_way: 0.0, recorded: 0.0 }
    }

    fn commanded(&self) -> f64 {
        self.trail.back().map_or(0.0, |&Mark(_, heading)| heading)
    }

    /// In radians, not wrapped.
    pub fn estimate(&self) -> f64 {
        self.commanded() + self.under_way + self.error
    }

    /// Notes that the frame which ends at `end` turns the robot by this much.
    pub fn turn(&mut self, end: Samples, radians: f64) {
        self.under_way = 0.0;
        self.trail.push_back(Mark(end, self.commanded() + radians));
        if self.trail.len() > TRAIL {
            self.trail.pop_front();
        }
    }

    pub fn measured(&mut self, at: Samples, heading: f32) {
        let after = self.trail.partition_point(|&Mark(time, _)| time <= at);
        let commanded = match (after.checked_sub(1).map(|i| self.trail[i]), self.trail.get(after)) {
            (Some(Mark(t0, h0)), Some(&Mark(t1, h1))) => {
                h0 + (h1 - h0) * (at - t0).seconds() / (t1 - t0).seconds()
            }
            (Some(Mark(_, heading)), None) | (None, Some(&Mark(_, heading))) => heading,
            (None, None) => 0.0,
        };
        if heading.is_finite() {
            self.error += wrap(f64::from(heading) - commanded - self.error);
        }
    }
}

//! Why the robot did what it did.

use std::time::Duration;

use bunraku_proto::v1 as wire;
use serde::Serialize;

use crate::units::{duration, seconds};
use crate::update::if_any;
use crate::{Hindrance, RequestId, Role};

/// What was decided for one track in one frame.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The track.
    pub track: String,
    /// The frame's start, on the sample clock.
    #[serde(serialize_with = "seconds")]
    pub time: Duration,
    /// All the rest, in a few plain lines.
    pub summary: String,
    /// What kept the frame's value from the robot, whoever it came from.
    pub hindrance: Option<Hindrance>,
    /// Whether a driver was connected.
    pub driver_connected: bool,
    /// Whether its motors had power.
    pub motors_on: bool,
    /// Every source with a part in it, in falling order of rank.
    pub parts: Vec<Part>,
    /// One for a joint; left and right for the treads; otherwise none.
    pub readings: Vec<Reading>,
}

impl Explanation {
    pub(crate) fn from_wire(explanation: wire::Explanation) -> Self {
        Self {
            track: explanation.track,
            time: duration(explanation.time),
            summary: explanation.summary,
            hindrance: Hindrance::if_any(explanation.hindrance),
            driver_connected: explanation.driver_connected,
            motors_on: explanation.motors_on,
            parts: explanation.parts.into_iter().map(Part::from_wire).collect(),
            readings: explanation.readings.into_iter().map(Reading::from_wire).collect(),
        }
    }
}

/// One source's part in an explanation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// Its request; 0 for keep-alive.
    pub id: RequestId,
    /// Who asked for it.
    pub owner: String,
    /// Its clip, or what else it did.
    pub name: String,
    /// Its priority.
    pub priority: i32,
    /// What it did to the track.
    pub role: Role,
    /// What hindered it, if that is its role.
    pub hindrance: Option<Hindrance>,
    /// The owner of whatever locked or outranked it.
    pub by: Option<String>,
}

impl Part {
    fn from_wire(part: wire::Part) -> Self {
        Self {
            id: RequestId(part.id),
            owner: part.owner,
            name: part.name,
            priority: part.priority,
            role: Role::from_wire(part.role),
            hindrance: Hindrance::if_any(part.hindrance),
            by: if_any(part.by),
        }
    }
}

/// One joint or tread in one frame, in radians, metres or metres a second.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// What the mixer asked for.
    pub wanted: f32,
    /// What the frame said, after the rig's limits.
    pub commanded: f32,
    /// What the robot reported, if it did.
    pub measured: Option<f32>,
    /// The limits that came between the first two: `range`, `speed` or `acceleration`.
    pub limited_by: Vec<String>,
}

impl Reading {
    fn from_wire(reading: wire::Reading) -> Self {
        Self {
            wanted: reading.wanted,
            commanded: reading.commanded,
            measured: reading.measured,
            limited_by: reading.limited_by,
        }
    }
}

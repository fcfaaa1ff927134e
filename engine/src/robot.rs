//! What a robot has, and what it says about itself.

use std::collections::BTreeMap;

use bunraku_proto::v1 as wire;
use serde::Serialize;

use crate::{Angle, Body, Length, Speed};

/// What a robot has.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rig {
    /// Its name.
    pub name: String,
    /// Its joints.
    pub joints: Vec<Joint>,
    /// The distance between its treads, if it has any.
    pub track_width: Option<Length>,
    /// 0 if it has no screen.
    pub screen_width_px: u32,
    /// 0 if it has no screen.
    pub screen_height_px: u32,
    /// How many lights it has.
    pub lights: u32,
    /// Whether it makes sound.
    pub speaker: bool,
    /// The top speed of either tread, or of its walk; 0 if it has neither.
    pub max_drive_speed: Speed,
    /// Whether its drive is a pair of legs, which the physics back end walks.
    pub has_gait: bool,
}

impl Rig {
    pub(crate) fn from_wire(rig: wire::Rig) -> Self {
        Self {
            name: rig.name,
            joints: rig.joints.into_iter().map(Joint::from_wire).collect(),
            track_width: rig.track_width.map(Length::metres),
            screen_width_px: rig.screen_width_px,
            screen_height_px: rig.screen_height_px,
            lights: rig.lights,
            speaker: rig.speaker,
            max_drive_speed: Speed::metres_per_second(rig.max_drive_speed),
            has_gait: rig.has_gait,
        }
    }
}

/// What a joint is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum JointUnit {
    /// It turns.
    #[serde(rename = "rad")]
    Radians,
    /// It slides.
    #[serde(rename = "m")]
    Metres,
    /// It is a plain number: a blend shape's weight, a scale, or a part of a quaternion.
    #[serde(rename = "1")]
    Ratio,
}

/// One motor.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Joint {
    /// Its name.
    pub name: String,
    /// The unit of its figures, here and in frames, reports and explanations.
    pub unit: JointUnit,
    /// The low end of its range.
    pub min: f32,
    /// The high end of its range.
    pub max: f32,
    /// Its top speed, in units a second.
    pub max_speed: f32,
}

impl Joint {
    fn from_wire(joint: wire::Joint) -> Self {
        Self {
            name: joint.name,
            unit: match joint.unit.as_str() {
                "m" => JointUnit::Metres,
                "1" => JointUnit::Ratio,
                _ => JointUnit::Radians,
            },
            min: joint.min,
            max: joint.max,
            max_speed: joint.max_speed,
        }
    }
}

/// What the robot says about itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RobotState {
    /// Measured positions by joint name, in radians or metres.
    pub joints: BTreeMap<String, f32>,
    /// The left tread's measured speed.
    pub left: Speed,
    /// The right tread's measured speed.
    pub right: Speed,
    /// Its place on the floor, along its first heading.
    pub x: Length,
    /// Its place on the floor, to the left of that.
    pub y: Length,
    /// Anticlockwise, within half a turn either way.
    pub heading: Angle,
    /// Whether the motors have power.
    pub motors_on: bool,
    /// Whether the emergency stop is latched.
    pub emergency_stop: bool,
    /// Whether a hand is on it.
    pub touched: bool,
    /// Whether it is off the ground.
    pub picked_up: bool,
    /// Whether there is an edge in front of it.
    pub cliff: bool,
    /// Whether it is on its charger.
    pub on_charger: bool,
    /// `None` if it has no battery.
    pub battery_volts: Option<f32>,
    /// Contacts and gait, if its body is simulated with weight.
    pub body: Option<Body>,
}

impl RobotState {
    pub(crate) fn from_wire(state: wire::RobotState) -> Self {
        Self {
            joints: state.joints,
            left: Speed::metres_per_second(state.left),
            right: Speed::metres_per_second(state.right),
            x: Length::metres(state.x),
            y: Length::metres(state.y),
            heading: Angle::radians(state.heading),
            motors_on: state.motors_on,
            emergency_stop: state.emergency_stop,
            touched: state.touched,
            picked_up: state.picked_up,
            cliff: state.cliff,
            on_charger: state.on_charger,
            battery_volts: state.battery_volts,
            body: state.body.map(Body::from_wire),
        }
    }
}

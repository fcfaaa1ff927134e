//! The daemon's messages, to and from the rig's joints.

use std::f32::consts::{PI, TAU};

use bunraku_core::JointUnit::{self, Metres, Radians};
use serde::Deserialize;
use serde_json::json;

/// The most characters of a motor mode that are kept.
const MAX_MODE: usize = 40;

/// The order of a [`Pose`].
pub(super) const JOINTS: [(&str, JointUnit); 9] = [
    ("head_x", Metres),
    ("head_y", Metres),
    ("head_z", Metres),
    ("head_roll", Radians),
    ("head_pitch", Radians),
    ("head_yaw", Radians),
    ("right_antenna", Radians),
    ("left_antenna", Radians),
    ("body_yaw", Radians),
];

/// The head's yaw counts from the body here, and from the base in the daemon's messages.
pub(super) type Pose = [f32; 9];

pub(super) fn target(pose: Pose) -> String {
    let [x, y, z, roll, pitch, yaw, right, left, body] = pose.map(f64::from);
    let [(sr, cr), (sp, cp), (sy, cy)] = [roll, pitch, yaw + body].map(f64::sin_cos);
    let head = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
        [-sp, cp * sr, cp * cr, z],
        [0.0, 0.0, 0.0, 1.0],
    ];
    let head = head.as_flattened();
    json!({"type": "set_full_target", "head": head, "antennas": [right, left], "body_yaw": body})
        .to_string()
}

pub(super) fn power(on: bool) -> String {
    json!({"type": "set_motor_mode", "mode": if on { "enabled" } else { "disabled" }}).to_string()
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Message {
    JointPositions { head_joint_positions: [f32; 7], antennas_joint_positions: [f32; 2] },
    HeadPose { head_pose: [[f32; 4]; 4] },
    DaemonStatus { backend_status: Option<Motors> },
}

#[derive(Deserialize)]
struct Motors {
    motor_control_mode: String,
}

/// What one connection has said so far.
#[derive(Default)]
pub(super) struct Heard {
    /// The antennas and the body.
    joints: Option<[f32; 3]>,
    /// Of the motors, in the daemon's word.
    pub mode: Option<String>,
}

impl Heard {
    pub fn motors_on(&self) -> bool {
        self.mode.as_deref() == Some("enabled")
    }

    /// Gives the pose, if this message completes one. What is not understood is passed over.
    pub fn take(&mut self, text: &str) -> Option<Pose> {
        match serde_json::from_str(text).ok()? {
            Message::JointPositions {
                head_joint_positions: [body, ..],
                antennas_joint_positions: [right, left],
            } => self.joints = Some([right, left, body]),
            Message::DaemonStatus { backend_status } => {
                let mode = backend_status.as_ref().map_or("stopped", |it| &it.motor_control_mode);
                self.mode = Some(mode.chars().take(MAX_MODE).collect());
            }
            Message::HeadPose { head_pose: m } => {
                let [right, left, body] = self.joints?;
                let roll = m[2][1].atan2(m[2][2]);
                let pitch = (-m[2][0]).atan2(m[0][0].hypot(m[1][0]));
                let yaw = (m[1][0].atan2(m[0][0]) - body + PI).rem_euclid(TAU) - PI;
                let pose = [m[0][3], m[1][3], m[2][3], roll, pitch, yaw, right, left, body];
                return pose.iter().all(|value| value.is_finite()).then_some(pose);
            }
        }
        None
    }
}

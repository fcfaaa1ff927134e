//! Rigs, clips, sources, the mixer and the streamer: inputs and a time in, a frame and reports out.
//!
//! This crate is deterministic. It has no thread, socket, file or clock, and takes its mathematics
//! from `libm`, so the same state and inputs give the same frames on every machine.

pub mod catalog;
pub mod clip;
mod frame;
mod lights;
mod limiter;
mod rig;
mod robot_state;
mod sound;
mod time;

pub use catalog::Catalog;
pub use clip::Clip;
pub use frame::{Drive, Frame, Goal, JointTarget};
pub use lights::{LedCycle, LightPattern, Rgb};
pub use limiter::{Limited, Limiter};
pub use rig::{DriveBase, Joint, JointUnit, Rig, RigError, Screen, ScreenStyle};
pub use robot_state::{Odometry, RobotState};
pub use sound::SoundId;
pub use time::Samples;

/// A shared, immutable name.
pub type Name = std::sync::Arc<str>;

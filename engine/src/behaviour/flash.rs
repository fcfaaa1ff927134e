//! The answer to an event keyframe: a flash of the backpack.

use std::time::Duration;

use super::PRIORITY;
use crate::{Client, Colours};

const FLASH: Duration = Duration::from_millis(150);

pub(crate) async fn run(robot: Client, rgb: u32) {
    let flash = robot.steady_lights(Colours::all(rgb)).priority(PRIORITY + 1).duration(FLASH);
    if let Err(error) = flash.await {
        tracing::debug!("no flash: {error}");
    }
}

//! Switching the motors, and seeing that they do come on.

use std::time::Duration;

use bunraku_clad::Order;
use tokio::time::{Instant, sleep};
use tonic::Status;

use super::Service;

/// Reachy Mini tells of its motors only once a second.
const PATIENCE: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(20);

impl Service {
    /// The order stands even if this fails, so the motors come on once the cause has gone.
    pub(super) async fn switch_motors(&self, on: bool) -> Result<(), Status> {
        self.order(Order::Motors(on)).await?;
        self.remote.ask(move |conductor| conductor.motors_off = !on).await?;
        if on { self.await_motors().await } else { Ok(()) }
    }

    async fn await_motors(&self) -> Result<(), Status> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let robot = self.remote.ask(|conductor| conductor.streamer.robot().cloned()).await?;
            let cause = match &robot {
                Some(robot) if robot.motors_on => return Ok(()),
                Some(robot) => robot.problem.as_deref().unwrap_or("the robot gives no cause"),
                None => "the driver has stopped reporting",
            };
            if Instant::now() >= deadline {
                let message = format!("the motors are still off: {cause}");
                return Err(Status::failed_precondition(message));
            }
            sleep(LOOK_EVERY).await;
        }
    }
}

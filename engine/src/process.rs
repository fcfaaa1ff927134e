//! The engine process: it keeps a behaviour running for as long as there is a robot to run it on.

mod repertoire;
mod show_off;

use std::convert::Infallible;
use std::time::Duration;

use crate::{Client, Result};

/// So that a fault which comes straight back does not spin.
const RESTART_AFTER: Duration = Duration::from_millis(500);

/// Runs the engine against the animation process at `address`, until the future is dropped.
///
/// It waits for that process at first, and again whenever it dies, so only a malformed address is
/// an error. It sends `triggers` in turn; with none, a repertoire that suits what is loaded.
pub async fn run_engine(address: &str, triggers: &[String]) -> Result<Infallible> {
    let owner = format!("engine[{}]", std::process::id());
    let robot = Client::connect_when_ready(address).await?.with_owner(owner);
    loop {
        tracing::info!("connected to the animation process at {address}");
        let Err(error) = behave(&robot, triggers).await;
        tracing::warn!("{error}");
        tokio::time::sleep(RESTART_AFTER).await;
        robot.ready().await;
    }
}

async fn behave(robot: &Client, triggers: &[String]) -> Result<Infallible> {
    // Chosen for each connection, since a restarted process may have loaded other assets.
    let triggers = match triggers {
        [] => repertoire::choose(robot).await?,
        given => given.to_vec(),
    };
    tracing::info!("showing off with {}", triggers.join(", "));
    show_off::run(robot, &triggers).await
}

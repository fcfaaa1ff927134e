//! Idling: what it does while nothing happens.

use tokio::time::Instant;

use super::Scene;
use crate::Result;

pub(crate) async fn run(scene: &Scene, until: Instant) -> Result<()> {
    let idle = &scene.character.idle;
    scene.pass_time(&idle.play, idle.pause_s.0, until).await
}

//! Boredom: what it does once nothing has happened for a while.

use tokio::time::Instant;

use super::Scene;
use crate::Result;
use crate::character::Bored;

pub(crate) async fn run(scene: &Scene, bored: &Bored, until: Instant) -> Result<()> {
    tracing::info!("getting bored");
    scene.pass_time(&bored.play, bored.pause_s.0, until).await
}

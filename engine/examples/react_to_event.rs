//! Flashes the backpack on the first two beats of a dance.

use std::time::Duration;

use bunraku_engine::{Client, Colours, Result};

#[tokio::main]
async fn main() -> Result<()> {
    let address = std::env::var("BUNRAKU_ANIM").unwrap_or("127.0.0.1:7733".into());
    let robot = Client::connect(address).await?;
    let dance = robot.play("dance").start().await?;
    for _ in 0..2 {
        println!("beat at {:.2?}", dance.event("BEAT").await?);
        let flash = robot.steady_lights(Colours::all(0xFF_FF_FF));
        flash.priority(1).duration(Duration::from_millis(100)).await?;
    }
    println!("{}", dance.await?);
    Ok(())
}

//! Speaks while looking at someone, and follows them half-way through.

use std::f32::consts::TAU;

use bunraku_engine::{Client, Gaze, Pcm, Result};

const RATE: u32 = 16_000;

/// Half a second of a swelling tone, where a speech synthesiser's output would go.
fn syllable(hertz: f32) -> Vec<u8> {
    let times = (0..RATE / 2).map(|n| n as f32 / RATE as f32);
    times.flat_map(|t| ((TAU * t).sin() * (TAU * hertz * t).sin() / 2.0).to_le_bytes()).collect()
}

#[tokio::main]
async fn main() -> Result<()> {
    let address = std::env::var("BUNRAKU_ANIM").unwrap_or("127.0.0.1:7733".into());
    let robot = Client::connect(address).await?;
    let gaze = robot.gaze(Gaze::degrees(25.0, 0.0)).start().await?;
    let speech = robot.speak(Pcm::mono_f32(RATE)).start().await?;
    speech.write(&syllable(220.0)).await?;
    speech.mark("second").await?;
    speech.write(&syllable(330.0)).await?;
    speech.event("second").await?;
    gaze.steer(Gaze::degrees(10.0, 20.0))?;
    println!("{}", speech.await?);
    Ok(())
}

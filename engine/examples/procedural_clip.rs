//! Builds a bow in code, and plays it twice.

use std::time::Duration;

use bunraku_engine::{Angle, Client, Clip, Face, Length, Result};

#[tokio::main]
async fn main() -> Result<()> {
    let ms = Duration::from_millis;
    let bow = Clip::new("bow")
        .joint("head", ms(0), ms(300), Angle::degrees(-20.0))
        .joint("lift", ms(0), ms(300), Length::millimetres(60.0))
        .face(ms(300), Face::resting().with("scale_y", 0.3))
        .joint("head", ms(400), ms(400), Angle::ZERO)
        .joint("lift", ms(400), ms(400), Length::millimetres(32.0))
        .face(ms(800), Face::resting());

    let address = std::env::var("BUNRAKU_ANIM").unwrap_or("127.0.0.1:7733".into());
    let robot = Client::connect(address).await?;
    println!("{}", robot.play(bow).loops(2).await?);
    Ok(())
}

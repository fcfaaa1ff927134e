//! Plays a greeting.

#[tokio::main]
async fn main() -> bunraku_engine::Result<()> {
    let address = std::env::var("BUNRAKU_ANIM").unwrap_or("127.0.0.1:7733".into());
    let robot = bunraku_engine::Client::connect(address).await?;
    println!("{}", robot.play("greet").await?);
    Ok(())
}

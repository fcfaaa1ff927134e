//! `emergency-stop`, `release` and `motors`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::options::Common;

pub async fn emergency_stop(common: Common) -> anyhow::Result<()> {
    let confirmed = common.connect().await?.emergency_stop().await?;
    let line = match confirmed {
        true => "stopped; nothing moves until `bunraku release`",
        false => "latched, but no driver answered; it is stopped when it connects",
    };
    Ok(common.show(
        &json!({ "emergency_stop": true, "driver_confirmed": confirmed }),
        [line.to_owned()],
    )?)
}

pub async fn release(common: Common) -> anyhow::Result<()> {
    common.connect().await?.release().await?;
    Ok(common.show(&json!({ "emergency_stop": false }), ["released".to_owned()])?)
}

#[derive(clap::Args)]
pub struct MotorsArgs {
    /// Whether they have power
    #[arg(value_name = "on|off", action = clap::ArgAction::Set)]
    #[arg(value_parser = PossibleValuesParser::new(["on", "off"]).map(|word| word == "on"))]
    on: bool,
    #[command(flatten)]
    common: Common,
}

pub async fn motors(MotorsArgs { on, common }: MotorsArgs) -> anyhow::Result<()> {
    common.connect().await?.set_motors(on).await?;
    let line = format!("motors {}", if on { "on" } else { "off" });
    Ok(common.show(&json!({ "motors_on": on }), [line])?)
}

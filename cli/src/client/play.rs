//! `play`.

use std::process::ExitCode;
use std::time::Duration;

use bunraku_engine::{Request, Step};

use super::follow::{Interrupt, follow};
use super::options::{Sharing, flagged, given};
use crate::parse;

#[derive(clap::Args)]
pub struct Args {
    /// Each a trigger, or else a group, or else a clip
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    /// How many times each is played before the next
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = passes)]
    loops: u32,
    /// Repeat the last one until Ctrl-C or `control ID finish`
    #[arg(long)]
    forever: bool,
    /// Choose afresh from the group for each pass
    #[arg(long)]
    reselect: bool,
    /// Begin this far into the first clip
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds)]
    start_offset: Option<Duration>,
    /// 0.05 to 10 times the clips' own
    #[arg(long, value_name = "FACTOR")]
    speed: Option<f32>,
    /// Lay the clips over whatever else plays, relative to their first keys
    #[arg(long)]
    additive: bool,
    #[command(flatten)]
    sharing: Sharing,
}

fn passes(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|&passes| passes > 0).ok_or("give 1 or more, or use --forever")
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let steps = args.names.iter().enumerate().map(|(index, name)| {
        let step = flagged(Step::named(name).loops(args.loops), args.reselect, Step::reselect);
        given(step, args.start_offset.filter(|_| index == 0), Step::start_offset)
    });
    let play = args.sharing.connect().await?.sequence(steps);
    let play = flagged(play, args.forever, Request::forever);
    let play = flagged(play, args.additive, Request::additive);
    follow(given(play, args.speed, Request::speed), &args.sharing, Interrupt::Cancels).await
}

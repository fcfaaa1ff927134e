//! `bunraku render`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::ensure;
use bunraku_anim::render::{Format, Options, Programme, Render};
use bunraku_core::Samples;
use bunraku_face::Colour;
use bunraku_robot::TraceLine;
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::assets::{self, Assets, DEFAULT_RIG};
use crate::{parse, print, shutdown};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bunraku render greet --out greet.gif
  bunraku render wake happy --out both.wav
  bunraku render my_clip.json --out frames/ --no-noise")]
pub struct Args {
    /// Triggers, groups, clips, or .json or .bin files of clips, to play one after another
    #[arg(required = true, value_name = "NAME|FILE")]
    items: Vec<PathBuf>,
    /// A .jsonl trace, a .gif, a .wav, or a folder (ending in /) for 000000.png and so on
    #[arg(long, short, value_name = "OUT", value_parser = output())]
    out: (PathBuf, Format),
    #[command(flatten)]
    assets: Assets,
    #[arg(long, value_name = "NAME|FILE", default_value = DEFAULT_RIG)]
    #[arg(help = assets::rig_help("The robot"))]
    rig: PathBuf,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How long one clip takes to blend into the next; 0 is a cut
    #[arg(long, value_name = "SECONDS", default_value = "0.15", value_parser = parse::seconds)]
    blend: Duration,
    /// Draw the eyes without their shimmer
    #[arg(long)]
    no_noise: bool,
    /// The eyes' hue, from 0 to 1: red is 0, green 0.33 and blue 0.67
    #[arg(long, value_name = "H", default_value_t = Colour::default().hue, value_parser = parse::share)]
    hue: f32,
    /// The eyes' saturation, from 0 (white) to 1
    #[arg(long, value_name = "S", default_value_t = Colour::default().saturation)]
    #[arg(value_parser = parse::share)]
    saturation: f32,
}

fn output() -> impl TypedValueParser<Value = (PathBuf, Format)> {
    PathBufValueParser::new().try_map(|path| match Format::of(&path) {
        Some(format) => Ok((path, format)),
        None => Err("it must end in .jsonl, .gif or .wav, or in / for a folder of pictures"),
    })
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    // Dying on the signal would leave the temporary file behind.
    let (interrupted, stop) = (shutdown::interrupted()?, Arc::new(AtomicBool::new(false)));
    let seen = Arc::clone(&stop);
    tokio::spawn(async move {
        interrupted.await;
        stop.store(true, Ordering::Relaxed);
    });
    tokio::task::spawn_blocking(move || render(args, &seen)).await??;
    Ok(ExitCode::SUCCESS)
}

fn render(args: Args, stop: &AtomicBool) -> anyhow::Result<()> {
    let rig = assets::rig(&args.rig)?;
    let programme = Programme::load(&args.assets.roots()?, &args.items)?;
    programme.problems().iter().for_each(|problem| tracing::warn!("{problem}"));
    if !programme.problems().is_empty() && args.assets.roots()?.len() == 1 {
        tracing::info!("sounds and sprites beside a clip's file are found with --assets FOLDER");
    }

    let colour = Colour { hue: args.hue, saturation: args.saturation };
    let options =
        Options { rig, seed: args.seed, blend: args.blend.into(), colour, noise: !args.no_noise };
    let mut render = Render::new(programme, options)?;
    let (path, format) = args.out;
    let mut output = render.output(&path, format, |rig, moment, out| {
        let line = Line { line: TraceLine::new(rig, &moment.frame), sounds: &moment.sounds };
        serde_json::to_writer(out, &line).map_err(io::Error::from)
    })?;
    let mut frames = 0;
    for moment in &mut render {
        ensure!(!stop.load(Ordering::Relaxed), "interrupted; {path:?} was not written");
        output.write(&moment?)?;
        frames += 1;
    }
    output.finish()?;

    for skipped in render.skipped() {
        tracing::warn!("the track {:?} was skipped: {}", skipped.track, skipped.reason);
    }
    let seconds = (Samples::FRAME * frames as i64).seconds();
    let frames = print::count(frames, "frame");
    Ok(print::line(format_args!("{}: {frames}, {seconds:.3} s", path.display()))?)
}

#[derive(serde::Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    line: TraceLine,
    sounds: &'a [String],
}

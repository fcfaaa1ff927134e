//! `bunraku new`.

use std::path::PathBuf;
use std::process::ExitCode;

use bunraku_formats::Starter;

use crate::print;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bunraku new my_clips/nod.toml
  bunraku new my_pet.toml --rig

Beside the file goes a JSON Schema, which gives an editor completion and help.")]
pub struct Args {
    /// The file to make; its name becomes the clip's
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Make a rig for two servos, instead of a clip
    #[arg(long)]
    rig: bool,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let starter = if args.rig { Starter::Rig } else { Starter::Clip };
    let path = starter.write(&args.path, args.force)?;
    print::line(format_args!("wrote {}", path.display()))?;
    Ok(ExitCode::SUCCESS)
}

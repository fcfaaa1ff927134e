//! `bunraku convert`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use bunraku_formats::{ClipFormat, Conversion, Converted};
use clap::error::ErrorKind;

use crate::assets::Assets;
use crate::print::{self, count};
use crate::progress::metered;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bunraku convert nod.toml --out nod.bin
  bunraku convert anim_greeting.tar --out greeting.toml
  bunraku convert vector/assets --out mine/ --to toml

It lists what the format cannot hold, and still exits 0. The exit status is 1 if an input has an
error or a file was not written.")]
pub struct Args {
    /// Files (.toml, .json, .bin or .tar), folders or resource roots
    #[arg(required = true, value_name = "PATH")]
    inputs: Vec<PathBuf>,
    /// A .toml, .json or .bin file for everything, or a folder (ending in /) for a file a clip
    #[arg(long, short, value_name = "OUT")]
    out: PathBuf,
    /// The format of a folder's files
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Option<To>,
    /// Only the clip with this name. May be repeated
    #[arg(long = "clip", value_name = "NAME")]
    only: Vec<String>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    assets: Assets,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    /// Bunraku's own
    Toml,
    /// Vector's text
    Json,
    /// Vector's binary, which is what a robot holds
    Bin,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let Args { inputs, out, only, .. } = args;
    let is_folder = out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator);
    let asked = args.to.map(|to| match to {
        To::Toml => ClipFormat::Toml,
        To::Json => ClipFormat::Json,
        To::Bin => ClipFormat::Binary,
    });
    let format = match (is_folder, asked, ClipFormat::of(out)) {
        (true, Some(format), _) | (false, None, Some(format)) => Ok(format),
        (false, Some(format), Some(own)) if format == own => Ok(format),
        (true, None, _) => Err("a folder needs --to toml, --to json or --to bin\n"),
        (false, _, Some(_)) => Err("--to does not agree with the end of --out\n"),
        (false, _, None) => Err("--out must end in .toml, .json or .bin, or in / for a folder\n"),
    };
    let format =
        format.unwrap_or_else(|usage| clap::Error::raw(ErrorKind::InvalidValue, usage).exit());
    let (context, overwrite) = (&args.assets.roots()?, args.force);
    let done = metered(|progress| {
        Conversion { inputs, context, only, out, is_folder, format, overwrite, progress }.run()
    });
    print::unless_closed(describe(&done, args))?;
    Ok(if done.errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(
    Converted { written, errors, warnings, losses }: &Converted,
    args: &Args,
) -> io::Result<()> {
    for (word, problems) in [("warning", warnings), ("changed", losses), ("error", errors)] {
        problems.iter().try_for_each(|problem| print::line(format_args!("{word}: {problem}")))?;
    }
    match &written[..] {
        [] => print::line("nothing was written"),
        [file] => print::line(format_args!("wrote {}", file.display())),
        files => print::line(format_args!(
            "wrote {} in {}",
            count(files.len(), "file"),
            args.out.display()
        )),
    }
}

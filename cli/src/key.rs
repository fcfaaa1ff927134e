//! `bunraku key`, and the `--key` that other commands take.

use std::path::PathBuf;
use std::process::ExitCode;

use bunraku_key::{Key, KeyError};

use crate::print;

#[derive(clap::Args)]
pub struct Args {
    /// The file to make
    #[arg(long, value_name = "FILE", default_value = "bunraku.key")]
    out: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct KeyFile {
    /// The file from `bunraku key`: needed beyond loopback, and then asked of the other end too
    /// [default: $BUNRAKU_KEY]
    #[arg(long, value_name = "FILE", global = true)]
    key: Option<PathBuf>,
}

impl KeyFile {
    pub fn read(&self) -> Result<Option<Key>, KeyError> {
        Key::find(self.key.as_deref())
    }
}

pub fn run(Args { out, force }: &Args) -> anyhow::Result<ExitCode> {
    Key::generate()?.write(out, *force)?;
    print::line(format_args!("wrote {}", out.display()))?;
    print::line("Copy it to each machine (scp -p), and name it with --key FILE or BUNRAKU_KEY.")?;
    print::line("Whoever has it can move the robot.")?;
    Ok(ExitCode::SUCCESS)
}

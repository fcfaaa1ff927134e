//! `bunraku completions` and `bunraku man`: the help, in the forms that a system installs.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::Command;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell that will read them
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// The folder for bunraku.1, and a page for each command
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn completions(program: &Command, args: &CompletionsArgs) -> anyhow::Result<ExitCode> {
    // The generator would offer hidden options too.
    let mut program = Command::new("bunraku")
        .version(env!("CARGO_PKG_VERSION"))
        .args(program.get_arguments().filter(|option| !option.is_hide_set()))
        .subcommands(program.get_subcommands().cloned());
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "bunraku", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub fn man(program: Command, ManArgs { out }: &ManArgs) -> anyhow::Result<ExitCode> {
    fs::create_dir_all(out)
        .and_then(|()| clap_mangen::generate_to(program, out))
        .with_context(|| format!("cannot write the manual pages in {out:?}"))?;
    Ok(ExitCode::SUCCESS)
}

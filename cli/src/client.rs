//! The commands that are clients of a running animation process.

mod control;
mod follow;
mod hold;
mod inspect;
mod options;
mod play;
mod say;
mod watch;

use std::process::ExitCode;

use crate::shutdown;
use options::Anim;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the engine process, which sends triggers whenever nobody else is playing
    Engine(EngineArgs),
    /// Play triggers, groups or clips one after another, with no gap
    Play(play::Args),
    /// Speak a sound from the bank, a sound file, or raw samples from standard input
    Say(say::Args),
    /// List or search what can be played
    List(inspect::ListArgs),
    /// Show what is playing, on what robot, by what clock
    Status(options::Common),
    /// Explain what happened on one track
    Why(inspect::WhyArgs),
    /// Print requests, frames or the robot's reports as they happen
    Watch(watch::Args),
    /// Stop everything and free every lock, or abort one request
    Stop(control::StopArgs),
    /// Pause, seek, finish or otherwise change a request
    Control(control::ControlArgs),
    /// Set the mood or the eyes' colour
    Set(control::SetArgs),
    #[command(flatten)]
    Hold(hold::Command),
}

#[derive(clap::Args)]
pub struct EngineArgs {
    #[command(flatten)]
    anim: Anim,
    /// Send these in turn, instead of a repertoire that suits the loaded assets
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    triggers: Vec<String>,
}

pub async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Play(args) => return play::run(args).await,
        Command::Say(args) => return say::run(args).await,
        Command::Hold(command) => return hold::run(command).await,
        Command::Engine(args) => engine(args).await,
        Command::List(args) => inspect::list(args).await,
        Command::Status(common) => inspect::status(common).await,
        Command::Why(args) => inspect::why(args).await,
        Command::Watch(args) => watch::run(args).await,
        Command::Stop(args) => control::stop(args).await,
        Command::Control(args) => control::control(args).await,
        Command::Set(args) => control::set(args).await,
    }?;
    Ok(ExitCode::SUCCESS)
}

async fn engine(args: EngineArgs) -> anyhow::Result<()> {
    let address = args.anim.address.to_string();
    tokio::select! {
        Err(error) = bunraku_engine::run_engine(&address, &args.triggers) => Err(error.into()),
        () = shutdown::interrupted()? => Ok(()),
    }
}

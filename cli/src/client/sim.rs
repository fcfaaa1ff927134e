//! `sim`: stimuli for the simulated robot.

use std::time::Duration;

use bunraku_engine::Stimulus;
use clap::ValueEnum;
use serde_json::json;

use super::options::Common;
use crate::{parse, shutdown};

const MOMENT: Duration = Duration::from_secs(1);
/// Anything shorter could fall between two of the robot's reports.
const SHORTEST: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// What happens to the robot; several happen together
    #[arg(required = true)]
    what: Vec<What>,
    /// Undo it all after this long, or at Ctrl-C [default: 1 for touch and cliff; the rest last]
    #[arg(long, value_name = "N", value_parser = parse::seconds)]
    seconds: Option<Duration>,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Touch,
    PickUp,
    PutDown,
    Cliff,
    Charger,
    OffCharger,
}

impl What {
    fn stimulus(self, done: bool) -> Stimulus {
        match self {
            Self::Touch => Stimulus::Touched(done),
            Self::PickUp => Stimulus::PickedUp(done),
            Self::PutDown => Stimulus::PickedUp(!done),
            Self::Cliff => Stimulus::Cliff(done),
            Self::Charger => Stimulus::OnCharger(done),
            Self::OffCharger => Stimulus::OnCharger(!done),
        }
    }
}

pub async fn run(Args { what, seconds, common }: Args) -> anyhow::Result<()> {
    let robot = common.connect().await?;
    let interrupted = shutdown::interrupted()?;
    for what in &what {
        robot.stimulate(what.stimulus(true)).await?;
    }
    let passes = |what: &&What| seconds.is_some() || matches!(what, What::Touch | What::Cliff);
    let passing: Vec<_> = what.iter().filter(passes).collect();
    if !passing.is_empty() {
        tokio::select! {
            () = tokio::time::sleep(seconds.unwrap_or(MOMENT).max(SHORTEST)) => {}
            () = interrupted => {}
        }
    }
    for what in passing {
        robot.stimulate(what.stimulus(false)).await?;
    }
    let values = what.iter().filter_map(What::to_possible_value);
    let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
    Ok(common.show(&json!({ "simulated": names }), [format!("simulated {}", names.join(", "))])?)
}

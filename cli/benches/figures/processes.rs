//! The real processes on loopback and the timer: how soon they answer, and what they cost.

use std::time::{Duration, SystemTime};

use bunraku_engine::{AssetKind, Client, Clip, Step};

use crate::spread::Spread;
use crate::support::{Process, Scratch, trace};
use crate::usage::{Meter, resident_mb};
use crate::{assets, block_on, row};

/// A driver and an animation process that have found each other.
pub struct Stage {
    pub robot: Process,
    pub anim: Process,
    pub address: String,
    pub client: Client,
}

impl Stage {
    pub async fn start(robot_options: &[&str]) -> Self {
        Self::with_assets(robot_options, assets()).await
    }

    pub async fn with_assets(robot_options: &[&str], assets: Option<String>) -> Self {
        let (robot, link) = Process::robot(robot_options);
        let options: Vec<&str> = assets.iter().flat_map(|path| ["--assets", path]).collect();
        let (anim, address) = Process::anim(&link, &options);
        let client = Client::connect(&address).await.unwrap();
        while client.robot_state().await.unwrap().is_none() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Self { robot, anim, address, client }
    }
}

pub fn unix_now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

/// When a line of the driver's log was applied.
pub fn applied(line: &serde_json::Value) -> Duration {
    Duration::from_micros(line["applied_unix_us"].as_u64().unwrap())
}

pub fn run() {
    block_on(cost());
    block_on(latency());
}

async fn cost() {
    let stage = Stage::start(&[]).await;
    let clips = stage.client.list("", &[AssetKind::Clip]).await.unwrap();
    let spread_out = clips.iter().step_by(clips.len().div_ceil(20));
    let steps = spread_out.cycle().take(200).map(|clip| Step::clip(&clip.name));
    let _playing = stage.client.sequence(steps).start().await.unwrap();
    // Start-up goes on for a moment: once the roots are watched, they are listed again.
    tokio::time::sleep(Duration::from_secs(2)).await;

    let both = [("animation process", &stage.anim), ("driver", &stage.robot)];
    let meters = both.map(|(_, process)| Meter::start(process));
    tokio::time::sleep(Duration::from_secs(20)).await;
    for ((name, process), meter) in both.into_iter().zip(meters) {
        let (share, memory) = (meter.percent_of_a_core(), resident_mb(process));
        let figure = format!("{share:.1}% of a core, {memory:.0} MB resident");
        row(format_args!("The {name}, playing for 20 s"), figure);
    }
}

async fn latency() {
    let scratch = Scratch::new();
    let log = scratch.path("driver.jsonl");
    let stage = Stage::start(&["--log", &log]).await;
    let mut asked = Vec::new();
    for turn in 0..150 {
        // Every part of a frame's period gets its share of the requests.
        tokio::time::sleep(Duration::from_millis(turn % 33)).await;
        asked.push(unix_now());
        stage.client.play(Clip::new(turn.to_string()).event(Duration::ZERO, "NOW")).await.unwrap();
    }
    let lines = trace(&log);
    let first_frame = |turn: usize| {
        lines.iter().find(|line| line["clip"].as_str() == Some(&turn.to_string())).map(applied)
    };
    let waits =
        asked.iter().enumerate().filter_map(|(turn, &asked)| Some(first_frame(turn)? - asked));
    row("A play request to its first frame applied, lead included", Spread(waits.collect()));
}

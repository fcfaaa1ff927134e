//! A behaviour: plays triggers in turn, answers event keyframes with a flash of the backpack, and
//! gives way to other clients. It uses nothing but the public library.

use std::convert::Infallible;
use std::time::Duration;

use tokio::time::sleep;
use tracing::{info, warn};

use crate::{
    Activity, Client, Colours, Ending, Error, News, Outcome, Result, Topic, Update, WatchUpdate,
    WhenBusy,
};

/// Below other clients' clips and light patterns, and above a gaze, which clips ride on.
const PRIORITY: i32 = -200;
const PAUSE: Duration = Duration::from_millis(600);
/// After being stopped or interrupted: whoever did that may have more to say.
const HUSH: Duration = Duration::from_secs(3);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(250);
const FLASH: Duration = Duration::from_millis(150);

/// Runs until the connection fails.
pub(super) async fn run(robot: &Client, triggers: &[String]) -> Result<Infallible> {
    let mut pause = PAUSE;
    for trigger in triggers.iter().cycle() {
        give_way(robot).await?;
        pause = match perform(robot, trigger).await {
            Err(error) if error.is_connection() => return Err(error),
            Ok(ending) if ending.outcome != Outcome::Failed => {
                info!("{trigger}: {ending}");
                if ending.outcome == Outcome::Completed { PAUSE } else { HUSH }
            }
            failure => {
                warn!("{trigger}: {}", failure.map_or_else(|e| e.to_string(), |e| e.to_string()));
                LONGEST_PAUSE.min(pause * 2)
            }
        };
        sleep(pause).await;
    }
    Err(Error::Invalid("there are no triggers to send".into()))
}

/// Another client's clip or speech, if there is one.
async fn performer(robot: &Client) -> Result<Option<Activity>> {
    Ok(robot.status().await?.activities.into_iter().find(|other| {
        let is_heard = other.playing.iter().any(|track| track == "audio");
        let is_outsider = other.owner != robot.owner() && other.priority > PRIORITY;
        is_outsider && (other.playhead.is_some() || is_heard)
    }))
}

async fn give_way(robot: &Client) -> Result<()> {
    let Some(other) = performer(robot).await? else { return Ok(()) };
    info!("waiting while {} plays {}", other.owner, other.name);
    while performer(robot).await?.is_some() {
        sleep(LOOK_EVERY).await;
    }
    sleep(PAUSE).await;
    Ok(())
}

async fn perform(robot: &Client, trigger: &str) -> Result<Ending> {
    let mut requests = robot.watch(&[Topic::Requests]).await?;
    let play = robot.play(trigger).priority(PRIORITY).when_busy(WhenBusy::Refuse).submit().await?;
    // Held so that it runs its time, and ends with this play at the latest.
    let mut _flash = None;
    loop {
        tokio::select! {
            update = play.next_update() => match update?.map(|update| update.news) {
                Some(News::Started { name, .. }) => info!("{trigger}: playing {name}"),
                Some(News::Event { name, .. }) => {
                    info!("{trigger}: answering the event {name} with a flash");
                    let flash = robot.steady_lights(Colours::all(0xffffff));
                    _flash = Some(flash.priority(PRIORITY + 1).duration(FLASH).submit().await?);
                }
                Some(_) => {}
                None => return play.ended().await,
            },
            item = requests.next() => {
                // Outranking is by track, so left alone this clip would show through the other's gaps.
                if let WatchUpdate::Update(Update { news: News::Started { .. }, .. }) = item?
                    && let Some(other) = performer(robot).await?
                {
                    info!("{trigger}: giving way to {}", other.owner);
                    return play.cancel().await;
                }
            }
        }
    }
}

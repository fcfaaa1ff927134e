//! Clients that die, hang or flood.

use std::time::{Duration, Instant};

use bunraku_engine::{Client, Outcome};
use bunraku_proto::v1;
use rustix::process::{Signal, kill_process};
use tokio_stream::StreamExt;

use crate::processes::{Stage, applied, unix_now};
use crate::spread::Spread;
use crate::support::{Process, Scratch, eventually, trace};
use crate::usage::resident_mb;
use crate::{block_on, row};

pub fn run() {
    block_on(async {
        let stage = Stage::start(&[]).await;
        row(
            "A client that holds the head is killed: until it is free",
            time_to_free(&stage, Signal::KILL, 20).await,
        );
        row(
            "A client that holds the head is frozen, with a lease of 1 s: until it is free",
            time_to_free(&stage, Signal::STOP, 5).await,
        );
    });
    block_on(flood());
}

async fn is_locked(client: &Client) -> bool {
    client.status().await.unwrap().activities.iter().any(|activity| !activity.locking.is_empty())
}

async fn time_to_free(stage: &Stage, signal: Signal, times: u32) -> Spread {
    let mut waits = Spread::default();
    for _ in 0..times {
        let holder = Process::start(&["lock", "head", "--lease", "1", "--anim", &stage.address]);
        eventually("the lock", || holder.stdout().contains('\n').then_some(()));
        assert!(is_locked(&stage.client).await);
        let start = Instant::now();
        kill_process(holder.pid(), signal).unwrap();
        while is_locked(&stage.client).await {
            // Any faster is over the limit on a connection's requests.
            std::thread::sleep(Duration::from_micros(500));
        }
        waits.0.push(start.elapsed());
    }
    waits
}

/// The library merges targets before it sends them, so this client speaks the API itself.
async fn flood() {
    const BATCH: u64 = 100;
    const SECONDS: u64 = 10;
    let scratch = Scratch::new();
    let log = scratch.path("driver.jsonl");
    let stage = Stage::start(&["--log", &log]).await;
    let held = stage.client.hold(bunraku_engine::Pose::new()).start().await.unwrap();
    let id = held.id().0;

    let (sent, count) = tokio::sync::watch::channel(0);
    let batches = tokio_stream::wrappers::IntervalStream::new(tokio::time::interval(
        Duration::from_millis(5),
    ));
    let (targets, queue) = tokio::sync::mpsc::channel(1_000);
    tokio::spawn(async move {
        let mut batches = batches.take(200 * (SECONDS as usize + 5));
        while batches.next().await.is_some() {
            for _ in 0..BATCH {
                let head = 0.3 * (*sent.borrow() as f32 / 5e3).sin();
                let drive = Some(v1::TreadSpeeds { left: 0.05, right: 0.05, valid_for: None });
                let pose = v1::Pose {
                    joints: [("head".into(), head)].into(),
                    drive,
                    ..Default::default()
                };
                let change = Some(v1::control_request::Change::Pose(pose));
                if targets.send(v1::ControlRequest { id, change }).await.is_err() {
                    return;
                }
                sent.send_modify(|sent| *sent += 1);
            }
        }
    });
    let mut raw =
        v1::animation_client::AnimationClient::connect(format!("http://{}", stage.address))
            .await
            .unwrap();
    tokio::spawn(
        async move { raw.steer(tokio_stream::wrappers::ReceiverStream::new(queue)).await },
    );

    tokio::time::sleep(Duration::from_secs(2)).await;
    let look = async || {
        (
            *count.borrow(),
            resident_mb(&stage.anim),
            stage.client.status().await.unwrap().clock,
            unix_now(),
        )
    };
    let before = look().await;
    tokio::time::sleep(Duration::from_secs(SECONDS)).await;
    let after = look().await;
    let other = Client::connect(&stage.address).await.unwrap();
    let asked = unix_now();
    other.stop_all().await.unwrap();
    assert_eq!(held.ended().await.unwrap().outcome, Outcome::Stopped);
    tokio::time::sleep(Duration::from_millis(200)).await;

    let lines = trace(&log);
    let numbers = lines.iter().filter(|line| (before.3..after.3).contains(&applied(line)));
    let numbers: std::collections::BTreeSet<u64> =
        numbers.map(|line| line["frame"].as_u64().unwrap()).collect();
    let missed = numbers.last().unwrap() - numbers.first().unwrap() + 1 - numbers.len() as u64;
    let still =
        lines.iter().find(|line| applied(line) > asked && line["drive"]["left"] == 0.0).unwrap();
    let last_moved = lines.windows(2).rfind(|pair| pair[0]["drive"]["left"] != 0.0).unwrap();
    assert_eq!(last_moved[1], *still);
    let rate = (after.0 - before.0) as f64 / (after.3 - before.3).as_secs_f64();
    let late = after.2.late_frames - before.2.late_frames;
    let memory = format!("{:.1} to {:.1} MB resident", before.1, after.1);
    row(
        format_args!("One client sends {rate:.0} targets a second for {SECONDS} s"),
        format_args!("{missed} frames missed, {late} late; {memory}"),
    );
    row(
        "Another client's stop meanwhile, to the treads at zero",
        format_args!("{:.1?}", applied(still) - asked),
    );
}

//! Ten times the clips, keys, clients and subscribers, each against its base.
//!
//! Every cost is what the animation process takes beyond what it takes with none of them.

use std::time::Duration;

use bunraku_engine::{Angle, AssetKind, Client, Pose, Topic};
use bunraku_formats::{Library, Root};
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{interval, sleep};

use crate::processes::Stage;
use crate::spread::Spread;
use crate::support::Scratch;
use crate::usage::{Meter, resident_mb};
use crate::{block_on, row};

const SETTLING: Duration = Duration::from_millis(700);
const WINDOW: Duration = Duration::from_secs(3);

/// A folder of JSON clips in which the head nods.
pub fn generated(clips: usize, keys: usize) -> Scratch {
    let key = |at: usize| {
        json!({"Name": "HeadAngleKeyFrame", "triggerTime_ms": 33 * at, "durationTime_ms": 33,
               "angle_deg": at % 2})
    };
    let (scratch, keys) = (Scratch::new(), json!(Vec::from_iter((0..keys).map(key))).to_string());
    for name in (0..clips).map(clip_name) {
        scratch.write(&format!("{name}.json"), format!("{{{name:?}: {keys}}}"));
    }
    scratch
}

fn clip_name(index: usize) -> String {
    format!("anim_generated_for_a_benchmark_{index:05}")
}

pub fn run() {
    block_on(async {
        let bare = library(1, 20).await;
        let units = ["ms to load", "ms to list", "MB"];
        let (base, more) = (library(1_000, 20).await, library(10_000, 20).await);
        compare("clips, 1,000 to 10,000", units, [bare, base, more]);
        let (base, more) = (library(50, 500).await, library(50, 5_000).await);
        let costs = [bare, base, more].map(|[load, _, memory]| [load, memory]);
        compare("keys, 500 to 5,000 in each of 50 clips", ["ms to load", "MB"], costs);

        let (idle, units) = (crowd(0, steer).await, ["% of a core", "MB"]);
        let costs = [idle, crowd(10, steer).await, crowd(100, steer).await];
        compare("clients, 10 to 100, each steering the head at 30 Hz", units, costs);
        let costs = [idle, crowd(20, subscribe).await, crowd(200, subscribe).await];
        compare("subscribers, 20 to 200, to frames, requests and the robot", units, costs);
    });
}

fn compare<const N: usize>(what: &str, units: [&str; N], [none, base, more]: [[f64; N]; 3]) {
    let growth = |index: usize| {
        let (base, more) = (base[index] - none[index], more[index] - none[index]);
        format!("{base:.1} to {more:.1} {} (× {:.1})", units[index], more / base)
    };
    let figure = Vec::from_iter((0..N).map(growth)).join("; ").replace(" %", "%");
    row(format_args!("Ten times the {what}"), figure);
}

/// The times to load and to list such a library, and the memory with one of its clips playing.
async fn library(clips: usize, keys: usize) -> [f64; 3] {
    let folder = generated(clips, keys);
    let (mut loading, mut listing) = (Spread::default(), Spread::default());
    for _ in 0..5 {
        let library = loading.time(|| Library::load(&[Root::Path(folder.path("").into())]));
        assert_eq!(library.catalog().clips.len(), clips, "{:?}", library.problems().first());
    }
    let stage = Stage::with_assets(&[], Some(folder.path(""))).await;
    let _playing = stage.client.play(clip_name(0)).start().await.unwrap();
    sleep(SETTLING).await;
    let memory = resident_mb(&stage.anim);
    for _ in 0..9 {
        let meter = Meter::start(&stage.anim);
        assert!(stage.client.list("", &[AssetKind::Clip]).await.unwrap().len() >= clips);
        listing.0.push(meter.busy());
    }
    let [load, list] = [loading, listing].map(|it| it.percentile(50).as_secs_f64() * 1e3);
    [load, list, memory]
}

/// The share of a core and the memory, with this many connections that each do `work`.
async fn crowd<F>(count: usize, work: fn(Client) -> F) -> [f64; 2]
where
    F: Future<Output = ()> + Send + 'static,
{
    let stage = Stage::with_assets(&[], None).await;
    let _playing = stage.client.play("dance").forever().start().await.unwrap();
    let mut clients = JoinSet::new();
    for index in 0..count {
        let client = Client::connect(&stage.address).await.unwrap();
        clients.spawn(work(client.with_owner(index.to_string())));
    }
    sleep(SETTLING).await;
    let meter = Meter::start(&stage.anim);
    sleep(WINDOW).await;
    let cost = [meter.percent_of_a_core(), resident_mb(&stage.anim)];
    assert!(clients.try_join_next().is_none(), "a client has failed");
    clients.shutdown().await;
    cost
}

async fn steer(client: Client) {
    let held = client.hold(Pose::new()).start().await.unwrap();
    let mut beat = interval(Duration::from_millis(33));
    for degrees in (0..10_u8).cycle() {
        beat.tick().await;
        held.steer(Pose::new().joint("head", Angle::degrees(degrees.into()))).unwrap();
    }
}

async fn subscribe(client: Client) {
    let mut watch = client.watch(&[Topic::Frames, Topic::Requests, Topic::Robot]).await.unwrap();
    while watch.next().await.is_ok() {}
}

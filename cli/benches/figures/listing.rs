//! Clients that connect and list while a large library is loaded and a clip plays.

use std::time::Instant;

use bunraku_engine::Client;
use serde_json::json;

use crate::processes::Stage;
use crate::spread::Spread;
use crate::support::Scratch;
use crate::{block_on, row};

const CLIPS: usize = 5_000;

pub fn run() {
    let scratch = Scratch::new();
    for index in 0..CLIPS {
        let key = |at: usize| json!({"Name": "HeadAngleKeyFrame", "triggerTime_ms": 99 * at, "durationTime_ms": 99, "angle_deg": at});
        let name = format!("anim_generated_for_the_listing_benchmark_{index:04}");
        scratch.write(
            &format!("{name}.json"),
            json!({name: Vec::from_iter((0..20).map(key))}).to_string(),
        );
    }
    block_on(async {
        let stage = Stage::with_assets(&[], Some(scratch.path(""))).await;
        let _playing = stage.client.play("dance").forever().start().await.unwrap();
        let before = stage.client.status().await.unwrap().clock;
        let (mut connecting, mut listing) = (Spread::default(), Spread::default());
        for _ in 0..200 {
            let start = Instant::now();
            let client = Client::connect(&stage.address).await.unwrap();
            connecting.0.push(start.elapsed());
            let start = Instant::now();
            assert!(client.list("", &[]).await.unwrap().len() > CLIPS);
            listing.0.push(start.elapsed());
        }
        let after = stage.client.status().await.unwrap().clock;
        let late =
            after.late_frames + after.skipped_frames - before.late_frames - before.skipped_frames;
        row(format_args!("Connect, with {CLIPS} clips loaded"), connecting);
        row("List them all", listing);
        row(
            "Frames late or skipped meanwhile",
            format_args!("{late} of {}", after.frames - before.frames),
        );
    });
}

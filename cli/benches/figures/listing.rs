//! Clients that connect and list while a large library is loaded and a clip plays.

use std::time::Instant;

use bunraku_engine::Client;

use crate::processes::Stage;
use crate::scale::generated;
use crate::spread::Spread;
use crate::{block_on, row};

const CLIPS: usize = 5_000;

pub fn run() {
    let scratch = generated(CLIPS, 20);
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
            "Frames late or skipped while listing",
            format_args!("{late} of {}", after.frames - before.frames),
        );
    });
}

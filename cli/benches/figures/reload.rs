//! From a save, or an upload, until the new clip is the one that a play gets.

use std::fs;
use std::time::{Duration, Instant};

use bunraku_engine::{AssetKind, Client, Step};

use crate::spread::Spread;
use crate::support::{Process, Scratch};
use crate::{assets, block_on, row};

const TURNS: usize = 12;

fn clip(event: &str) -> String {
    format!("version = 1\n[clip.under_edit]\nevents = [{{ name = {event:?} }}]\n")
}

async fn until_in_use(client: &Client, event: &str) {
    let is_there = |clip: &bunraku_engine::Asset| clip.events == [event];
    while !client.list("under_edit", &[AssetKind::Clip]).await.unwrap().iter().any(is_there) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

pub fn run() {
    let scratch = Scratch::new();
    let (own, path) = (scratch.path("own"), scratch.write("own/edit.toml", clip("FIRST")));
    let roots = Vec::from_iter(assets().into_iter().chain([own]));
    let options: Vec<&str> = roots.iter().flat_map(|root| ["--assets", root]).collect();
    let (_robot, link) = Process::robot(&[]);
    let (_anim, address) = Process::anim(&link, &options);
    let ways: [(&str, &dyn Fn(String)); 3] = [
        ("written in place", &|text| fs::write(&path, text).unwrap()),
        ("renamed over", &|text| fs::rename(scratch.write("own/.draft", text), &path).unwrap()),
        ("in a root that is replaced", &|text| {
            scratch.write("next/edit.toml", text);
            fs::remove_dir_all(scratch.path("own")).unwrap();
            fs::rename(scratch.path("next"), scratch.path("own")).unwrap();
        }),
    ];
    block_on(async {
        let client = Client::connect(&address).await.unwrap();
        let _playing =
            client.play(Step::named("dance").reselect()).forever().start().await.unwrap();
        let before = client.status().await.unwrap().clock;
        for (index, (way, save)) in ways.into_iter().enumerate() {
            let mut waits = Spread::default();
            for turn in 0..TURNS {
                tokio::time::sleep(Duration::from_millis(400 + 23 * turn as u64)).await;
                let (event, start) = (format!("SAVE_{index}_{turn}"), Instant::now());
                save(clip(&event));
                until_in_use(&client, &event).await;
                waits.0.push(start.elapsed());
            }
            row(format_args!("A save to its being in use: {way}"), waits);
        }
        let mut waits = Spread::default();
        for turn in 0..TURNS {
            let start = Instant::now();
            client.upload("sent.toml", clip(&format!("SENT_{turn}"))).await.unwrap();
            waits.0.push(start.elapsed());
        }
        row("An upload, to its answer", waits);
        let after = client.status().await.unwrap().clock;
        let late =
            after.late_frames + after.skipped_frames - before.late_frames - before.skipped_frames;
        let figure = format!("{late} of {}", after.frames - before.frames);
        row("Frames late or skipped while reloading", figure);
    });
}

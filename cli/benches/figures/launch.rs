//! From starting the animation process until a driver that was waiting applies its first frame.

use crate::processes::{applied, unix_now};
use crate::spread::Spread;
use crate::support::{Process, Scratch, eventually, trace};
use crate::{assets, library_name, row};

pub fn run() {
    let root = assets();
    let options: Vec<&str> = root.iter().flat_map(|path| ["--assets", path]).collect();
    let launch = |_| {
        let scratch = Scratch::new();
        let log = scratch.path("driver.jsonl");
        let (_robot, link) = Process::robot(&["--log", &log]);
        let start = unix_now();
        let _anim = Process::anim(&link, &options);
        let is_frame = |line: &&serde_json::Value| line.get("stopped").is_none();
        eventually("a frame", || trace(&log).iter().find(is_frame).map(applied)) - start
    };
    let waits = Spread((0..15).map(launch).collect());
    row(format_args!("Launch to the first frame applied, with {}", library_name()), waits);
}

//! Reading the library, with its files in the page cache.

use std::collections::BTreeSet;
use std::{fs, thread};

use bunraku_formats::{Library, Root};
use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};

use crate::spread::Spread;
use crate::support::{self, Scratch};
use crate::{assets, library_name, roots, row};

pub fn run() {
    let (library, times) = load(&roots());
    let clips = library.catalog().clips.len();
    row(format_args!("Load {}: {clips} clips, groups and the sprite index", library_name()), times);

    let scratch = Scratch::new();
    let root = Root::Path(assets().unwrap_or_else(|| own_pack_as_json(&scratch)).into());
    let (library, times) = on_one_core(|| load(&[root]));
    let files: BTreeSet<_> = library.clip_records().iter().map(|clip| &clip.file).collect();
    let all = files.len();
    let sizes = files.into_iter().filter(|file| file.ends_with(".json"));
    let sizes = Vec::from_iter(sizes.map(|file| fs::metadata(file).unwrap().len()));
    if sizes.len() > all / 2 {
        let (mb, time) = (sizes.iter().sum::<u64>() as f64 / 1e6, times.percentile(50));
        let figure = format!("{:.0} MB/s: {mb:.1} MB in {time:.1?}", mb / time.as_secs_f64());
        row("Load JSON clips on one core, with the rest of their root", figure);
    }
}

fn load(roots: &[Root]) -> (Library, Spread) {
    let mut times = Spread::default();
    let library = (0..9).map(|_| times.time(|| Library::load(roots))).last();
    (library.unwrap(), times)
}

fn on_one_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let confined = || {
        let mut core = CpuSet::new();
        core.set(sched_getcpu());
        sched_setaffinity(None, &core).unwrap();
        work()
    };
    thread::scope(|scope| scope.spawn(confined).join().unwrap())
}

fn own_pack_as_json(scratch: &Scratch) -> String {
    for (name, content) in bunraku_resources::PACK {
        scratch.write(&format!("pack/{name}"), content);
    }
    support::run(&[
        "convert",
        &scratch.path("pack"),
        "--out",
        &scratch.path("json/"),
        "--to",
        "json",
    ])
    .exits(0);
    scratch.path("json")
}

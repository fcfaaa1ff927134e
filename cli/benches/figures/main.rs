//! The figures of docs/performance.md: `cargo bench [-- SECTION...]`.
//!
//! They are for our own pack, or for the resource root that `BUNRAKU_BENCH_ASSETS` names.

mod frame;
mod listing;
mod load;
mod physics;
mod processes;
mod reload;
mod sharing;
mod spread;
#[path = "../../tests/support/mod.rs"]
mod support;
mod sway;

use std::fmt::Display;

use bunraku_formats::Root;

const SECTIONS: [(&str, fn()); 8] = [
    ("load", load::run),
    ("frame", frame::run),
    ("processes", processes::run),
    ("sharing", sharing::run),
    ("listing", listing::run),
    ("reload", reload::run),
    ("sway", sway::run),
    ("physics", physics::run),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for name in wanted.iter().filter(|name| SECTIONS.iter().all(|section| section.0 != *name)) {
        eprintln!(
            "there is no section {name:?}; there are {:?}",
            SECTIONS.map(|section| section.0)
        );
    }
    println!("| Work | Figure |\n|---|---|");
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}

fn row(work: impl Display, figure: impl Display) {
    println!("| {work} | {figure} |");
}

fn assets() -> Option<String> {
    std::env::var("BUNRAKU_BENCH_ASSETS").ok()
}

fn roots() -> Vec<Root> {
    let own = Root::Embedded(bunraku_resources::PACK);
    [own].into_iter().chain(assets().map(|path| Root::Path(path.into()))).collect()
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(work)
}

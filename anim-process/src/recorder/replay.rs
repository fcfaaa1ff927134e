//! Runs a recording through a streamer, and compares each frame with the one that was recorded.

use std::io::{Read, Seek};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Once};
use std::time::Duration;

use bunraku_core::{Catalog, Frame, Input, Rig, Streamer};

use super::assets::{self, Difference};
use super::patch::Patch;
use super::reader::Reader;
use super::tape::{Item, hash};
use super::{Error, damaged};

const THREAD: &str = "bunraku-replay";
/// No entry of a sound recording takes nearly this long.
const PATIENCE: Duration = Duration::from_secs(20);

/// A recording that is ready to run.
pub struct Replay<R> {
    reader: Reader<R>,
    catalog: Arc<Catalog>,
    /// The seed that the animation process started with.
    pub seed: u64,
    /// The version of Bunraku that made it.
    pub program: String,
    /// How the catalog differs from the recorded one.
    pub differences: Vec<Difference>,
}

/// How a replay compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Frames replayed.
    pub frames: u64,
    /// Those that were the same in every bit.
    pub matched: u64,
    /// The number of the first that was not.
    pub first_difference: Option<u64>,
    /// How often the recorder had fallen behind, so that the replay went on from a later snapshot.
    pub gaps: u64,
    /// Whether the file ends early, as when its recorder was killed.
    pub is_cut_off: bool,
}

enum Progress {
    Entry,
    Frame(Arc<Rig>, Box<Frame>),
    Done(Result<Verdict, Error>),
}

impl<R: Read + Seek + Send + 'static> Replay<R> {
    /// Reads its header, and compares the assets.
    pub fn open(mut file: R, mut catalog: Arc<Catalog>) -> Result<Self, Error> {
        originals(&mut file)?.apply(Arc::make_mut(&mut catalog));
        let (reader, header) = Reader::open(file)?;
        let differences = assets::differences(&header.assets, &assets::hashes(&catalog));
        Ok(Self { reader, catalog, seed: header.seed, program: header.program, differences })
    }

    /// Gives every frame to `each`, as fast as they can be computed.
    ///
    /// Checksums catch damage, but an edited file can hold a state that no streamer could reach.
    /// So the streamer runs on a thread of its own, whose panic or silence becomes an error. A
    /// thread that is stuck stays so until the process ends.
    pub fn run(self, mut each: impl FnMut(&Rig, &Frame)) -> Result<Verdict, Error> {
        hush_panics();
        let (sender, progress) = mpsc::sync_channel(256);
        std::thread::Builder::new().name(THREAD.into()).spawn(move || {
            let _ = sender.send(Progress::Done(self.play(&sender)));
        })?;
        let mut entries = 0_u64;
        let cause = loop {
            match progress.recv_timeout(PATIENCE) {
                Ok(Progress::Entry) => {}
                Ok(Progress::Frame(rig, frame)) => each(&rig, &frame),
                Ok(Progress::Done(verdict)) => return verdict,
                Err(RecvTimeoutError::Timeout) => break "the streamer never gets past it",
                Err(RecvTimeoutError::Disconnected) => break "the streamer cannot run its state",
            }
            entries += 1;
        };
        Err(damaged(format!("at entry {entries}"), cause))
    }

    fn play(mut self, sender: &SyncSender<Progress>) -> Result<Verdict, Error> {
        let check = |rig: &Rig| rig.validate().map_err(|cause| damaged("in its rig", cause));
        let (mut verdict, mut running) = (Verdict::default(), None);
        while let Some(item) = self.reader.next()? {
            let mut progress = Progress::Entry;
            match (item, &mut running) {
                (Item::Snapshot { state, .. }, _) => {
                    let state = Arc::unwrap_or_clone(state);
                    let streamer = Streamer::restore(state, self.catalog.clone());
                    check(streamer.rig())?;
                    let rig = Arc::new(streamer.rig().clone());
                    verdict.gaps += u64::from(running.replace((streamer, rig)).is_some());
                }
                (Item::Speech(_) | Item::SpeechLost(_) | Item::End, _) => {}
                (_, None) => return Err(damaged("at its start", "it has no snapshot")),
                (Item::Input(input), Some((streamer, rig))) => {
                    if let Input::DriverFound(new) = &input {
                        check(new)?;
                        *rig = Arc::new(Rig::clone(new));
                    }
                    // What is refused now was refused then.
                    let _ = streamer.handle(input);
                }
                (Item::Assets { forth, .. }, Some((streamer, _))) => {
                    forth.apply(Arc::make_mut(&mut self.catalog));
                    streamer.set_catalog(self.catalog.clone());
                }
                (Item::Skip(frames), Some((streamer, _))) => streamer.skip(frames),
                (Item::Frame { number, hash: recorded, .. }, Some((streamer, rig))) => {
                    let frame = streamer.step();
                    verdict.frames += 1;
                    if hash(frame) == recorded {
                        verdict.matched += 1;
                    } else {
                        verdict.first_difference.get_or_insert(number);
                    }
                    progress = Progress::Frame(rig.clone(), Box::new(frame.clone()));
                }
            }
            if let Some((streamer, _)) = &mut running {
                streamer.reports().for_each(drop);
                streamer.sounds().for_each(drop);
            }
            if sender.send(progress).is_err() {
                break;
            }
        }
        running.ok_or(Error::Empty)?;
        Ok(Verdict { is_cut_off: !self.reader.is_whole, ..verdict })
    }
}

/// The assets that change in the course of a recording, as its header has them.
fn originals(file: impl Read + Seek) -> Result<Patch, Error> {
    let (mut reader, mut all) = (Reader::open(file)?.0, Patch::default());
    // Damage is reported when the replay comes to it.
    while let Ok(Some(item)) = reader.next() {
        if let Item::Assets { back, .. } = item {
            all = back.then(all);
        }
    }
    Ok(all)
}

/// The replay thread's panic is reported as an error, so it is only logged. Others print as ever.
fn hush_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| match std::thread::current().name() {
            Some(THREAD) => tracing::debug!("{panic}"),
            _ => usual(panic),
        }));
    });
}

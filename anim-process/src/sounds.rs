//! Sounds, read ahead of need so that the streamer's thread never waits for a file.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use bunraku_audio::{Bus, Command, Sound};
use bunraku_core::{Clip, SoundCue, SoundId, SoundOrder};
use bunraku_formats::{Cue, Library, Problem};

use crate::lock;

/// Decoded sounds are kept up to this size, beyond those that running requests hold.
const CACHE_BYTES: usize = 16 << 20;
/// Clients can make up sound names without end, so only this many are remembered and reported.
const MAX_SILENT: usize = 1_000;

/// Every sound that a clip might post.
pub(crate) fn sounds_of(clip: &Clip) -> impl Iterator<Item = SoundId> + '_ {
    clip.tracks().audio.iter().flat_map(|key| key.draws.iter().flatten()).map(|choice| choice.sound)
}

pub(crate) struct SoundStore {
    library: Arc<Library>,
    /// The least recently used first.
    cache: Mutex<VecDeque<(SoundId, Sound)>>,
    /// The ids that have been reported as silent, with their names.
    silent: Mutex<BTreeMap<SoundId, String>>,
}

/// The sounds of one request, ready to play.
#[derive(Clone, Debug, Default)]
pub(crate) struct SoundSet(BTreeMap<SoundId, Ready>);

#[derive(Clone, Debug)]
enum Ready {
    Play { sound: Sound, gain: f32 },
    Stop(SoundId),
}

impl SoundStore {
    pub fn new(library: Arc<Library>) -> Self {
        Self { library, cache: Mutex::default(), silent: Mutex::default() }
    }

    /// Reads whichever of these are not in the cache. One that is unmapped or broken is left out,
    /// and reported the first time.
    pub fn gather(&self, ids: impl IntoIterator<Item = SoundId>) -> SoundSet {
        let (mut set, mut unmapped) = (BTreeMap::new(), Vec::new());
        for id in ids {
            if set.contains_key(&id) {
                continue;
            }
            match self.library.sound_cue(id) {
                Cue::Play { gain } => match self.load(id) {
                    Ok(sound) => drop(set.insert(id, Ready::Play { sound, gain })),
                    Err(problem) => {
                        if let Some(name) = self.first_silence(id) {
                            tracing::warn!("the sound {name} will be silent: {problem}");
                        }
                    }
                },
                Cue::Stop(sound) => drop(set.insert(id, Ready::Stop(sound))),
                Cue::Unmapped => unmapped.extend(self.first_silence(id)),
            }
        }
        if !unmapped.is_empty() {
            tracing::warn!("silent, since the sound bank lacks them: {}", unmapped.join(", "));
        }
        SoundSet(set)
    }

    pub fn load(&self, id: SoundId) -> Result<Sound, Problem> {
        let cached = {
            let mut cache = lock(&self.cache);
            cache.iter().position(|entry| entry.0 == id).and_then(|index| cache.remove(index))
        };
        let sound = cached.map_or_else(|| self.library.load_sound(id), |entry| Ok(entry.1))?;
        let mut cache = lock(&self.cache);
        cache.push_back((id, sound.clone()));
        let mut bytes: usize = cache.iter().map(|entry| entry.1.bytes()).sum();
        while bytes > CACHE_BYTES {
            bytes -= cache.pop_front().map_or(bytes, |entry| entry.1.bytes());
        }
        Ok(sound)
    }

    /// The names of the sounds that were asked for and could not be had.
    pub fn silent(&self) -> Vec<String> {
        lock(&self.silent).values().cloned().collect()
    }

    /// Notes that a sound cannot be had, and gives its name if that is news.
    fn first_silence(&self, id: SoundId) -> Option<String> {
        let mut silent = lock(&self.silent);
        (silent.len() < MAX_SILENT && !silent.contains_key(&id)).then(|| {
            let name = self.library.sound_name(id).map_or_else(|| id.0.to_string(), Into::into);
            silent.entry(id).or_insert(name).clone()
        })
    }
}

impl SoundSet {
    /// What the mixer should do about a cue, on the cue's own sample. Speech is not in a set.
    pub fn command(&self, SoundCue { at, request, order }: SoundCue) -> Option<Command> {
        let group = request.0;
        Some(match order {
            SoundOrder::Post { sound: id, volume } => match self.0.get(&id)? {
                Ready::Play { sound, gain } => Command::Start {
                    at,
                    sound: sound.clone(),
                    id,
                    group,
                    bus: Bus::Effects,
                    gain: gain * volume,
                },
                Ready::Stop(id) => Command::StopSound { at, id: *id },
            },
            SoundOrder::Duck(gain) => Command::Duck { at, gain },
            SoundOrder::Silence => Command::StopGroup { at: Some(at), group },
            SoundOrder::SilenceAll => Command::StopAll { at: Some(at) },
            SoundOrder::Speak { .. } => return None,
        })
    }
}

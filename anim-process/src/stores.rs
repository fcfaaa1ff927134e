//! The library that is in use, and the way to its files.

use std::sync::{Arc, Mutex};

use bunraku_core::SoundId;
use bunraku_core::source::Play;
use bunraku_formats::{Library, Severity};
use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::lock;
use crate::pictures::PictureStore;
use crate::sounds::{SoundSet, SoundStore, sounds_of};

/// One version of the library.
#[derive(Clone)]
pub(crate) struct Edition {
    pub library: Arc<Library>,
    /// 0 for the one that the process started with.
    pub revision: u64,
}

pub(crate) struct Stores {
    edition: Mutex<Edition>,
    /// Keeps a request that was read from one edition from starting under the next.
    turnstile: RwLock<()>,
    pub sounds: SoundStore,
    pub pictures: PictureStore,
}

impl Stores {
    pub fn new(library: Library) -> Self {
        let library = Arc::new(library);
        Self {
            sounds: SoundStore::default(),
            pictures: PictureStore::new(library.clone()),
            edition: Mutex::new(Edition { library, revision: 0 }),
            turnstile: RwLock::new(()),
        }
    }

    pub fn edition(&self) -> Edition {
        lock(&self.edition).clone()
    }

    pub fn library(&self) -> Arc<Library> {
        self.edition().library
    }

    /// While this is held, the edition stays, and the streamer has its catalog.
    pub async fn steady(&self) -> RwLockReadGuard<'_, ()> {
        self.turnstile.read().await
    }

    /// While this is held, no request starts.
    pub async fn exclusive(&self) -> RwLockWriteGuard<'_, ()> {
        self.turnstile.write().await
    }

    pub fn set_edition(&self, edition: Edition) {
        self.pictures.set_library(edition.library.clone());
        let _old = std::mem::replace(&mut *lock(&self.edition), edition);
    }

    pub fn layer_sounds(&self, edition: &Edition) -> SoundSet {
        self.sounds.gather(edition, SoundId::OF_LAYERS)
    }

    /// Those of every clip that the play could come to.
    pub fn play_sounds(&self, edition: &Edition, play: &Play) -> SoundSet {
        let clips = play.candidates(edition.library.catalog());
        self.sounds.gather(edition, clips.flat_map(|clip| sounds_of(clip)))
    }

    /// What is wrong with the files now, sounds that would not decode included.
    pub fn errors(&self, library: &Library) -> impl Iterator<Item = String> {
        let faults = self.sounds.faults().into_iter().map(|problem| problem.to_string());
        let errors = library.problems().iter().filter(|it| it.severity == Severity::Error);
        errors.map(ToString::to_string).chain(faults)
    }
}

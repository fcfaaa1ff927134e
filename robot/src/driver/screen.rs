//! Draws the face, and keeps the pictures that it is drawn from.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bunraku_core::ScreenStyle;
use bunraku_face::{Image, Picture, PictureId, Renderer, Scene, Style};

/// The most bytes of PNG files that are kept. The least recently used go first.
const MAX_FILE_BYTES: usize = 32 << 20;
/// What a file costs besides its bytes, so that the number of files is bounded too.
const FILE_OVERHEAD: usize = 256;
/// No further picture is decoded while those of the present scene take this many bytes.
const MAX_DECODED_BYTES: usize = 32 << 20;
/// Decoding holds up the driver, so a frame starts no further picture after this many bytes.
const DECODED_BYTES_A_FRAME: usize = 2 << 20;
/// How long a picture that a frame lacks is waited for, before it is asked for again.
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_ASKED: usize = 4_096;

/// Pictures are kept as files, which are small enough for the longest sequence to be fetched
/// ahead, and decoded only while they are on the screen.
#[derive(Debug)]
pub(super) struct Screen {
    renderer: Renderer,
    files: Files,
    decoded: BTreeMap<PictureId, Picture>,
    asked: BTreeMap<PictureId, Duration>,
}

impl Screen {
    pub(super) fn new(screen: bunraku_core::Screen) -> Self {
        let style = match screen.style {
            ScreenStyle::Vector => Style::Vector,
            ScreenStyle::Cozmo => Style::Cozmo,
        };
        Self {
            renderer: Renderer::new(screen.width, screen.height, style),
            files: Files::default(),
            decoded: BTreeMap::new(),
            asked: BTreeMap::new(),
        }
    }

    pub(super) fn forget_pictures(&mut self) {
        self.files = Files::default();
        self.decoded.clear();
        self.asked.clear();
    }

    pub(super) fn store(&mut self, id: PictureId, png: Vec<u8>) {
        self.asked.remove(&id);
        self.decoded.remove(&id);
        self.files.insert(id, Some(png));
    }

    /// Those of `pictures` that are not here, each once. The others count as just used.
    pub(super) fn lacking(&mut self, pictures: impl Iterator<Item = PictureId>) -> Vec<PictureId> {
        let mut seen = BTreeSet::new();
        pictures.filter(|&id| seen.insert(id) && !self.files.touch(id)).collect()
    }

    /// The pictures that a scene lacks, and that have not just been asked for.
    pub(super) fn ask_for(&mut self, now: Duration, scene: &Scene) -> Vec<PictureId> {
        self.asked.retain(|_, at| now < *at + PATIENCE);
        let mut lacking = self.lacking(scene.sprites.iter().map(|sprite| sprite.picture));
        lacking.retain(|id| !self.asked.contains_key(id));
        lacking.truncate(MAX_ASKED - self.asked.len());
        self.asked.extend(lacking.iter().map(|&id| (id, now)));
        lacking
    }

    /// Leaves out pictures that are missing or broken. `warn` hears of each broken one once.
    pub(super) fn draw(&mut self, scene: &Scene, frame: u64, warn: impl FnOnce(String)) -> &Image {
        self.decoded.retain(|id, _| scene.sprites.iter().any(|sprite| sprite.picture == *id));
        let mut bytes: usize = self.decoded.values().map(Picture::bytes).sum();
        let limit = MAX_DECODED_BYTES.min(bytes + DECODED_BYTES_A_FRAME);
        for id in scene.sprites.iter().map(|sprite| sprite.picture) {
            if bytes >= limit || self.decoded.contains_key(&id) {
                continue;
            }
            match self.files.png(id).map(Picture::from_png) {
                Some(Ok(picture)) => {
                    bytes += picture.bytes();
                    self.decoded.insert(id, picture);
                }
                Some(Err(cause)) => {
                    self.files.insert(id, None);
                    warn(format!("picture {:016x} cannot be drawn: {cause}", id.0));
                    break;
                }
                None => {}
            }
        }
        self.renderer.draw(scene, frame, |id| self.decoded.get(&id))
    }
}

#[derive(Debug, Default)]
struct Files {
    by_id: BTreeMap<PictureId, File>,
    by_use: BTreeMap<u64, PictureId>,
    uses: u64,
    bytes: usize,
}

#[derive(Debug)]
struct File {
    /// `None` once it is known to be broken, so that it is not fetched again.
    png: Option<Vec<u8>>,
    last_use: u64,
}

impl File {
    fn bytes(&self) -> usize {
        self.png.as_ref().map_or(0, Vec::len) + FILE_OVERHEAD
    }
}

impl Files {
    fn png(&self, id: PictureId) -> Option<&[u8]> {
        self.by_id.get(&id)?.png.as_deref()
    }

    /// Marks a file as just used, and says whether it is here.
    fn touch(&mut self, id: PictureId) -> bool {
        let Some(file) = self.by_id.get_mut(&id) else { return false };
        self.uses += 1;
        self.by_use.remove(&std::mem::replace(&mut file.last_use, self.uses));
        self.by_use.insert(self.uses, id);
        true
    }

    fn insert(&mut self, id: PictureId, png: Option<Vec<u8>>) {
        self.remove(id);
        self.uses += 1;
        let file = File { png, last_use: self.uses };
        self.bytes += file.bytes();
        self.by_use.insert(self.uses, id);
        self.by_id.insert(id, file);
        while self.bytes > MAX_FILE_BYTES
            && let Some((_, &oldest)) = self.by_use.first_key_value()
        {
            self.remove(oldest);
        }
    }

    fn remove(&mut self, id: PictureId) {
        if let Some(file) = self.by_id.remove(&id) {
            self.by_use.remove(&file.last_use);
            self.bytes -= file.bytes();
        }
    }
}

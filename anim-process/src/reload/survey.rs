//! What there is to watch under the roots. No file is opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// As far as the library itself looks.
const MAX_DEPTH: usize = 32;
const MAX_ENTRIES: usize = 500_000;

/// What editors and version control leave about, and the library passes over.
pub(super) fn is_litter(name: &str) -> bool {
    name.starts_with(['.', '~'])
}

pub(super) fn ends_in(name: &str, extensions: &[&str]) -> bool {
    let is_known = |end: &str| extensions.iter().any(|known| end.eq_ignore_ascii_case(known));
    !is_litter(name) && name.rsplit_once('.').is_some_and(|(_, end)| is_known(end))
}

pub(super) fn is_sound(name: &str) -> bool {
    !is_litter(name) && bunraku_formats::is_sound_file(name)
}

/// What the library reads, and the meshes that URDF files name.
pub(super) fn is_asset(name: &str) -> bool {
    (!is_litter(name) && bunraku_formats::is_asset_file(name)) || ends_in(name, &["stl"])
}

/// Changes whenever what a path leads to is written or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stamp {
    Absent,
    /// What is put in it does not count.
    Folder {
        id: (u64, u64),
    },
    File {
        id: (u64, u64),
        size: u64,
        changed: (i64, i64),
    },
}

impl Stamp {
    fn of(path: &Path) -> Self {
        let Ok(it) = fs::metadata(path) else { return Self::Absent };
        match (it.dev(), it.ino()) {
            id if it.is_dir() => Self::Folder { id },
            id => Self::File { id, size: it.len(), changed: (it.ctime(), it.ctime_nsec()) },
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// By their real paths, which is how the system names them in its events.
    pub folders: BTreeSet<PathBuf>,
    /// The folders of roots that are single files, where only sounds matter.
    pub beside: BTreeSet<PathBuf>,
    /// Paths that can come to mean something else with no event in any of those folders: the roots
    /// themselves, and links. They are polled.
    pub anchors: BTreeMap<PathBuf, Stamp>,
    anchors_all: bool,
    entries: usize,
}

impl Survey {
    /// With `anchors_all`, every file is an anchor, so that no folder needs watching.
    pub fn of(roots: &[PathBuf], anchors_all: bool) -> Self {
        let mut survey = Self { anchors_all, ..Self::default() };
        for root in roots {
            survey.anchor(root.clone());
            survey.entries = 0;
            let Ok(real) = fs::canonicalize(root) else { continue };
            if real.is_dir() {
                survey.folder(real, 0);
            } else if let Ok(folder) =
                fs::canonicalize(Path::new(".").join(root).with_file_name(""))
            {
                survey.sounds_in(folder);
            }
        }
        survey
    }

    /// The anchors that are not as they were.
    pub fn stale(&self) -> impl Iterator<Item = &PathBuf> {
        self.anchors.iter().filter(|(path, stamp)| Stamp::of(path) != **stamp).map(|(path, _)| path)
    }

    /// Whether an event at this path could change the library.
    pub fn minds(&self, path: &Path) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
        let name = name.to_string_lossy();
        if self.folders.contains(path) || self.anchors.contains_key(path) {
            true
        } else if self.folders.contains(folder) {
            is_asset(&name) || (!is_litter(&name) && path.is_dir())
        } else {
            is_sound(&name)
        }
    }

    fn anchor(&mut self, path: PathBuf) {
        let stamp = Stamp::of(&path);
        self.anchors.insert(path, stamp);
    }

    fn sounds_in(&mut self, folder: PathBuf) {
        if self.anchors_all {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten().take(MAX_ENTRIES);
            (entries.filter(|entry| is_sound(&entry.file_name().to_string_lossy())))
                .for_each(|entry| self.anchor(entry.path()));
        }
        self.beside.insert(folder);
    }

    fn folder(&mut self, real: PathBuf, depth: usize) {
        if depth > MAX_DEPTH || !self.folders.insert(real.clone()) {
            return;
        }
        let mut inner = Vec::new();
        for entry in fs::read_dir(&real).into_iter().flatten().flatten() {
            self.entries += 1;
            if self.entries > MAX_ENTRIES {
                return;
            }
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let Some(kind) = entry.file_type().ok().filter(|_| !is_litter(&name)) else { continue };
            if kind.is_dir() {
                inner.push(entry.path());
            } else if kind.is_symlink() {
                let target = fs::canonicalize(entry.path()).ok();
                // One that leads nowhere may come to lead to a folder.
                if is_asset(&name) || target.as_ref().is_none_or(|target| target.is_dir()) {
                    self.anchor(entry.path());
                }
                // A link to a folder above this one is a loop, or the way to the whole disk.
                inner.extend(target.filter(|target| target.is_dir() && !real.starts_with(target)));
            } else if self.anchors_all && is_asset(&name) {
                self.anchor(entry.path());
            }
        }
        inner.into_iter().for_each(|folder| self.folder(folder, depth + 1));
    }
}

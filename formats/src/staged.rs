//! Writing under a temporary name, so that a failure leaves nothing half-written.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

/// A hidden file or folder that is removed when dropped, unless it has been published.
pub struct Staged {
    temporary: PathBuf,
    target: PathBuf,
}

impl Staged {
    /// Begins a file, making the folders above it.
    pub fn file(target: &Path) -> io::Result<(Self, BufWriter<File>)> {
        if target.exists() && !target.is_file() {
            return Err(io::Error::other("it exists, and is not an ordinary file"));
        }
        // A link is written through, not replaced.
        let target = fs::canonicalize(target).unwrap_or_else(|_| target.into());
        let temporary = hidden_in(target.parent().unwrap_or(&target))?;
        let file = BufWriter::new(File::create_new(&temporary)?);
        Ok((Self { temporary, target }, file))
    }

    /// Begins a folder.
    pub fn folder(target: &Path) -> io::Result<Self> {
        // Without its trailing separator, so that a file of this name is seen.
        let target: PathBuf = target.components().collect();
        // Inside a folder that exists, since it may be a mount or have a read-only parent.
        let temporary = match (target.is_dir(), target.exists()) {
            (true, _) => hidden_in(&target)?,
            (false, true) => return Err(io::Error::other("it exists, and is not a folder")),
            (false, false) => hidden_in(target.parent().unwrap_or(&target))?,
        };
        fs::create_dir(&temporary)?;
        Ok(Self { temporary, target })
    }

    /// Where it is meanwhile.
    pub fn path(&self) -> &Path {
        &self.temporary
    }

    /// Replaces the file, or moves the folder's files into the one that is there.
    pub fn publish(self) -> io::Result<()> {
        if !(self.temporary.is_dir() && self.target.is_dir()) {
            return fs::rename(&self.temporary, &self.target);
        }
        let entries: Vec<_> = fs::read_dir(&self.temporary)?.collect::<Result<_, _>>()?;
        entries.iter().try_for_each(|it| fs::rename(it.path(), self.target.join(it.file_name())))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.temporary).or_else(|_| fs::remove_dir_all(&self.temporary));
    }
}

fn hidden_in(folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    Ok(folder.join(format!(".bunraku-{:016x}.part", RandomState::new().hash_one(()))))
}

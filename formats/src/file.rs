//! One file, on disk or built in, and what its name says it is.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read};
use std::path::PathBuf;

use crate::Problem;

/// What a file's extension says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Binary,
    Toml,
    Picture,
    Sound,
}

impl Format {
    pub fn of(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "json" | "jsonc" => Self::Json,
            "bin" => Self::Binary,
            "toml" => Self::Toml,
            "png" => Self::Picture,
            "wav" | "flac" | "ogg" | "oga" | "mp3" => Self::Sound,
            _ => return None,
        })
    }
}

/// It is displayed as its path.
#[derive(Clone, Debug)]
pub(crate) struct File {
    pub path: PathBuf,
    pub format: Option<Format>,
    /// The content of a file that is built in.
    pub embedded: Option<&'static [u8]>,
}

impl File {
    /// Nearly twice all of Vector's clips in one JSON file.
    const MAX_BYTES: u64 = 128 << 20;

    pub fn on_disk(path: PathBuf) -> Self {
        let format = path.file_name().and_then(|name| Format::of(&name.to_string_lossy()));
        Self { path, format, embedded: None }
    }

    pub fn is(&self, format: Format) -> bool {
        self.format == Some(format)
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    pub fn stem(&self) -> Cow<'_, str> {
        self.path.file_stem().unwrap_or_default().to_string_lossy()
    }

    pub fn read(&self) -> Result<Cow<'static, [u8]>, Problem> {
        match self.embedded {
            Some(bytes) => Ok(bytes.into()),
            None => self.read_disk().map(Cow::Owned).map_err(|error| unreadable(self, &error)),
        }
    }

    fn read_disk(&self) -> io::Result<Vec<u8>> {
        // Asked before opening, since opening a pipe waits for a writer.
        let metadata = std::fs::metadata(&self.path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > Self::MAX_BYTES {
            return Err(io::Error::other(format!(
                "it is larger than {} MiB",
                Self::MAX_BYTES >> 20
            )));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        std::fs::File::open(&self.path)?.take(Self::MAX_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl fmt::Display for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

pub(crate) fn unreadable(file: impl fmt::Display, error: &io::Error) -> Problem {
    match error.kind() {
        io::ErrorKind::NotFound => Problem::error(file, "there is no such file or folder"),
        _ => Problem::error(file, format_args!("it cannot be read: {error}")),
    }
}

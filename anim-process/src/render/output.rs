//! Where a render goes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bunraku_core::Rig;
use bunraku_formats::Staged;

use super::pictures::{Folder, Gif, Photographer};
use super::wav::Wav;
use super::{Error, Moment, Render, Shot, figure};

/// The kinds of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A line of text for each frame.
    Trace,
    /// The screen or the figure, looping.
    Gif,
    /// The sound: 16-bit mono at 48 kHz, until the last one has rung out.
    Wav,
    /// The same, as a folder of `000000.png`, `000001.png` and so on.
    Pictures,
}

impl Format {
    /// By the path's end: `.jsonl`, `.gif`, `.wav` or `/`.
    pub fn of(path: &Path) -> Option<Self> {
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Some(Self::Pictures);
        }
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "jsonl" => Some(Self::Trace),
            "gif" => Some(Self::Gif),
            "wav" => Some(Self::Wav),
            _ => None,
        }
    }
}

/// One format's way of writing.
pub(super) trait Writer {
    fn write(&mut self, moment: &Moment) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// A file or folder being written, under a temporary name. Dropped unfinished, it leaves nothing.
pub struct Output {
    writer: Box<dyn Writer>,
    staged: Staged,
    path: PathBuf,
}

impl Render {
    /// Begins an output for this render's moments. `trace_line` writes one line of a
    /// [`Format::Trace`], without its end: that layout belongs to the robot driver, whose log
    /// shares it. With a `shot`, pictures are of the figure, and otherwise of the screen.
    pub fn output(
        &self,
        path: &Path,
        format: Format,
        shot: Option<Shot>,
        trace_line: impl Fn(&Rig, &Moment, &mut dyn Write) -> io::Result<()> + 'static,
    ) -> Result<Output, Error> {
        let (rig, library) = (self.streamer.rig(), Arc::clone(&self.library));
        let failed = |cause| Error::Write { path: path.into(), cause };
        let file = || Staged::file(path).map_err(failed);
        let (writer, staged): (Box<dyn Writer>, _) = match format {
            Format::Trace => {
                let (staged, out) = file()?;
                (Box::new(Trace { rig: rig.clone(), line: trace_line, out }), staged)
            }
            Format::Gif if let Some(shot) = shot => {
                let (painter, (staged, out)) = (self.figure_painter(shot)?, file()?);
                (Box::new(figure::Gif::new(painter, out).map_err(failed)?), staged)
            }
            Format::Gif => {
                let (painter, (staged, out)) = (self.painter()?, file()?);
                (Box::new(Gif::new(painter, out).map_err(failed)?), staged)
            }
            Format::Wav => {
                let (staged, out) = file()?;
                (Box::new(Wav::new(library, out).map_err(failed)?), staged)
            }
            Format::Pictures => {
                let photographer: Photographer = if let Some(shot) = shot {
                    let mut painter = self.figure_painter(shot)?;
                    Box::new(move |frame| figure::png(&mut painter, frame))
                } else {
                    let mut painter = self.painter()?;
                    Box::new(move |frame| Ok(painter.draw(frame).to_png()))
                };
                let staged = Staged::folder(path).map_err(failed)?;
                (Box::new(Folder::new(photographer, staged.path().into(), path.into())), staged)
            }
        };
        Ok(Output { writer, staged, path: path.into() })
    }
}

impl Output {
    /// Adds the next moment.
    pub fn write(&mut self, moment: &Moment) -> Result<(), Error> {
        self.writer.write(moment).map_err(|cause| Error::Write { path: self.path.clone(), cause })
    }

    /// Completes it, and gives it its name.
    pub fn finish(self) -> Result<(), Error> {
        let Self { writer, staged, path } = self;
        writer
            .finish()
            .and_then(|()| staged.publish())
            .map_err(|cause| Error::Write { path, cause })
    }
}

struct Trace<F> {
    rig: Rig,
    line: F,
    out: BufWriter<File>,
}

impl<F: Fn(&Rig, &Moment, &mut dyn Write) -> io::Result<()>> Writer for Trace<F> {
    fn write(&mut self, moment: &Moment) -> io::Result<()> {
        (self.line)(&self.rig, moment, &mut self.out)?;
        self.out.write_all(b"\n")
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.out.flush()
    }
}

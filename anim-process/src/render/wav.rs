//! The speaker, as a WAV file.

use std::io::{self, Seek, Write};
use std::sync::Arc;

use bunraku_audio::Voices;
use bunraku_core::{Samples, SoundOrder};
use bunraku_formats::Library;
use hound::{SampleFormat, WavSpec, WavWriter};

use super::Moment;
use super::output::Writer;
use crate::sounds::SoundStore;
use crate::stores::Edition;

/// A little under what the format's 32-bit sizes can describe.
const MAX_HOURS: i64 = 12;

pub(super) struct Wav<W: Write + Seek> {
    store: SoundStore,
    edition: Edition,
    voices: Voices,
    written: Samples,
    out: WavWriter<W>,
}

impl<W: Write + Seek> Wav<W> {
    pub fn new(library: Arc<Library>, out: W) -> io::Result<Self> {
        let spec = WavSpec {
            channels: 1,
            sample_rate: Samples::RATE,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        let out = WavWriter::new(out, spec).map_err(io::Error::other)?;
        Ok(Self {
            store: SoundStore::default(),
            edition: Edition { library, revision: 0 },
            voices: Voices::new(),
            written: Samples::ZERO,
            out,
        })
    }

    /// Lets the last sounds ring out, for no longer than this.
    pub fn finish_within(mut self, limit: Samples) -> io::Result<()> {
        let end = self.written + limit;
        while !self.voices.is_silent() && self.written < end {
            self.mix_frame()?;
        }
        self.out.finalize().map_err(io::Error::other)
    }

    fn mix_frame(&mut self) -> io::Result<()> {
        if self.written >= Samples::from_millis(MAX_HOURS * 3_600_000) {
            return Err(io::Error::other(format!("a WAV file holds {MAX_HOURS} hours at most")));
        }
        let mut block = [0.0; Samples::FRAME.0 as usize];
        self.voices.render(self.written, &mut block);
        self.written += Samples::FRAME;
        let mut out = self.out.get_i16_writer(block.len() as u32);
        block.iter().for_each(|sample| out.write_sample((sample * 32_768.0).round() as i16));
        out.flush().map_err(io::Error::other)
    }
}

impl<W: Write + Seek> Writer for Wav<W> {
    fn write(&mut self, moment: &Moment) -> io::Result<()> {
        let posted = moment.cues.iter().filter_map(|cue| match cue.order {
            SoundOrder::Post { sound, .. } => Some(sound),
            _ => None,
        });
        let sounds = self.store.gather(&self.edition, posted);
        for command in moment.cues.iter().filter_map(|&cue| sounds.command(cue)) {
            self.voices.apply(command);
        }
        self.mix_frame()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.finish_within(Samples::from_millis(MAX_HOURS * 3_600_000))
    }
}

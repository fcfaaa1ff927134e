//! The speaker, as a WAV file.

use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::Arc;

use bunraku_audio::Voices;
use bunraku_core::{Samples, SoundOrder};
use bunraku_formats::Library;
use hound::{SampleFormat, WavSpec, WavWriter};

use super::Moment;
use super::output::Writer;
use crate::sounds::SoundStore;

/// A little under what the format's 32-bit sizes can describe.
const MAX_HOURS: i64 = 12;

pub(super) struct Wav {
    store: SoundStore,
    voices: Voices,
    written: Samples,
    out: WavWriter<BufWriter<File>>,
}

impl Wav {
    pub fn new(library: Arc<Library>, out: BufWriter<File>) -> io::Result<Self> {
        let spec = WavSpec {
            channels: 1,
            sample_rate: Samples::RATE,
            bits_per_sample: 16,
            sample_format: SampleFormat::Int,
        };
        let out = WavWriter::new(out, spec).map_err(io::Error::other)?;
        Ok(Self {
            store: SoundStore::new(library),
            voices: Voices::new(),
            written: Samples::ZERO,
            out,
        })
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

impl Writer for Wav {
    fn write(&mut self, moment: &Moment) -> io::Result<()> {
        let sounds = self.store.gather(moment.cues.iter().filter_map(|cue| match cue.order {
            SoundOrder::Post { sound, .. } => Some(sound),
            _ => None,
        }));
        for command in moment.cues.iter().filter_map(|&cue| sounds.command(cue)) {
            self.voices.apply(command);
        }
        self.mix_frame()
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        while !self.voices.is_silent() {
            self.mix_frame()?;
        }
        self.out.finalize().map_err(io::Error::other)
    }
}

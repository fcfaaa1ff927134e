//! From a tape to an MCAP file.

use std::collections::BTreeMap;
use std::io::Write;

use bunraku_core::{Input, Rig, Samples};
use mcap::WriteOptions;
use mcap::records::MessageHeader;
use mcap::write::NoSeek;

use super::tape::{Entry, HEADER_TOPIC, Header, Item, MAX_ENTRY, TAPE_TOPIC, VERSION};
use super::{Error, damaged, joint_state};

/// A cut loses the chunk that it falls in, so chunks are small.
const CHUNK: u64 = 32 << 10;
/// An input that takes more on the tape is not repeated as JSON.
const MAX_SHOWN: usize = 64 << 10;

/// What a recording holds so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Frames.
    pub frames: u64,
    /// The streamer's inputs, the driver's reports among them.
    pub inputs: u64,
    /// How much speech it has the sound of.
    pub speech: Samples,
    /// How often the recorder fell behind, and lost frames or speech.
    pub gaps: u64,
}

/// A channel, and how many messages it has had.
#[derive(Clone, Copy)]
struct Topic(u16, u32);

impl Topic {
    fn send<W: Write>(&mut self, file: &mut File<W>, at: u64, data: &[u8]) -> Result<(), Error> {
        let Self(channel_id, sequence) = *self;
        self.1 = sequence.wrapping_add(1);
        let header = MessageHeader { channel_id, sequence, log_time: at, publish_time: at };
        Ok(file.write_to_known_channel(&header, data)?)
    }
}

type File<W> = mcap::Writer<NoSeek<W>>;

/// Writes the tape that the `Record` call gives as MCAP. It only ever appends, so whatever has
/// been written can be read, even if the process is killed.
pub struct Writer<W: Write> {
    file: File<W>,
    /// The start of an entry whose end has not come.
    partial: Vec<u8>,
    /// The header waits for the first entry, whose time it shares.
    header: Option<Vec<u8>>,
    /// Of the latest entry. The tape's times never fall, so sorting by them keeps its order.
    time: u64,
    joints: Option<Vec<String>>,
    /// In the order of [`Writer::new`].
    topics: [Topic; 6],
    summary: Summary,
}

impl<W: Write> Writer<W> {
    /// Begins a file.
    pub fn new(out: W) -> Result<Self, Error> {
        let options = WriteOptions::new().chunk_size(Some(CHUNK)).disable_seeking(true);
        let library = concat!("bunraku ", env!("CARGO_PKG_VERSION"));
        let mut file = options.library(library).create(NoSeek::new(out))?;
        let ros = file.add_schema(joint_state::NAME, "ros2msg", joint_state::SCHEMA.as_bytes())?;
        let ours = BTreeMap::from([("bunraku.version".into(), VERSION.to_string())]);
        let mut add = |schema, topic, encoding| {
            file.add_channel(schema, topic, encoding, &ours).map(|id| Topic(id, 0))
        };
        let topics = [
            add(0, HEADER_TOPIC, "json")?,
            add(0, TAPE_TOPIC, "postcard")?,
            add(0, "/bunraku/inputs", "json")?,
            add(0, "/bunraku/speech", "pcm-f32le-48000")?,
            add(ros, "/joint_commands", "cdr")?,
            add(ros, "/joint_states", "cdr")?,
        ];
        let (partial, header, time, joints, summary) = Default::default();
        Ok(Self { file, partial, header, time, joints, topics, summary })
    }

    /// Takes the next stretch of the tape, and writes out every entry that it completes.
    pub fn write(&mut self, tape: &[u8]) -> Result<(), Error> {
        let mut all = std::mem::take(&mut self.partial);
        all.extend(tape);
        let mut rest = &all[..];
        while let Some((length, after)) = rest.split_first_chunk() {
            let length = u32::from_le_bytes(*length) as usize;
            if length > MAX_ENTRY {
                return Err(damaged("as it arrives", "an entry is larger than 1 GiB"));
            }
            let Some((entry, after)) = after.split_at_checked(length) else { break };
            self.add(entry)?;
            rest = after;
        }
        all.drain(..all.len() - rest.len());
        self.partial = all;
        Ok(self.file.flush()?)
    }

    /// What has been written.
    pub fn summary(&self) -> Summary {
        self.summary
    }

    /// Adds the index that viewers seek by.
    pub fn finish(mut self) -> Result<Summary, Error> {
        let end = Entry { unix_ns: self.time, item: Item::End };
        let [_, tape, ..] = &mut self.topics;
        tape.send(&mut self.file, self.time, &end.to_bytes())?;
        self.file.finish()?;
        Ok(self.summary)
    }

    fn add(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let Self { file, summary, topics, joints, .. } = self;
        let [header, tape, inputs, speech, commands, states] = topics;
        if self.header.is_none() && joints.is_none() {
            Header::parse(bytes)?;
            self.header = Some(bytes.into());
            return Ok(());
        }
        let Entry { unix_ns: at, item } = Entry::parse(bytes, tape.1.into())?;
        if let Some(json) = self.header.take() {
            header.send(file, at, &json)?;
        }
        if !matches!(item, Item::Speech(_)) {
            self.time = self.time.max(at);
            tape.send(file, self.time, bytes)?;
        }
        let names_of = |rig: &Rig| rig.joints.iter().map(|joint| joint.name.clone()).collect();
        let names = joints.as_deref().unwrap_or_default();
        summary.inputs += u64::from(matches!(item, Item::Input(_)));
        match item {
            Item::Snapshot { rig, .. } => {
                summary.gaps += u64::from(joints.replace(names_of(&rig)).is_some());
            }
            Item::Input(Input::RobotState(state)) if state.joints.len() == names.len() => {
                states.send(file, at, &joint_state::encode(at, names, &state.joints, &[]))?;
            }
            Item::Input(input) => {
                if let Input::DriverFound(rig) = &input {
                    *joints = Some(names_of(rig));
                }
                if bytes.len() <= MAX_SHOWN {
                    let json = serde_json::to_vec(&serde_json::json!({ "input": input }));
                    inputs.send(file, at, &json.map_err(std::io::Error::from)?)?;
                }
            }
            Item::Frame { joints, .. } => {
                summary.frames += 1;
                // A frame's positions are those for its end.
                let at = at.saturating_add(Samples::FRAME.millis() as u64 * 1_000_000);
                let (position, velocity): (Vec<_>, Vec<_>) = joints.into_iter().unzip();
                commands.send(file, at, &joint_state::encode(at, names, &position, &velocity))?;
            }
            Item::Speech(samples) => {
                summary.speech += Samples(samples.len() as i64);
                let pcm: Vec<u8> = samples.into_iter().flat_map(f32::to_le_bytes).collect();
                speech.send(file, at, &pcm)?;
            }
            Item::SpeechLost(_) => summary.gaps += 1,
            Item::Skip(_) | Item::End | Item::Assets { .. } => {}
        }
        Ok(())
    }
}

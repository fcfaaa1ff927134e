//! From an MCAP file back to its tape, from the front, with no need of the index at its end.
//!
//! It splits the records itself, so that a cut is told from damage, and nothing in a chunk is
//! parsed before its checksum has held.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufReader, Read, Seek, SeekFrom};

use mcap::records::{Record, op};

use super::tape::{Entry, HEADER_TOPIC, Header, Item, MAX_ENTRY, TAPE_TOPIC};
use super::{Error, damaged};

/// An opcode and a length.
const FRAMING: usize = 9;

pub(super) struct Reader<R> {
    file: BufReader<R>,
    offset: u64,
    length: u64,
    /// Whether the file ends as a finished one does.
    is_finished: bool,
    topics: BTreeMap<u16, String>,
    header: Option<Header>,
    entries: VecDeque<(u32, Vec<u8>)>,
    /// How many entries have been given out.
    count: u64,
    /// Whether the tape's last entry has been seen.
    pub is_whole: bool,
}

fn framing(bytes: [u8; FRAMING]) -> (u8, u64) {
    let [opcode, length @ ..] = bytes;
    (opcode, u64::from_le_bytes(length))
}

impl<R: Read + Seek> Reader<R> {
    pub fn open(mut file: R) -> Result<(Self, Header), Error> {
        let length = file.seek(SeekFrom::End(0))?;
        let offset = mcap::MAGIC.len() as u64;
        let mut ends = [Vec::new(), Vec::new()];
        for (end, at) in ends.iter_mut().zip([length.saturating_sub(offset), 0]) {
            file.seek(SeekFrom::Start(at))?;
            file.by_ref().take(offset).read_to_end(end)?;
        }
        let [last, first] = ends;
        if !mcap::MAGIC.starts_with(&first) {
            return Err(Error::Foreign("it is not an MCAP file"));
        }
        let (file, is_finished) = (BufReader::new(file), length > offset && last == mcap::MAGIC);
        let (topics, header, entries, count, is_whole) = Default::default();
        let mut reader =
            Self { file, offset, length, is_finished, topics, header, entries, count, is_whole };
        while reader.header.is_none() && reader.entries.is_empty() && reader.advance()? {}
        let is_ours = reader.topics.values().any(|topic| topic == TAPE_TOPIC);
        match reader.header.take() {
            Some(header) => Ok((reader, header)),
            None if !is_ours && (is_finished || !reader.topics.is_empty()) => {
                Err(Error::Foreign("it has none of Bunraku's channels"))
            }
            None if reader.entries.len() > 1 => Err(damaged("at its start", "it has no header")),
            None => Err(Error::Empty),
        }
    }

    /// `None` at the end, or at a cut.
    pub fn next(&mut self) -> Result<Option<Item>, Error> {
        while self.entries.is_empty() && !self.is_whole && self.advance()? {}
        let place = format!("at entry {}", self.count);
        let Some((sequence, bytes)) = self.entries.pop_front() else {
            let is_short = self.is_finished && !self.is_whole;
            return if is_short { Err(damaged(place, "the rest is missing")) } else { Ok(None) };
        };
        if sequence != self.count as u32 {
            return Err(damaged(place, format!("entry {sequence} stands in its place")));
        }
        let Entry { item, .. } = Entry::parse(&bytes, self.count)?;
        self.count += 1;
        self.is_whole = matches!(item, Item::End);
        Ok(Some(item))
    }

    /// Takes in the next record, if there is a whole one.
    fn advance(&mut self) -> Result<bool, Error> {
        let place = format!("at byte {}", self.offset);
        let Some(left) = self.length.checked_sub(self.offset + FRAMING as u64) else {
            return Ok(false);
        };
        let mut bytes = [0; FRAMING];
        self.file.read_exact(&mut bytes)?;
        let (opcode, length) = framing(bytes);
        // A power cut can leave zeros where the last writes should be.
        let is_blank = bytes == [0; FRAMING] && !self.is_finished;
        if length > 2 * MAX_ENTRY as u64 || (length > left && self.is_finished) {
            return Err(damaged(place, format!("a record claims {length} bytes")));
        } else if length > left || is_blank || opcode == op::DATA_END {
            self.offset = self.length;
            return Ok(false);
        }
        let mut body = vec![0; length as usize];
        self.file.read_exact(&mut body)?;
        self.offset += FRAMING as u64 + length;
        match opcode {
            op::CHUNK => self.take_chunk(&body, &place)?,
            _ => self.take(opcode, &body, &place)?,
        }
        Ok(true)
    }

    fn take_chunk(&mut self, body: &[u8], place: &str) -> Result<(), Error> {
        let short = || damaged(place, "a chunk ends in the middle of a record");
        // Two times and a size; the checksum; the length of the compression's name; another size.
        let (_, rest) = body.split_first_chunk::<24>().ok_or_else(short)?;
        let (crc, rest) = rest.split_first_chunk::<4>().ok_or_else(short)?;
        let (compression, rest) = rest.split_first_chunk::<4>().ok_or_else(short)?;
        let (_, mut records) = rest.split_first_chunk::<8>().ok_or_else(short)?;
        if *compression != [0; 4] {
            return Err(Error::Foreign("its chunks are compressed"));
        } else if *crc != [0; 4] && u32::from_le_bytes(*crc) != crc32fast::hash(records) {
            return Err(damaged(place, "a chunk does not match its checksum"));
        }
        while !records.is_empty() {
            let (bytes, rest) = records.split_first_chunk().ok_or_else(short)?;
            let (opcode, length) = framing(*bytes);
            let (body, rest) = rest.split_at_checked(length as usize).ok_or_else(short)?;
            self.take(opcode, body, place)?;
            records = rest;
        }
        Ok(())
    }

    fn take(&mut self, opcode: u8, body: &[u8], place: &str) -> Result<(), Error> {
        if !matches!(opcode, op::CHANNEL | op::MESSAGE) {
            return Ok(());
        }
        match mcap::parse_record(opcode, body)
            .map_err(|_| damaged(place, "a record is malformed"))?
        {
            Record::Channel(channel) => drop(self.topics.insert(channel.id, channel.topic)),
            Record::Message { header, data } => {
                match self.topics.get(&header.channel_id).map(String::as_str) {
                    Some(HEADER_TOPIC) => self.header = Some(Header::parse(&data)?),
                    Some(TAPE_TOPIC) => self.entries.push_back((header.sequence, data.into())),
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }
}

//! Reads one file, telling by its content what kind of asset it holds.

use std::collections::BTreeMap;

use bunraku_core::catalog::{Group, Sprite};
use bunraku_core::{LightPattern, Name};
use serde_json::value::RawValue;

use crate::file::{File, Format};
use crate::json::{Json, Members};
use crate::problem::Log;
use crate::sounds::{self, Mapping};
use crate::toml_text::Toml;
use crate::triggers::{self, TriggerMap};
use crate::vector::{self, RawClip, ReadClip};
use crate::{Problem, Root, group, light_pattern, reachy, rig, text};

pub(crate) enum Asset {
    Clips(Vec<ReadClip>),
    /// A recorded move, and its sound.
    Move(Box<ReadClip>, Option<File>),
    Group(Name, Group),
    Triggers(TriggerMap),
    LightPattern(Name, Box<LightPattern>),
    Sounds(Vec<(String, Mapping)>),
    /// A valid rig, which is not the library's to keep.
    Rig,
}

/// What a file of `root` holds, if anything, and what is wrong with it.
pub(crate) fn read(
    file: &File,
    root: &Root,
    sprites: &BTreeMap<Name, Sprite>,
) -> (Option<Asset>, Vec<Problem>) {
    let Some(format) = file.format else { return (None, Vec::new()) };
    let bytes = match file.read() {
        Ok(bytes) => bytes,
        Err(problem) => return (None, vec![problem]),
    };
    let mut reader = Reader { file, root, sprites, log: Log::new(file) };
    let asset = match format {
        Format::Json => reader.json(&bytes),
        Format::Binary => vector::binary::read(&bytes).map(|clips| Some(reader.clips(clips))),
        Format::Toml => reader.toml(&bytes),
        Format::Picture | Format::Sound => Ok(None),
    };
    let asset = asset.map_err(|cause| reader.log.error(cause)).ok().flatten();
    (asset, reader.log.finish())
}

struct Reader<'a> {
    file: &'a File,
    root: &'a Root,
    sprites: &'a BTreeMap<Name, Sprite>,
    log: Log,
}

impl Reader<'_> {
    fn clips(&mut self, clips: Vec<RawClip>) -> Asset {
        let clips =
            clips.into_iter().filter_map(|raw| vector::convert(raw, self.sprites, &mut self.log));
        Asset::Clips(clips.collect())
    }

    fn json(&mut self, bytes: &[u8]) -> Result<Option<Asset>, String> {
        let text = text::decode(bytes)?;
        if let Some(clips) = vector::json::read_clean(&text) {
            return Ok(Some(self.clips(clips)));
        }
        let json = Json::new(&text);
        let top = json.top()?;
        if let Ok(members) = json.parse::<Members<&RawValue>>(top) {
            if members.has(reachy::KEY) {
                let (clip, sound) =
                    reachy::read(&json, &members, self.file, self.root, &mut self.log)?;
                return Ok(Some(Asset::Move(clip.into(), sound)));
            }
            let name = text::name(&self.file.stem());
            let mut lists =
                members.0.iter().filter(|(key, _)| key.eq_ignore_ascii_case(group::KEY));
            if let Some((_, list)) = lists.next() {
                if let Some((key, again)) = lists.next() {
                    return Err(format!("line {}: {key} is given twice", json.line(again)));
                }
                return Ok(Some(Asset::Group(name?, group::read(&json, list, &mut self.log)?)));
            }
            if light_pattern::KEYS.iter().any(|key| members.has(key)) {
                let pattern = light_pattern::read(&json, top, &mut self.log)?;
                return Ok(Some(Asset::LightPattern(name?, pattern.into())));
            }
            if vector::json::holds_clips(&json, &members) {
                let clips = vector::json::read(&json, members, &mut self.log);
                return Ok(Some(self.clips(clips)));
            }
        } else if let Ok(items) = json.parse::<Vec<&RawValue>>(top)
            && triggers::is_map(&json, &items)
        {
            return Ok(Some(Asset::Triggers(triggers::read(&json, &items, &mut self.log))));
        }
        self.log.warning(
            "it is skipped, since it is none of these: clips, as {\"name\": [keyframes]}; a group, \
             with \"Animations\"; a list of triggers, with \"CladEvent\"; a light pattern, with \"onColors\"; \
             a recorded move, with \"set_target_data\"",
        );
        Ok(None)
    }

    fn toml(&mut self, bytes: &[u8]) -> Result<Option<Asset>, String> {
        let toml = Toml::new(bytes)?;
        if self.file.name().eq_ignore_ascii_case(sounds::MANIFEST) || toml.has_any(&sounds::KEYS) {
            let mappings = sounds::read_manifest(&toml, self.file, self.root, &mut self.log)?;
            Ok(Some(Asset::Sounds(mappings)))
        } else if toml.has_any(&rig::KEYS)
            || matches!(self.root, Root::Path(path) if *path == self.file.path)
        {
            rig::read(&toml).map(|_| Some(Asset::Rig))
        } else {
            Ok(None)
        }
    }
}

//! Adding files to the animation process's library.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use bunraku_proto::v1 as wire;
use serde::Serialize;
use wire::remove_upload_request::Which;

use crate::{Client, Error, Result};

/// The animation process takes no more, so a larger file is neither read nor sent.
const MAX_FILE: u64 = 4_000_000;
const SOUNDS: [&str; 5] = ["wav", "flac", "ogg", "oga", "mp3"];
const PICTURES: [&str; 1] = ["png"];

/// A file that is now in use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Uploaded {
    /// The name by which it can be removed.
    pub name: String,
    /// Its clips, in the file's order.
    pub clips: Vec<String>,
    /// The sound files that were uploaded along with it.
    pub sounds: Vec<String>,
    /// The picture files that were.
    pub pictures: Vec<String>,
    /// What can be used, but perhaps not as its author meant.
    pub warnings: Vec<String>,
    /// The library's revision that has it.
    pub revision: u64,
}

impl Client {
    /// Lays a file over the library, in place of any earlier upload of this name. The name's
    /// extension tells what it holds. A file with errors is [`Error::Invalid`], and changes nothing.
    pub async fn upload(&self, name: &str, content: impl Into<Vec<u8>>) -> Result<Uploaded> {
        let request = wire::UploadRequest { name: name.into(), content: content.into() };
        check_size(name, request.content.len() as u64)?;
        let wire::UploadReply { clips, warnings, revision } =
            self.answer(self.api().upload(request).await)?;
        let (sounds, pictures) = Default::default();
        Ok(Uploaded { name: name.into(), clips, sounds, pictures, warnings, revision })
    }

    /// Uploads a file of this machine under its own name. The sounds and pictures that a TOML
    /// file's clips name go first, if they are in its folder or below.
    pub async fn upload_file(&self, path: impl AsRef<Path>) -> Result<Uploaded> {
        let path = path.as_ref();
        if ends_in(path, &["world", "sdf"]) {
            return Err(Error::Invalid(format!(
                "{path:?} is a world, which cannot be uploaded; run it with `demo --world FILE` \
                 or `anim --world FILE`, and play its actors by name"
            )));
        }
        let (name, content) = read(path)?;
        let (mut sounds, mut pictures) = (Vec::new(), Vec::new());
        if ends_in(path, &["toml"]) {
            let beside = files_named(&content).into_iter().map(|it| path.with_file_name(it));
            // The animation process may have one that is not here, and says so if it has not.
            for file in beside.filter(|file| file.is_file()) {
                let (name, content) = read(&file)?;
                let sent = if ends_in(&file, &SOUNDS) { &mut sounds } else { &mut pictures };
                sent.push(self.upload(&name, content).await?.name);
            }
        }
        Ok(Uploaded { sounds, pictures, ..self.upload(&name, content).await? })
    }

    /// Takes an upload out again, so that what lay beneath it is in use.
    pub async fn remove_upload(&self, name: &str) -> Result<()> {
        self.remove(Which::Name(name.into())).await.map(drop)
    }

    /// Takes out every upload, and gives their names.
    pub async fn clear_uploads(&self) -> Result<Vec<String>> {
        self.remove(Which::All(true)).await
    }

    async fn remove(&self, which: Which) -> Result<Vec<String>> {
        let request = wire::RemoveUploadRequest { which: Some(which) };
        Ok(self.answer(self.api().remove_upload(request).await)?.removed)
    }
}

fn check_size(name: &str, size: u64) -> Result<()> {
    let cause = || format!("{name:?}: it has {size} bytes; an upload may have {MAX_FILE}");
    if size > MAX_FILE { Err(Error::Invalid(cause())) } else { Ok(()) }
}

fn read(path: &Path) -> Result<(String, Vec<u8>)> {
    let failed = |cause: std::io::Error| Error::Invalid(format!("cannot read {path:?}: {cause}"));
    // Asked before opening, since opening a pipe waits for a writer.
    let metadata = path.metadata().map_err(failed)?;
    if !metadata.is_file() {
        return Err(failed(std::io::Error::other("it is not a file")));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    check_size(&name, metadata.len())?;
    Ok((name, std::fs::read(path).map_err(failed)?))
}

fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|end| extensions.iter().any(|it| end.eq_ignore_ascii_case(it)))
}

/// The sounds and pictures that are files in the same folder or below. What does not parse has
/// none: it is for the animation process to say what is wrong.
fn files_named(toml: &[u8]) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(toml);
    let table = text.trim_start_matches('\u{feff}').parse::<toml::Table>().unwrap_or_default();
    // Each value with its key, which the items of a list share.
    let (mut open, mut found) = (Vec::from_iter(table), BTreeSet::new());
    while let Some((key, value)) = open.pop() {
        match value {
            toml::Value::Array(items) => open.extend(items.into_iter().map(|it| (key.clone(), it))),
            toml::Value::Table(table) => open.extend(table),
            toml::Value::String(file) => {
                let extensions: &[&str] = match &*key {
                    "sound" | "one_of" => &SOUNDS,
                    "show" => &PICTURES,
                    _ => &[],
                };
                found.extend(ends_in(file.as_ref(), extensions).then(|| file.replace('\\', "/")));
            }
            _ => {}
        }
    }
    let stays_inside = |part: Component| matches!(part, Component::Normal(_) | Component::CurDir);
    found.retain(|file| Path::new(file).components().all(stays_inside));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sounds_and_pictures_in_the_clips_own_folder_come_along() {
        let toml = br#"[clip.a]
            sounds = [{ sound = "a.wav" }, { one_of = [{ sound = "fx/b.OGG" }, "agree", "f.mp3"] },
                      { sound = "../c.wav" }, { sound = "/d.wav" }, { sound = "e.txt" }]
            sprites = [{ show = "g.png" }, { show = "hearts" }, { show = "../h.png" }]
            events = [{ name = "i.png" }]"#;
        assert_eq!(Vec::from_iter(files_named(toml)), ["a.wav", "f.mp3", "fx/b.OGG", "g.png"]);
    }
}

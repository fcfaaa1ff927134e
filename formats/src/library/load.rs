//! Fills a library: sprites first, since clips depend on them, then the other files, then the
//! names that join them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bunraku_core::catalog::Sprite;
use bunraku_core::{Name, SoundId};

use super::links::Links;
use super::{ClipRecord, Library};
use crate::asset::{self, Asset};
use crate::file::{File, Format};
use crate::sounds::{self, Mapping};
use crate::sprites::{self, Frames};
use crate::vector::ReadClip;
use crate::{Problem, Root, Severity, parallel};

/// A library, and the pictures and sounds of the roots that were last added to it.
pub(crate) struct Loaded {
    pub library: Library,
    pub pictures: Vec<Frames>,
    pub sounds: Vec<File>,
}

/// One root on its way into the library.
struct Pending {
    /// Those that are not part of a sprite.
    files: Vec<File>,
    has_sprites: bool,
    problems: Vec<Problem>,
}

impl Library {
    /// Adds `roots` to what this library holds. The problems and records are then theirs alone.
    /// `if_empty` is how much it matters that a folder holds nothing.
    pub(crate) fn load_over(mut self, roots: &[Root], if_empty: Severity) -> Loaded {
        self.problems.clear();
        self.records.clear();
        let mut loaded = Loaded { library: self, pictures: Vec::new(), sounds: Vec::new() };
        let mut borrowed = BTreeSet::new();
        let mut pending = Vec::new();
        for root in roots {
            for folder in root.sprites_around() {
                if borrowed.insert(folder.clone()) {
                    loaded.library.borrow_sprites(&Root::Path(folder));
                }
            }
            pending.push(loaded.list(root));
        }

        let files = roots.iter().zip(&pending).flat_map(|(root, pending)| {
            pending
                .files
                .iter()
                .filter(|file| !file.is(Format::Sound))
                .map(move |file| (file, root))
        });
        let sprites = &loaded.library.catalog.sprites;
        let assets = parallel::map(&files.collect::<Vec<_>>(), |(file, root)| {
            asset::read(file, root, sprites)
        });

        let mut assets = assets.into_iter();
        let mut links = Links::default();
        for (index, (root, Pending { files, has_sprites, problems })) in
            roots.iter().zip(pending).enumerate()
        {
            let mut merge = Merge {
                loaded: &mut loaded,
                links: &mut links,
                root: index,
                problems,
                owners: BTreeMap::new(),
            };
            let (sounds, others): (Vec<_>, Vec<_>) =
                files.into_iter().partition(|file| file.is(Format::Sound));
            let mut found = has_sprites || !sounds.is_empty();
            // Sounds go first, so that a manifest outranks the names of their files.
            sounds.into_iter().for_each(|file| merge.sound(file));
            for (file, (asset, problems)) in others.iter().zip(&mut assets) {
                merge.problems.extend(problems);
                if let Some(asset) = asset {
                    found = true;
                    merge.asset(file, asset);
                }
            }
            let mut problems = merge.problems;
            if !found && problems.iter().all(|problem| problem.severity != Severity::Error) {
                problems.extend(empty(root, if_empty));
            }
            loaded.library.problems.extend(problems);
        }
        loaded.library.bank.derive_stops();
        links.resolve(&mut loaded.library, roots);
        loaded
    }

    /// Adds the sprites of a folder that was not asked for, and whose faults are not ours to list.
    fn borrow_sprites(&mut self, folder: &Root) {
        let unheard = &mut Vec::new();
        self.add_sprites(sprites::take(&mut folder.list(unheard), unheard));
    }

    fn add_sprites(&mut self, sprites: BTreeMap<Name, Frames>) {
        for (name, frames) in sprites {
            let sprite = Sprite::new(&*name, frames.len() as u32);
            self.pictures.insert(sprite.first, frames);
            Arc::make_mut(&mut self.catalog).sprites.insert(name, sprite);
        }
    }
}

fn empty(root: &Root, if_folder: Severity) -> Option<Problem> {
    let Root::Path(path) = root else { return None };
    let message = "it holds nothing that can be read: no clip (.json or .bin), group, trigger map, \
                   light pattern, picture (.png), sound (.wav, .flac, .ogg or .mp3) or rig (.toml)";
    Some(Problem::new(
        if path.is_dir() { if_folder } else { Severity::Error },
        path.display(),
        message,
    ))
}

impl Loaded {
    fn list(&mut self, root: &Root) -> Pending {
        let mut problems = Vec::new();
        let mut folders = root.list(&mut problems);
        let sprites = sprites::take(&mut folders, &mut problems);
        let has_sprites = !sprites.is_empty();
        self.pictures.extend(sprites.values().cloned());
        self.library.add_sprites(sprites);
        Pending {
            files: folders.into_iter().flat_map(|folder| folder.files).collect(),
            has_sprites,
            problems,
        }
    }
}

/// Puts one root's assets into the library, in file order.
struct Merge<'a> {
    loaded: &'a mut Loaded,
    links: &'a mut Links,
    root: usize,
    problems: Vec<Problem>,
    /// The file that has each kind and name, in this root.
    owners: BTreeMap<(&'static str, Name), String>,
}

impl Merge<'_> {
    /// One root replacing another's asset is the purpose of roots; within one, it is a slip.
    fn claim(&mut self, kind: &'static str, name: &Name, file: &File) {
        if let Some(other) = self.owners.insert((kind, name.clone()), file.to_string()) {
            let message = format!("the {kind} {name:?} replaces one of the same name in {other}");
            self.problems.push(Problem::warning(file, message));
        }
    }

    fn sound(&mut self, file: File) {
        let name = file.stem().into_owned();
        self.claim("sound", &name.to_ascii_lowercase().into(), &file);
        self.loaded.sounds.push(file.clone());
        self.loaded.library.bank.insert(&name, Mapping::Play { file, gain: 1.0 });
    }

    fn asset(&mut self, file: &File, asset: Asset) {
        match asset {
            Asset::Clips(clips) => clips.into_iter().for_each(|clip| self.clip(file, clip)),
            Asset::Move(read, sound) => {
                // A move that is loaded by itself brings its sound along.
                if let Some(file) = sound {
                    if self.loaded.sounds.iter().all(|known| known.path != file.path) {
                        self.loaded.sounds.push(file.clone());
                    }
                    let bank = &mut self.loaded.library.bank;
                    bank.insert(read.clip.name(), Mapping::Play { file, gain: 1.0 });
                }
                self.clip(file, *read);
            }
            Asset::Group(name, group) => {
                self.claim("group", &name, file);
                self.links.playables.insert(name.clone(), self.root);
                self.links.groups.insert(name.clone(), file.to_string());
                Arc::make_mut(&mut self.loaded.library.catalog).groups.insert(name, group);
            }
            Asset::LightPattern(name, pattern) => {
                self.claim("light pattern", &name, file);
                Arc::make_mut(&mut self.loaded.library.catalog)
                    .light_patterns
                    .insert(name, *pattern);
            }
            Asset::Triggers(map) => self.links.trigger_maps.push((self.root, file.clone(), map)),
            Asset::Sounds(mappings) => {
                for (name, mapping) in mappings {
                    match &mapping {
                        Mapping::Play { file, .. } => self.loaded.sounds.push(file.clone()),
                        Mapping::Stop(_) => {
                            self.links.stops.push((file.to_string(), sounds::id_of(&name)))
                        }
                    }
                    self.loaded.library.bank.insert(&name, mapping);
                }
            }
            Asset::Rig => {}
        }
    }

    fn clip(&mut self, file: &File, ReadClip { clip, counts, sound_names }: ReadClip) {
        self.claim("clip", clip.name(), file);
        self.links.playables.insert(clip.name().clone(), self.root);
        let library = &mut self.loaded.library;
        // A name means a group before a clip, so an earlier root's must give way.
        if !self.owners.contains_key(&("group", clip.name().clone())) {
            Arc::make_mut(&mut library.catalog).groups.remove(clip.name());
            self.links.groups.remove(clip.name());
        }
        sound_names.iter().for_each(|name| library.bank.note_name(name));
        let choices = clip.tracks().audio.iter().flat_map(|key| key.draws.iter().flatten());
        let called_for: &mut BTreeSet<SoundId> = self.links.sounds.entry(self.root).or_default();
        called_for.extend(choices.map(|choice| choice.sound));
        library.records.push(ClipRecord {
            name: clip.name().clone(),
            file: file.to_string(),
            root: self.root,
            keyframes: counts.values().sum(),
            keyframes_by_type: counts.into_iter().collect(),
            duration: clip.duration(),
        });
        Arc::make_mut(&mut library.catalog).clips.insert(clip.name().clone(), Arc::new(clip));
    }
}

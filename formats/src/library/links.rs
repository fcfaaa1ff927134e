//! Follows the names by which assets refer to each other, once every root has been read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bunraku_core::{Catalog, Name, SoundId};

use super::Library;
use crate::file::File;
use crate::problem::some_of;
use crate::triggers::TriggerMap;
use crate::{Cue, Problem, Root};

/// The references that the roots being loaded make.
#[derive(Default)]
pub(super) struct Links {
    /// Each group's file.
    pub groups: BTreeMap<Name, String>,
    /// In file order, each with its root.
    pub trigger_maps: Vec<(usize, File, TriggerMap)>,
    /// The last root that has a clip or a group of each name.
    pub playables: BTreeMap<Name, usize>,
    /// The sounds that each root's clips call for.
    pub sounds: BTreeMap<usize, BTreeSet<SoundId>>,
    /// The stop events that manifests name, each with its file.
    pub stops: Vec<(String, SoundId)>,
}

impl Links {
    pub fn resolve(self, library: &mut Library, roots: &[Root]) {
        let Library { catalog, problems, bank, .. } = library;
        let catalog = Arc::make_mut(catalog);
        break_cycles(catalog, &self.groups, problems);
        for (name, file) in &self.groups {
            let names = catalog.groups[name].entries.iter().map(|entry| &entry.name);
            let absent: BTreeSet<_> = names.filter(|name| !is_playable(catalog, name)).collect();
            if !absent.is_empty() {
                let message =
                    format!("it names clips or groups that are not there: {}", some_of(absent));
                problems.push(Problem::warning(file, message));
            }
        }
        // A name means a trigger first, so an earlier root's must give way for a later root to win.
        catalog.triggers.retain(|name, _| !self.playables.contains_key(name));
        for (root, file, map) in self.trigger_maps {
            let is_outdone =
                |name: &Name| self.playables.get(name).is_some_and(|&later| later > root);
            add_triggers(catalog, &file, map, is_outdone, problems);
        }
        for (file, id) in self.stops {
            if matches!(bank.cue(id), Cue::Stop(sound) if bank.file(sound).is_none()) {
                let message = format!("{:?} stops a sound that has no file", bank.label(id));
                problems.push(Problem::warning(file, message));
            }
        }
        for (root, sounds) in self.sounds {
            let unmapped = sounds.into_iter().filter(|&id| bank.cue(id) == Cue::Unmapped);
            let mut labels: Vec<_> =
                unmapped.map(|id| (bank.name(id).is_none(), bank.label(id))).collect();
            if !labels.is_empty() {
                labels.sort();
                let names = some_of(labels.into_iter().map(|(_, label)| label));
                let message = format!("sounds with no file will be silent: {names}");
                problems.push(Problem::warning(roots[root].label(), message));
            }
        }
    }
}

fn is_playable(catalog: &Catalog, name: &str) -> bool {
    catalog.clips.contains_key(name) || catalog.groups.contains_key(name)
}

/// The two kinds of map have one shape, so the file's name or its targets must tell them apart.
fn add_triggers(
    catalog: &mut Catalog,
    file: &File,
    map: TriggerMap,
    is_outdone: impl Fn(&Name) -> bool,
    problems: &mut Vec<Problem>,
) {
    let is_pattern = |name: &Name| catalog.light_patterns.contains_key(name);
    let for_lights = file.name().to_ascii_lowercase().contains("backpack")
        || (map.values().any(is_pattern) && !map.values().any(|name| is_playable(catalog, name)));
    let is_there =
        |name: &Name| if for_lights { is_pattern(name) } else { is_playable(catalog, name) };
    let absent: BTreeSet<_> = map.values().filter(|name| !is_there(name)).collect();
    if !absent.is_empty() {
        let what = if for_lights { "light patterns" } else { "groups or clips" };
        problems.push(Problem::warning(
            file,
            format_args!("it names {what} that are not there: {}", some_of(absent)),
        ));
    }
    if for_lights {
        catalog.light_triggers.extend(map);
    } else {
        catalog.triggers.extend(map.into_iter().filter(|(name, _)| !is_outdone(name)));
    }
}

/// Reports each cycle that the groups in `files` lead to, and drops the entry that closes it.
fn break_cycles(
    catalog: &mut Catalog,
    files: &BTreeMap<Name, String>,
    problems: &mut Vec<Problem>,
) {
    // A depth-first search on a stack of its own, since a chain of groups may be of any length.
    // A group that has been entered has its place on the path, or `None` once it is done with.
    let mut places = BTreeMap::<&Name, Option<usize>>::new();
    let mut closing = BTreeSet::new();
    for (start, start_file) in files {
        if places.contains_key(start) {
            continue;
        }
        places.insert(start, Some(0));
        let mut path = vec![(start, catalog.groups[start].entries.iter())];
        while let Some((group, entries)) = path.last_mut() {
            let group = *group;
            let Some(name) = entries.next().map(|entry| &entry.name) else {
                places.insert(group, None);
                path.pop();
                continue;
            };
            // A clip outranks a group of the same name.
            let Some(inner) =
                catalog.groups.get(name).filter(|_| !catalog.clips.contains_key(name))
            else {
                continue;
            };
            match places.get(name) {
                None => {
                    places.insert(name, Some(path.len()));
                    path.push((name, inner.entries.iter()));
                }
                Some(&Some(place)) if closing.insert((group.clone(), name.clone())) => {
                    let mut cycle: Vec<&str> =
                        path[place..].iter().take(20).map(|(name, _)| &***name).collect();
                    cycle.extend((path.len() - place > cycle.len()).then_some("..."));
                    let cycle = cycle.join(" -> ");
                    let message = format!(
                        "groups form a cycle, {cycle} -> {name}; the entry {name:?} of {group:?} is left out"
                    );
                    problems.push(Problem::error(files.get(group).unwrap_or(start_file), message));
                }
                Some(_) => {}
            }
        }
    }
    for (name, group) in catalog.groups.iter_mut().filter(|_| !closing.is_empty()) {
        group.entries.retain(|entry| !closing.contains(&(name.clone(), entry.name.clone())));
    }
}

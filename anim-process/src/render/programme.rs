//! What to render: names and files, with the assets that they draw on.

use std::path::{Path, PathBuf};

use bunraku_core::source::{ClipRef, Step};
use bunraku_formats::{Library, Problem, Root, Severity};

use super::Error;

/// Clips to play one after another, and the library that they come from.
#[derive(Clone, Debug)]
pub struct Programme {
    pub(super) library: Library,
    pub(super) steps: Vec<Step>,
    problems: Vec<Problem>,
}

impl Programme {
    /// These steps, from a library that is already loaded.
    pub fn new(library: Library, steps: Vec<Step>) -> Self {
        Self { library, steps, problems: Vec::new() }
    }

    /// Loads `roots`, and over them the files among `items`.
    ///
    /// An item that has a `/`, or ends in `.json` or `.bin`, is a file, and stands for its clips in
    /// order. Any other is a name. An error in one of these files is fatal, since the result would
    /// not be what was asked for; one in `roots` is only listed.
    pub fn load(roots: &[Root], items: &[PathBuf]) -> Result<Self, Error> {
        let mut files: Vec<&PathBuf> = Vec::new();
        for item in items.iter().filter(|item| is_file(item)) {
            if item.is_dir() {
                return Err(Error::NoClips(item.clone()));
            } else if !files.contains(&item) {
                files.push(item);
            }
        }
        let load = |files: &[&PathBuf]| {
            let files = files.iter().map(|&file| Root::Path(file.clone()));
            Library::load(&roots.iter().cloned().chain(files).collect::<Vec<_>>())
        };
        let library = load(&files);

        let labels: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        let is_played = |problem: &Problem| labels.contains(&problem.file);
        let is_error = |problem: &Problem| problem.severity == Severity::Error;
        let (fatal, problems): (Vec<_>, Vec<_>) = (library.problems().iter())
            .filter(|problem| is_played(problem) || is_error(problem))
            .cloned()
            .partition(|problem| is_played(problem) && is_error(problem));
        if !fatal.is_empty() {
            return Err(Error::Files(fatal));
        }

        let mut steps = Vec::new();
        for item in items {
            let Some(index) = files.iter().position(|&file| file == item) else {
                steps.push(Step::named(&item.to_string_lossy()));
                continue;
            };
            let (root, records) = (roots.len() + index, library.clip_records());
            let own = records.iter().filter(|record| record.root == root);
            let names: Vec<_> = own.map(|record| &record.name).collect();
            if names.is_empty() {
                return Err(Error::NoClips(item.clone()));
            }
            // Two versions of one clip may be compared, and a library keeps only the later.
            let replaced = records.iter().any(|it| it.root > root && names.contains(&&it.name));
            let alone = replaced.then(|| load(&[item]));
            let clips = &alone.as_ref().unwrap_or(&library).catalog().clips;
            let clips = names.into_iter().filter_map(|name| clips.get(name).cloned());
            steps.extend(clips.map(|clip| Step::of(ClipRef::Given(clip))));
        }
        Ok(Self { library, steps, problems })
    }

    /// The warnings about the files to be played, and the errors in the other assets.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

fn is_file(item: &Path) -> bool {
    let ends_in = |wanted: &str| item.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    item.to_string_lossy().contains(std::path::is_separator) || ends_in("json") || ends_in("bin")
}

//! `check`: what it reports on, and what it only consults.

use bunraku_formats::{Root, check};
use serde_json::json;

use crate::support::*;

#[test]
fn the_report_has_the_documented_shape() {
    let root = folder(&[("a.json", &nod("a", 0.0)), ("b.json", "")]);
    let report = check(&[root.path().into()], &[]);
    let error = json!({"file": root.path().join("b.json"), "message": "the file is empty"});
    let clip = json!({"name": "a", "duration_ms": 99, "keyframes": 1});
    assert_eq!(json!(report), json!({"clips": [clip], "errors": [error], "warnings": []}));
}

#[test]
fn names_resolve_against_the_context_and_the_other_files_but_only_the_paths_are_reported() {
    let context = folder(&[("a.json", &nod("a", 0.0)), ("broken.json", "{"), ("broken.png", "")]);
    let mine = folder(&[("g.json", &group(&["a", "b"])), ("b.json", &nod("b", 0.0))]);
    let paths = ["g.json", "b.json"].map(|name| mine.path().join(name));
    let report = check(&paths, &[Root::Path(context.path().into())]);
    assert_eq!((report.clips.len(), report.errors, report.warnings), (1, vec![], vec![]));
    assert_says(&check(&paths, &[]).warnings[0], &["g.json", "not there: \"a\""]);
}

#[test]
fn each_folder_is_checked_by_itself() {
    let one = folder(&[("a.json", &nod("a", 0.0)), ("b.json", &nod("b", 0.0))]);
    let two = folder(&[("a.json", &nod("a", 0.0)), ("g.json", &group(&["b"]))]);
    let report = check(&[one.path().into(), two.path().into()], &[]);
    assert_eq!((report.clips.len(), report.errors.len(), report.warnings.len()), (3, 0, 1));
}

#[test]
fn pictures_sounds_and_rigs_are_opened() {
    let root = folder(&[
        ("bad.png", "x"),
        ("bad.wav", "x"),
        ("rig.toml", "speaker = true"),
        ("Cargo.toml", "[package]"),
    ]);
    write(root.path(), "good.wav", wav());
    let errors = check(&[root.path().into()], &[]).errors;
    let files: Vec<_> =
        errors.iter().map(|error| error.file.rsplit(['/', '\\']).next().unwrap()).collect();
    assert_eq!(files, ["rig.toml", "bad.png", "bad.wav"]);
}

#[test]
fn a_path_with_nothing_to_read_is_an_error() {
    let root = folder(&[("notes/notes.txt", "x"), ("other.json", "{\"a\": 1}")]);
    for (path, cause) in [
        ("notes", "nothing"),
        ("notes/notes.txt", "nothing"),
        ("other.json", "nothing"),
        ("gone", "no such"),
    ] {
        let errors = check(&[root.path().join(path)], &[]).errors;
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert_says(&errors[0], &[path, cause]);
    }
}

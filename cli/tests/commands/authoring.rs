//! `new`, `check --rig` and `convert`, as an author uses them.

use crate::support::{Scratch, run};

#[test]
fn a_new_clip_checks_converts_and_is_not_overwritten() {
    let scratch = Scratch::new();
    let (clip, binary) = (scratch.path("mine/bow.toml"), scratch.path("bow.bin"));
    run(&["new", &clip]).exits(0);
    assert!(run(&["new", &clip]).exits(1).stderr.contains("--force"));
    let report = run(&["check", &scratch.path("mine"), "--rig", "cozmo"]).exits(0).stdout;
    assert_eq!(report, "1 clip, 0 errors, 0 warnings\n");

    let said = run(&["convert", &clip, "--out", &binary]).exits(0).stdout;
    assert!(said.contains("changed: ") && said.contains("easing is left out"), "{said}");
    assert!(run(&["convert", &clip, "--out", &binary]).exits(1).stdout.contains("it exists"));
    run(&["convert", &clip, "--out", &binary, "--force"]).exits(0);
    let clips = run(&["check", &binary, "--json"]).exits(0).json()["clips"].take();
    assert_eq!(
        (clips[0]["name"].as_str(), clips[0]["duration_ms"].as_i64()),
        (Some("bow"), Some(893))
    );
}

#[test]
fn an_output_of_no_clear_format_is_a_usage_error() {
    let scratch = Scratch::new();
    for out in [&["out.txt"][..], &["folder/"], &["out.bin", "--to", "json"]] {
        let path = scratch.path(out[0]);
        run(&[&["convert", "in.toml", "--out", &path], &out[1..]].concat()).exits(2);
    }
}

#[test]
fn a_new_rig_plays_the_built_in_clips() {
    let scratch = Scratch::new();
    let (rig, trace) = (scratch.path("cat.toml"), scratch.path("trace.jsonl"));
    run(&["new", &rig, "--rig"]).exits(0);
    run(&["render", "greet", "--rig", &rig, "--out", &trace]).exits(0);
    assert!(std::fs::read_to_string(trace).unwrap().contains("\"tail\""));
}

use serde_json::json;

use crate::samples::{broken, group, mixed_folder, nod};
use crate::support::{Scratch, bunraku, run};

#[test]
fn a_good_clip_is_listed() {
    let scratch = Scratch::new();
    let file = scratch.write("nod.json", nod("nod"));
    assert_eq!(run(&["check", &file]).exits(0).stdout, "1 clip, 0 errors, 0 warnings\n");
    let clips = json!([{"name": "nod", "duration_ms": 330, "keyframes": 3}]);
    let report = run(&["check", &file, "--json"]).exits(0).json();
    assert_eq!(report, json!({"clips": clips, "errors": [], "warnings": []}));
}

#[test]
fn each_bad_file_is_named_with_its_cause_and_the_rest_are_read() {
    let scratch = Scratch::new();
    let folder = mixed_folder(&scratch);
    let text = run(&["check", &folder]).exits(1).stdout;
    let has = |file: &str, word: &str| {
        let mut messages = text.lines().filter_map(|line| line.split_once(file));
        assert!(messages.any(|(_, message)| message.contains(word)), "{file}, {word}: {text}");
    };
    broken().iter().for_each(|(file, _, word)| has(file, word));
    has("sprite.json", "lost");
    has(".json", "cycle");
    let report = run(&["check", &folder, "--json"]).exits(1).json();
    let names: Vec<_> = report["clips"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["nod", "sprite"]);
}

#[test]
fn a_group_may_name_clips_in_the_assets_or_the_pack() {
    let scratch = Scratch::new();
    scratch.write("assets/nod.json", nod("nod"));
    let (ours, packed) =
        (scratch.write("a.json", group("nod")), scratch.write("b.json", group("greet_01")));
    assert!(run(&["check", &ours]).stdout.contains("\"nod\""));
    let both = run(&["check", &ours, &packed, "--assets", &scratch.path("assets")]).exits(0);
    assert_eq!(both.stdout, "0 clips, 0 errors, 0 warnings\n");
}

#[test]
fn missing_paths_fail_and_bad_usage_exits_with_2() {
    let scratch = Scratch::new();
    let (good, absent) = (scratch.write("nod.json", nod("nod")), scratch.path("absent"));
    assert!(run(&["check", &absent]).exits(1).stdout.contains(&absent));
    run(&["check", &good, "--assets", &absent]).exits(1).logs(&[&absent]);
    run(&["check"]).exits(2);
}

#[test]
fn a_files_name_cannot_drive_the_terminal() {
    let scratch = Scratch::new();
    let file = scratch.write("a\x1b[2J\u{9b}.json", "{");
    run(&["check", &file]).exits(1);
    assert_eq!(run(&["check", &file, "--json"]).exits(1).json()["errors"][0]["file"], file);
    run(&["render", &file, "--out", &scratch.path("a.jsonl")]).exits(1);
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_true() {
    let scratch = Scratch::new();
    let (bad, out) = (scratch.write("bad.json", "{"), scratch.path("out.jsonl"));
    let cases: [(&[&str], _); 3] = [
        (&["check", &bad], 1),
        (&["render", &bad, "--out", &out], 1),
        (&["render", "yes", "--out", &out], 0),
    ];
    for (args, code) in cases {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = bunraku(args).stdout(writer.try_clone().unwrap()).stderr(writer).status();
        assert_eq!(status.unwrap().code(), Some(code), "{args:?}");
    }
}

#[test]
fn a_corrupt_sound_is_reported_without_the_decoders_own_log() {
    let scratch = Scratch::new();
    let file = scratch.write("bad.wav", "RIFF");
    let output = bunraku(&["check", &file]).env_remove("RUST_LOG").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(said.contains("bad.wav") && said.contains("1 error"), "{said}");
    assert!(!said.contains("ERROR"), "{said}");
}

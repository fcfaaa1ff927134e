//! The client commands, as real processes, against an animation process with no driver.

use std::io::{BufRead, BufReader, Lines, Write};
use std::net::UdpSocket;
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// A process that is killed when the test ends, however it ends.
struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn line_with(&mut self, words: &str) -> String {
        let found = self.lines.by_ref().map(Result::unwrap).find(|line| line.contains(words));
        found.unwrap_or_else(|| panic!("it never printed {words:?}"))
    }

    fn interrupt(&self) {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    fn code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn bunraku(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bunraku"));
    command.args(words.split(' ')).env("BUNRAKU_CONFIG", "");
    command
}

struct Anim {
    address: String,
    _process: Running,
    _driver: UdpSocket,
}

impl Anim {
    fn start() -> Self {
        let driver = UdpSocket::bind("127.0.0.1:0").unwrap();
        let robot = driver.local_addr().unwrap();
        let words = format!("anim --listen 127.0.0.1:0 --robot {robot} --clock timer --seed 1");
        let mut process = Running::start(bunraku(&words));
        let address = process.line_with("listening on ").rsplit(' ').next().unwrap().into();
        Self { address, _process: process, _driver: driver }
    }

    fn command(&self, words: &str) -> Command {
        bunraku(&format!("{words} --anim {}", self.address))
    }

    fn run(&self, words: &str) -> Output {
        self.command(words).output().unwrap()
    }

    fn text(&self, words: &str) -> String {
        let output = self.run(words);
        assert!(output.status.success(), "{words}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, words: &str) -> Value {
        serde_json::from_str(self.text(&format!("{words} --json")).lines().last().unwrap()).unwrap()
    }
}

#[test]
fn play_prints_starts_events_and_what_was_skipped() {
    let text = Anim::start().text("play greet_01 yes_01 --loops 2 --speed 10");
    assert_eq!(text.lines().filter(|line| line.starts_with("started ")).count(), 4, "{text}");
    assert_eq!(text.matches("event WAVE").count(), 2, "{text}");
    let last = text.lines().last().unwrap();
    assert!(last.starts_with("yes_01 completed") && last.contains("no driver"), "{text}");
}

#[test]
fn exit_codes_tell_failures_from_usage_errors() {
    let anim = Anim::start();
    let unknown = anim.run("play gret\x1b[2J");
    assert_eq!(unknown.status.code(), Some(1));
    assert!(!unknown.stderr.contains(&0x1b));
    assert_eq!(anim.run("play dance --timeout 0.05").status.code(), Some(1));
    assert_eq!(anim.run("stop 999").status.code(), Some(1));
    assert_eq!(anim.run("hold head=20mm").status.code(), Some(1));
    for usage in ["play greet --loops 0", "eyes", "hold", "eyes --squint 1 --x-px 2", "set"] {
        assert_eq!(anim.run(usage).status.code(), Some(2), "{usage}");
    }
}

#[test]
fn ctrl_c_cancels_a_play_and_finishes_a_lock() {
    let anim = Anim::start();
    let mut lock = Running::start(anim.command("lock head --owner keeper"));
    lock.line_with("started");
    let mut play = Running::start(anim.command("play dance --forever"));
    play.line_with("event BEAT");
    assert!(anim.text("why head").contains("locked out by lock from keeper"));
    play.interrupt();
    assert!(play.line_with("cancelled").contains("locked by keeper"));
    assert_eq!(play.code(), Some(1));
    lock.interrupt();
    assert_eq!(lock.code(), Some(0));
}

#[test]
fn people_type_degrees_and_json_is_si() {
    let anim = Anim::start();
    let id = anim.json("hold head=-10 --blend 0 --detach")["id"].clone();
    anim.text(&format!("control {id} pose lift=60mm"));
    let mut watch = Running::start(anim.command("watch --frames --seconds 30"));
    watch.line_with("head -10.0°; lift 60.0 mm");
    let wanted = anim.json("why head")["readings"][0]["wanted"].as_f64().unwrap();
    assert!((wanted + 0.1745).abs() < 0.001, "{wanted}");
    assert_eq!(anim.json("status")["activities"][0]["id"], id);
    assert_eq!(anim.json("set --mood high-stim")["mood"], "high_stim");
    assert_eq!(anim.json("list dance --kind clip")["assets"][0]["kind"], "clip");
    assert_eq!(anim.json("stop")["stopped"], 1);
}

#[test]
fn say_speaks_standard_input_to_its_end() {
    let anim = Anim::start();
    let mut say = Running::start(anim.command("say - --sample-rate 8000 --marker half=0.1"));
    say.child.stdin.take().unwrap().write_all(&[9; 3_200]).unwrap();
    say.line_with("event half");
    say.line_with("completed after 0.20 s");
    assert_eq!(say.code(), Some(0));
}

#[test]
fn a_closed_pipe_is_no_panic_and_hides_no_failure() {
    let anim = Anim::start();
    for (words, code) in [("list", 0), ("watch --frames", 0), ("play dance --timeout 0.1", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = anim.command(words).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(code), &[][..]), "{words}");
    }
}

use std::f32::consts::FRAC_PI_2;
use std::net::{TcpListener, TcpStream};

use bunraku_core::Joint;
use bunraku_core::wiring::Wiring;
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::message::{self, Heard};
use super::*;

const POSE: Pose = [0.01, -0.02, 0.005, 0.1, -0.2, 0.9, -0.5, 0.4, 2.6];
const NOW: Duration = Duration::ZERO;

/// Its joints are in the opposite order to a pose's.
fn rig() -> Rig {
    let joint = |&(name, unit): &(&str, JointUnit)| Joint {
        name: name.into(),
        unit,
        min: -3.0,
        max: 3.0,
        rest: 0.0,
        max_speed: 1.0,
        max_acceleration: 1.0,
        dead_band: 0.0,
    };
    Rig {
        name: "backwards".into(),
        joints: JOINTS.iter().rev().map(joint).collect(),
        drive: None,
        screen: None,
        lights: 0,
        speaker: false,
        latency: <_>::default(),
        ..Rig::default()
    }
}

/// What a daemon says once it has reached a pose.
fn news(pose: Pose, mode: &str) -> [String; 3] {
    let sent: Value = serde_json::from_str(&message::target(pose)).unwrap();
    let rows: Vec<_> = sent["head"].as_array().unwrap().chunks(4).collect();
    [
        json!({"type": "daemon_status", "backend_status": {"motor_control_mode": mode}}),
        json!({
            "type": "joint_positions",
            "head_joint_positions": [sent["body_yaw"], 0, 0, 0, 0, 0, 0],
            "antennas_joint_positions": sent["antennas"],
        }),
        json!({"type": "head_pose", "head_pose": rows}),
    ]
    .map(|message| message.to_string())
}

fn is_near(a: &[f32], b: &[f32]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-5)
}

#[test]
fn the_head_is_sent_as_a_matrix_that_turns_with_the_body() {
    let text = message::target([0.01, 0.02, 0.03, 0.0, 0.5, 0.0, -0.25, 0.75, FRAC_PI_2]);
    let sent: Value = serde_json::from_str(&text).unwrap();
    let head: Vec<f32> = serde_json::from_value(sent["head"].clone()).unwrap();
    // It faces left, and down.
    let (s, c) = 0.5_f32.sin_cos();
    let rows =
        [[0.0, -1.0, 0.0, 0.01], [c, 0.0, s, 0.02], [-s, 0.0, c, 0.03], [0.0, 0.0, 0.0, 1.0]];
    assert!(is_near(&head, rows.as_flattened()), "{head:?}");
    assert_eq!(sent["antennas"], json!([-0.25, 0.75]));
}

#[test]
fn a_pose_is_read_back_even_past_half_a_turn_and_among_nonsense() {
    let mut heard = Heard::default();
    let [status, joints, head] = news(POSE, "gravity_compensation");
    for text in [&head, &status, &joints, "{", r#"{"type":"head_pose","head_pose":[[1]]}"#] {
        assert_eq!(heard.take(text), None, "{text}");
    }
    assert!(is_near(&heard.take(&head).unwrap(), &POSE));
    assert!(!heard.motors_on());
}

#[test]
fn a_device_must_be_a_host_and_a_port() {
    assert!(address(None).unwrap_err().contains("--device is required"));
    for bad in ["", "robot", ":8000", "robot:0", "robot:70000", "ws://robot:8000", "a\r\nb:80"] {
        assert!(address(Some(bad)).is_err(), "{bad}");
    }
    assert_eq!(address(Some("[::1]:8000")), Ok("[::1]:8000"));
}

#[test]
fn a_rig_must_have_the_nine_joints_and_no_other() {
    let mut rig = rig();
    rig.joints.push(Joint { name: "tail".into(), ..rig.joints[0].clone() });
    assert!(places(&rig).unwrap_err().contains("\"tail\""));
    rig.joints[0].unit = JointUnit::Metres;
    assert!(places(&rig).unwrap_err().contains("\"body_yaw\", in degrees"));
}

/// A back end, and the daemon's end of its link.
struct Bench {
    backend: Box<dyn Backend>,
    listener: TcpListener,
    socket: WebSocket<TcpStream>,
}

fn accept(listener: &TcpListener) -> WebSocket<TcpStream> {
    loop {
        let (stream, _) = listener.accept().unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        if let Ok(socket) = tungstenite::accept(stream) {
            return socket;
        }
    }
}

impl Bench {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let device = listener.local_addr().unwrap().to_string();
        let setup = Setup { rig: &rig(), wiring: &Wiring::default(), device: Some(&device) };
        Self { backend: open(&setup).unwrap(), socket: accept(&listener), listener }
    }

    fn next(&mut self) -> String {
        self.socket.read().unwrap().into_text().unwrap().as_str().into()
    }

    fn report_until_motors_are(&mut self, on: bool) {
        for _ in 0..3000 {
            for text in news(POSE, if on { "enabled" } else { "disabled" }) {
                self.socket.send(Message::text(text)).unwrap();
            }
            if self.backend.measure(NOW).motors_on == on {
                return;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("motors_on never became {on}");
    }

    fn command(&mut self, pose: Pose) {
        let target = |&position| JointTarget { position, ..<_>::default() };
        self.backend.move_joints(NOW, &pose.iter().rev().map(target).collect::<Vec<_>>(), NOW);
    }
}

#[test]
fn targets_go_out_and_the_measured_pose_comes_back() {
    let mut bench = Bench::new();
    assert!(!bench.backend.measure(NOW).motors_on);
    let first: Value = serde_json::from_str(&bench.next()).unwrap();
    assert_eq!(first, json!({"type": "set_motor_mode", "mode": "enabled"}));
    bench.report_until_motors_are(true);
    bench.command([0.25; 9]);
    assert_eq!(bench.next(), message::target([0.25; 9]));
    let mut measured = bench.backend.measure(NOW).joints;
    measured.reverse();
    assert!(is_near(&measured, &POSE), "{measured:?}");
    bench.report_until_motors_are(false);
}

#[test]
fn the_last_target_is_sent_before_the_link_closes() {
    let mut bench = Bench::new();
    bench.next();
    bench.report_until_motors_are(true);
    bench.command(POSE);
    let Bench { backend, mut socket, .. } = bench;
    drop(backend);
    assert_eq!(socket.read().unwrap(), Message::text(message::target(POSE)));
    assert!(socket.read().unwrap().is_close());
}

#[test]
fn a_silent_daemon_is_found_again_with_the_motors_as_they_were_and_no_old_target() {
    let mut bench = Bench::new();
    bench.next();
    bench.report_until_motors_are(true);
    bench.backend.power(NOW, false);
    assert_eq!(bench.next(), message::power(false));
    bench.command(POSE);
    bench.socket = accept(&bench.listener);
    assert_eq!(bench.next(), message::power(false));
    bench.backend.power(NOW, true);
    assert!(!bench.backend.measure(NOW).motors_on);
    bench.command(POSE);
    assert_eq!(bench.next(), message::power(true));
    bench.report_until_motors_are(true);
    bench.command([0.5; 9]);
    assert_eq!(bench.next(), message::target([0.5; 9]));
}

#[test]
fn motors_that_another_client_disabled_are_named_and_can_be_turned_on_again() {
    let mut bench = Bench::new();
    bench.next();
    bench.report_until_motors_are(true);
    assert_eq!(bench.backend.measure(NOW).problem, None);
    bench.report_until_motors_are(false);
    let problem = bench.backend.measure(NOW).problem.unwrap();
    assert!(problem.contains("has its motors \"disabled\""), "{problem}");
    bench.backend.power(NOW, true);
    assert_eq!(bench.next(), message::power(true));
    bench.report_until_motors_are(true);
    assert_eq!(bench.backend.measure(NOW).problem, None);
}

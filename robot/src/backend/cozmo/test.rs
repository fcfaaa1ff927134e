use std::collections::VecDeque;
use std::time::Duration;

use bunraku_core::{Goal, JointTarget, Samples};

use super::face::Face;
use super::link::{Link, datagram, items};
use super::message::{self, tagged};
use super::session::Session;
use super::sound::{Track, a_law};

/// FNV-1a of every sample's code, lowest first. `scripts/check_cozmo.py` holds it to `audioop`.
const A_LAW_DIGEST: u64 = 0x5dca_5af7_8718_fd25;

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Loses one datagram in ten.
struct Air(u64);

impl Air {
    fn carries(&mut self) -> bool {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        !(self.0 >> 33).is_multiple_of(10)
    }
}

fn connected() -> Link {
    let mut link = Link::new(ms(0));
    link.receive(ms(0), &datagram(2, [1, 1, 1], &[]));
    link
}

/// A robot that takes only the next number, and whose counters ignore what an abort drops.
#[derive(Default)]
struct Robot {
    ack: u16,
    heard: Vec<Vec<u8>>,
    buffer: VecDeque<i32>,
    played: [i32; 2],
    deepest: usize,
}

impl Robot {
    fn receive(&mut self, bytes: &[u8]) {
        let first = u16::from_le_bytes([bytes[8], bytes[9]]);
        for (number, (kind, item)) in (first..).zip(items(bytes[7], &bytes[14..]).unwrap()) {
            if number == self.ack + 1 && kind == 4 {
                match item[0] {
                    0x8e | 0x8f => self.buffer.push_back(item.len() as i32),
                    0x93..=0x9b => *self.buffer.back_mut().unwrap() += item.len() as i32,
                    0x8d => self.buffer.clear(),
                    _ => {}
                }
                self.heard.push(item.into());
            }
            self.ack += u16::from(number == self.ack + 1);
        }
        self.deepest = self.deepest.max(self.buffer.len());
    }

    fn tick(&mut self) -> Vec<u8> {
        if let Some(bytes) = self.buffer.pop_front() {
            self.played = [self.played[0].wrapping_add(bytes), self.played[1] + 1];
        }
        let counts = [0, self.played[0], self.played[1]].map(i32::to_le_bytes);
        let mut body = vec![2, 0, 0, 4, 1, 0, 0xed, 4, 1, 0, 0xc2];
        body.extend([4, 3, 0, 0xd1, 2, 0, 4, 3, 0, 0xd1, 3, 0, 5, 92, 0]);
        body.extend([tagged(0xf0, &[0; 91]), vec![5, 13, 0, 0xf1], counts.concat()].concat());
        datagram(9, [1, 5, self.ack], &body)
    }

    fn got(&self, tag: u8) -> Vec<Vec<u8>> {
        self.heard.iter().filter(|message| message[0] == tag).cloned().collect()
    }
}

struct Pair {
    session: Session,
    robot: Robot,
    air: Option<Air>,
    millis: u64,
}

impl Pair {
    fn ready(air: Option<Air>) -> Self {
        let robot = Robot { played: [i32::MAX - 5_000, 7], ..Robot::default() };
        let mut pair = Self { session: Session::new(ms(0)), robot, air, millis: 0 };
        pair.run(1_000);
        assert!(pair.session.is_ready(pair.now()));
        pair
    }

    fn now(&self) -> Duration {
        ms(self.millis)
    }

    fn run(&mut self, millis: u64) {
        for _ in 0..millis {
            self.millis += 1;
            let now = self.now();
            let mut carries = |_: &Vec<u8>| self.air.as_mut().is_none_or(Air::carries);
            if let Some(bytes) = self.session.poll(now).filter(&mut carries) {
                self.robot.receive(&bytes);
            }
            let report = (self.millis * 3 % 100 < 3).then(|| self.robot.tick());
            if let Some(bytes) = report.filter(&mut carries) {
                self.session.receive(now, &bytes);
            }
        }
    }
}

#[test]
fn a_batch_matches_the_known_bytes() {
    let mut link = connected();
    (0..3).for_each(|_| _ = link.send(vec![0]));
    link.poll(ms(0));
    link.receive(ms(1), &datagram(7, [2, 3, 4], &[4, 1, 0, 0, 4, 1, 0, 0]));
    link.send(vec![message::SILENCE]);
    link.send(message::key(message::HEAD, 300, -10));
    let known = b"COZ\x03RE\x01\x07\x05\0\x06\0\x03\0\x04\x01\0\x8f\x04\x04\0\x93\x2c\x01\xf6";
    assert_eq!(link.poll(ms(2)).unwrap(), known);
}

#[test]
fn nothing_is_lost_or_repeated_at_ten_percent_loss_as_the_numbers_wrap() {
    const COUNT: u32 = 140_000;
    let (mut ends, mut air) = ([connected(), connected()], Air(1));
    let (mut sent, mut got) = ([0_u32; 2], [0_u32; 2]);
    for now in (0..100_000).map(|step| ms(2 * step)) {
        for (from, to) in [(0, 1), (1, 0)] {
            while sent[from] < COUNT && ends[from].backlog() < 300 {
                ends[from].send(sent[from].to_le_bytes().into());
                sent[from] += 1;
            }
            let Some(bytes) = ends[from].poll(now).filter(|_| air.carries()) else { continue };
            assert!(bytes.len() <= 14 + 1_037);
            for message in ends[to].receive(now, &bytes) {
                assert_eq!(message, got[to].to_le_bytes());
                got[to] += 1;
            }
        }
    }
    assert_eq!(got, [COUNT; 2]);
    // The request to connect was number 1, and there are 65,534 numbers.
    let last = ends[0].farewell().unwrap();
    assert_eq!(last, datagram(3, [8_934, 8_934, 8_933], &[]));
    assert_eq!(ends[0].poll(ms(300_000)), None);
}

#[test]
fn damaged_datagrams_are_survived_and_silence_ends_the_link() {
    let (mut session, whole) = (Session::new(ms(0)), Robot::default().tick());
    for at in 0..whole.len() {
        let mut damaged = whole.clone();
        damaged[at] = 0xff;
        session.receive(ms(0), &whole[..at]);
        session.receive(ms(0), &damaged);
    }
    assert_eq!(session.fault(ms(5_000)), None);
    assert!(session.fault(ms(5_001)).is_some() && !session.is_ready(ms(5_001)));
}

#[test]
fn a_law_matches_for_every_sample() {
    let known = [0, 256, 1_000, -1_000, 16_383, 32_767, -32_767];
    assert_eq!(known.map(a_law), [0, 0x10, 0x2f, 0xaf, 0x6f, 0x7f, 0xff]);
    let mix = |digest: u64, code: u8| (digest ^ u64::from(code)).wrapping_mul(0x100_0000_01b3);
    assert_eq!((i16::MIN..=i16::MAX).map(a_law).fold(0xcbf2_9ce4_8422_2325, mix), A_LAW_DIGEST);
}

#[test]
fn clicks_keep_their_time_through_resampling() {
    let mut track = Track::new();
    [8_400, 48_400].map(Samples).into_iter().for_each(|at| track.play(at, &[30_000]));
    let frames: Vec<_> = (0..40).map(|_| track.next_frame()).collect();
    for frame in [5, 30] {
        let peak = (0..744_usize).max_by_key(|at| frames[frame][at + 1] & 0x7f).unwrap();
        assert!(peak.abs_diff(186) <= 2, "{peak}");
    }
    assert_eq!(frames[20], [message::SILENCE]);
}

#[test]
fn a_face_is_runs_on_alternate_rows_or_a_bitmap_when_that_is_shorter() {
    let mut pixels = vec![0; 128 * 64];
    (20..39).for_each(|y| pixels[y * 128] = u16::MAX);
    let face = Face::from_pixels(&pixels);
    assert_eq!(face.encode(false)[..4], [0xa4, 0xa5, 0xac, 0xfc]);
    assert_eq!(face.encode(true)[..4], [0xa4, 0xa6, 0xac, 0xfc]);
    assert_eq!(Face([0x5555_5555; 128]).encode(true), [0x22; 1_024]);
}

#[test]
fn the_buffer_stays_shallow_and_the_clock_true_at_ten_percent_loss() {
    let mut pair = Pair::ready(Some(Air(2)));
    for _ in 0..600 {
        let heard = pair.session.stream.heard(pair.now()).unwrap();
        let frames = i64::from(pair.robot.played[1] - 7);
        assert!((heard.0 / 1_600 - frames).abs() <= 3);
        pair.session.stream.sound.play(heard + Samples(9_600), &[900; 100]);
        pair.run(100);
    }
    assert!(pair.robot.deepest <= 8);
    assert!(pair.robot.played[1] > 1_800, "it ran dry: {:?}", pair.robot.played);
}

#[test]
fn a_move_with_a_goal_is_sent_once() {
    let mut pair = Pair::ready(None);
    for frame in 0..20 {
        let goal = Some(Goal { position: 0.35, time_left: Samples::FRAME * (20 - frame) });
        pair.session.move_joints(pair.now(), &[JointTarget { goal, ..<_>::default() }], ms(33));
        pair.run(33);
    }
    let [key] = &pair.robot.got(message::HEAD)[..] else { panic!("not one key") };
    assert_eq!(key[3], 20);
    assert!((627..=660).contains(&u16::from_le_bytes([key[1], key[2]])));
}

#[test]
fn a_stop_overtakes_what_waits_and_the_stream_starts_again() {
    let mut pair = Pair::ready(None);
    pair.session.drive(pair.now(), [0.1; 2]);
    pair.run(110);
    assert!(pair.robot.got(0x32).is_empty());
    pair.session.drive(pair.now(), [0.2; 2]);
    pair.run(20);
    assert!(!pair.robot.buffer.is_empty());
    pair.session.stop_everything(pair.now());
    pair.run(3);
    assert!(pair.robot.buffer.is_empty());
    assert_eq!(pair.robot.heard.last().unwrap(), &[message::STOP_MOTORS]);
    let played = pair.robot.played[1];
    pair.run(1_000);
    assert_eq!(pair.robot.got(0x32), [[0.1; 2], [0.0; 2]].map(message::wheels));
    assert!(pair.robot.played[1] - played > 25);
    assert_eq!(pair.robot.got(0x9b).len(), 2);
}

//! A client that connects, asks for things at random, and leaves without tidying up.

use std::any::Any;
use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use bunraku_core::Random;
use bunraku_engine::{
    Angle, Asset, AssetKind, Client, Clip, Colours, Error, Face, Gaze, Handle, KeepAlive, Mood,
    Pcm, Picture, Pose, Record, Request, Result, Speed, Step, Stimulus, Topic, Walk, WhenBusy,
    Wind,
};
use tokio::time::{sleep, timeout};

use crate::processes::Stage;
use crate::support::Process;

const TRACKS: [&str; 5] = ["head", "lift", "body", "face", "lights"];
/// A visitor drops its oldest request when it has more than this many.
const MOST_HELD: usize = 3;

/// What the visitors share.
pub struct Crowd {
    address: String,
    assets: Vec<Asset>,
    visits: Cell<u64>,
    requests: Cell<u64>,
    refused: Cell<u64>,
}

impl Crowd {
    pub async fn new(stage: &Stage) -> Self {
        use AssetKind::{Clip, Group, Lights, Sound, Sprite, Trigger};
        let assets = stage.client.list("", &[Trigger, Group, Clip, Sprite, Lights, Sound]).await;
        let (visits, requests, refused) = Default::default();
        Self { address: stage.address.clone(), assets: assets.unwrap(), visits, requests, refused }
    }

    /// It never ends, unless the service fails.
    pub async fn visit(self: Rc<Self>, mut random: Random) {
        loop {
            self.visits.update(|count| count + 1);
            let client = Client::connect(&self.address).await.unwrap();
            let client = client.with_owner(format!("visitor {}", self.visits.get()));
            let (held, requests) = (VecDeque::new(), random.whole(1, 40));
            let mut visitor = Visitor { crowd: &self, client, random: random.fork(0), held };
            for _ in 0..requests {
                self.requests.update(|count| count + 1);
                match visitor.ask().await {
                    Ok(()) => {}
                    Err(Error::NotFound(_) | Error::Invalid(_) | Error::Incomplete(_)) => {
                        self.refused.update(|count| count + 1);
                    }
                    Err(error) => panic!("{error}"),
                }
                sleep(visitor.time(1.0)).await;
            }
        }
    }
}

impl fmt::Display for Crowd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [requests, visits, refused] =
            [&self.requests, &self.visits, &self.refused].map(Cell::get);
        write!(f, "{requests} requests over {visits} connections; {refused} refused or cut short")
    }
}

struct Visitor<'a> {
    crowd: &'a Crowd,
    client: Client,
    random: Random,
    /// Handles and the like, which end what they stand for when dropped.
    held: VecDeque<Box<dyn Any>>,
}

impl Visitor<'_> {
    async fn ask(&mut self) -> Result<()> {
        match self.random.whole(0, 99) {
            0..40 => self.play().await,
            40..62 => self.layer().await,
            62..70 => self.steer().await,
            70..76 => self.speak().await,
            76..80 => self.lock().await,
            80..90 => self.look().await,
            90..99 => self.configure().await,
            _ => self.upset().await,
        }
    }

    async fn play(&mut self) -> Result<()> {
        let steps = Vec::from_iter((0..self.random.whole(1, 3)).map(|_| self.step()));
        let play = self.client.sequence(steps).speed(self.random.between(0.5, 2.0));
        let play = if self.one_in(10) { play.additive() } else { play };
        let handle = self.submit(play).await?;
        match self.random.whole(0, 11) {
            0 => handle.pause().await.and(handle.step(3).await).and(handle.resume().await)?,
            1 => handle.seek(self.time(2.0)).await?,
            2 => handle.set_speed(self.random.between(0.5, 2.0)).await?,
            3 => handle.finish().await?,
            4 => drop(handle.cancel().await?),
            _ => {}
        }
        self.keep(handle)
    }

    fn step(&mut self) -> Step {
        match self.random.whole(0, 19) {
            0..6 => Step::clip(self.name(AssetKind::Clip)),
            6..12 => Step::trigger(self.name(AssetKind::Trigger)),
            12..15 => Step::group(self.name(AssetKind::Group)).reselect().loops(3),
            15..17 => Step::clip(self.name(AssetKind::Clip)).forever(),
            17..19 => Clip::new(self.word())
                .joint("head", self.time(0.3), self.time(0.5), self.angle())
                .face(self.time(1.0), Face::resting())
                .sound(self.time(1.0), self.name(AssetKind::Sound), 0.5)
                .event(self.time(1.0), self.word())
                .into(),
            _ => Step::named(self.word()),
        }
    }

    async fn layer(&mut self) -> Result<()> {
        let (client, amount) = (self.client.clone(), self.random.unit());
        let layer = match self.random.whole(0, 8) {
            0 => client.eye_shift(40.0 * amount - 20.0, 5.0),
            1 => client.squint(amount),
            2 => client.glitch(amount),
            3 => client.lights(self.name(AssetKind::Lights)),
            4 => client.steady_lights(Colours::all(self.random.bits() as u32 >> 8)),
            5 => client.keep_alive(KeepAlive::new().no_blinks()),
            6 => client.wind(Wind::new().strength(amount)),
            _ => client.picture(Picture::sprite(self.name(AssetKind::Sprite))),
        };
        let handle = self.submit(layer).await?;
        self.keep(handle)
    }

    async fn steer(&mut self) -> Result<()> {
        let pose = |this: &mut Self| {
            let speed = Speed::metres_per_second(this.random.between(-0.1, 0.1));
            Pose::new().joint("head", this.angle()).drive(speed, Speed::ZERO, this.time(0.5))
        };
        let gaze = |this: &mut Self| Gaze { pitch: this.angle(), yaw: this.angle() };
        match self.random.whole(0, 8) {
            0..4 => self.stream(self.client.hold(Pose::new()), pose).await,
            4..8 => self.stream(self.client.gaze(Gaze::default()), gaze).await,
            _ => self.stream(self.client.walk(Walk::default()), |_| Walk::default()).await,
        }
    }

    async fn stream<K: Into<bunraku_engine::Control> + 'static>(
        &mut self,
        request: Request<K>,
        target: impl Fn(&mut Self) -> K,
    ) -> Result<()> {
        let handle = self.submit(request).await?;
        for _ in 0..self.random.whole(1, 50) {
            handle.steer(target(self))?;
            sleep(Duration::from_millis(20)).await;
        }
        self.keep(handle)
    }

    async fn speak(&mut self) -> Result<()> {
        if self.one_in(2) {
            let sound = self.name(AssetKind::Sound);
            let handle = self.submit(self.client.say(sound)).await?;
            return self.keep(handle);
        }
        let handle = self.submit(self.client.speak(Pcm::mono_s16(16_000))).await?;
        let tone = |index: i64| ((index as f32 / 9.0).sin() * 8e3) as i16;
        let pcm = (0..self.random.whole(1, 48_000)).map(tone).flat_map(i16::to_le_bytes);
        handle.write(&Vec::from_iter(pcm)).await?;
        handle.mark(self.word()).await?;
        if self.one_in(2) {
            handle.finish().await?;
        }
        self.keep(handle)
    }

    async fn lock(&mut self) -> Result<()> {
        let track = self.pick(&TRACKS);
        let lock = match self.random.whole(0, 9) {
            // A client in a process of its own, which is killed when it is dropped.
            0 => return self.keep(Process::start(&["lock", track, "--anim", &self.crowd.address])),
            1 => self.client.quiet(),
            _ => self.client.lock([track]),
        };
        let handle = self.submit(lock).await?;
        self.keep(handle)
    }

    async fn look(&mut self) -> Result<()> {
        let topic = self.pick(&[Topic::Frames, Topic::Pixels, Topic::Requests, Topic::Robot]);
        let (track, time) = (self.pick(&TRACKS), self.time(2.0));
        match self.random.whole(0, 5) {
            0 => self.client.status().await.map(drop),
            1 => self.client.why(track, time).await.map(drop),
            2 => self.client.list(track, &[]).await.map(drop),
            _ => {
                // It is read for a while, and then left to back up.
                let mut watch = self.client.watch(&[topic]).await?;
                let _ = timeout(time, async { while watch.next().await.is_ok() {} }).await;
                self.keep(watch)
            }
        }
    }

    async fn configure(&mut self) -> Result<()> {
        use Stimulus::{Cliff, OnCharger, PickedUp, Touched};
        let (client, is_on) = (self.client.clone(), self.one_in(5));
        match self.random.whole(0, 4) {
            0 => client.set_mood(self.pick(&[Mood::Default, Mood::LowStim, Mood::HighStim])).await,
            1 => client.set_hue(self.random.unit()).await,
            2 => client.set_saturation(self.random.unit()).await,
            _ => {
                client
                    .stimulate(
                        self.pick(&[Touched, PickedUp, Cliff, OnCharger].map(|it| it(is_on))),
                    )
                    .await
            }
        }
    }

    /// What is rare, and touches everything.
    async fn upset(&mut self) -> Result<()> {
        let (client, file) = (self.client.clone(), format!("{}.toml", self.pick(&TRACKS)));
        match self.random.whole(0, 6) {
            0 => client.stop_all().await.map(drop),
            1 => client.emergency_stop().await.and(client.release().await),
            2 => client.set_motors(false).await.and(client.set_motors(true).await),
            3 => client.remove_upload(&file).await,
            4 => {
                let mut recording = client.record(Record::default()).await?;
                while recording.next().await?.is_some() {}
                Ok(())
            }
            _ => {
                let name = self.word();
                let text = format!("version = 1\n[clip.{name}]\nevents = [{{ name = \"SENT\" }}]");
                client.upload(&file, text).await?;
                let handle = self.submit(client.play(name)).await?;
                self.keep(handle)
            }
        }
    }

    /// Sends a request with random options.
    async fn submit<K>(&mut self, request: Request<K>) -> Result<Handle<K>> {
        let when_busy = self.pick(WhenBusy::ALL);
        let request = request.priority(self.random.whole(0, 6) as i32).when_busy(when_busy);
        let (time, track) = (self.time(3.0) + Duration::from_millis(200), self.pick(&TRACKS));
        let request = match self.random.whole(0, 15) {
            0 => request.only([track]),
            1 => request.mute([track]),
            2 => request.weight(self.random.unit()),
            3 => request.blend(time / 4).ease_in(time / 4).ease_out(time / 4),
            4 => request.start_at(SystemTime::now() + time),
            5 => request.start_within(time),
            6 => request.duration(time),
            7 => request.lease(time),
            8 => request.timeout(time).start_within(time).detached(),
            _ => request,
        };
        request.submit().await
    }

    fn keep(&mut self, handle: impl Any) -> Result<()> {
        self.held.push_front(Box::new(handle));
        self.held.truncate(MOST_HELD);
        Ok(())
    }

    fn name(&mut self, kind: AssetKind) -> String {
        let assets = Vec::from_iter(self.crowd.assets.iter().filter(|it| it.kind == kind));
        self.pick(&assets).name.clone()
    }

    /// A name that was never used before, which would show in any table that only grows.
    fn word(&mut self) -> String {
        format!("word_{:x}", self.random.bits())
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.bits() as usize % items.len()]
    }

    fn one_in(&mut self, count: i64) -> bool {
        self.random.whole(1, count) == 1
    }

    fn time(&mut self, most_seconds: f32) -> Duration {
        Duration::from_secs_f32(self.random.between(0.0, most_seconds))
    }

    fn angle(&mut self) -> Angle {
        Angle::degrees(self.random.between(-20.0, 20.0))
    }
}

//! The library and the engine against a real animation process on loopback, with no driver.

mod actors;
mod connection;
mod engine;
mod requests;

use std::time::Duration;

use bunraku_anim::{Access, Config, Server};
use bunraku_engine::{Client, Ending, Error, Outcome, Result};
use bunraku_formats::{Library, Root, parse_rig};
use bunraku_resources::{PACK, RIGS};

/// An animation process whose driver never answers.
struct Stage {
    server: Server,
    _driver: std::net::UdpSocket,
}

impl Stage {
    async fn at(listen: &str) -> Self {
        let driver = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        let (name, rig) = RIGS.iter().find(|(name, _)| *name == "vector").unwrap();
        let config = Config::new(
            listen.parse().unwrap(),
            driver.local_addr().unwrap(),
            Library::load(&[Root::Embedded(PACK)]),
            parse_rig(name, rig.as_bytes()).unwrap(),
        );
        Self { server: Server::start(config, Access::default()).await.unwrap(), _driver: driver }
    }

    fn address(&self) -> String {
        self.server.address().to_string()
    }
}

async fn connected() -> (Stage, Client) {
    let stage = Stage::at("127.0.0.1:0").await;
    let robot = soon(Client::connect_when_ready(stage.address())).await.unwrap();
    (stage, robot)
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Fails a test that would otherwise hang. It does not measure speed.
async fn soon<T>(future: impl IntoFuture<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(30), future).await.expect("it never happened")
}

async fn until(mut holds: impl AsyncFnMut() -> bool) {
    soon(async {
        while !holds().await {
            tokio::time::sleep(ms(20)).await;
        }
    })
    .await;
}

fn failure<T: std::fmt::Debug>(result: Result<T>) -> Outcome {
    match result {
        Err(Error::Incomplete(ending)) => ending.outcome,
        other => panic!("expected a request that did not complete, not {other:?}"),
    }
}

fn seconds_played(ending: &Ending) -> f64 {
    ending.played.as_secs_f64()
}

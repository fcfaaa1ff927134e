//! A world's actor, which starts by itself and is then driven from here.

use std::time::Duration;

use bunraku_engine::{Client, Length, Placement};
use bunraku_formats::world::built_in_world;

use super::*;

const FILES: &[(&str, &[u8])] = &[(
    "yard.world",
    b"<sdf><world><actor name='box'><script><trajectory><waypoint><pose>7 0 0 0 0 0</pose></waypoint>
    <waypoint><time>9</time><pose>7 1 0 0 0 0</pose></waypoint></trajectory></script></actor></world></sdf>",
)];

#[tokio::test]
async fn a_controller_drives_an_actor_which_then_goes_back_to_its_script() {
    let driver = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let config = Config::new(
        "127.0.0.1:0".parse().unwrap(),
        driver.local_addr().unwrap(),
        Library::load(&[Root::Embedded(FILES)]),
        built_in_world(FILES, "yard").unwrap().unwrap().rig,
    );
    let server = Server::start(config, Default::default()).await.unwrap();
    let robot = soon(Client::connect_when_ready(server.address().to_string())).await.unwrap();
    let is_at = async |x: f32| {
        let why = robot.why("box.x", Duration::ZERO).await;
        why.is_ok_and(|why| (why.readings[0].wanted - x).abs() < 1e-3)
    };
    let at = |x| Placement::at(Length::metres(x), Length::metres(0.0), Length::metres(0.0));

    let puppet = soon(robot.puppet("box", at(0.0)).start()).await.unwrap();
    let mut steps = [1.0, 2.0, 3.0].into_iter();
    soon(puppet.drive(|_| steps.next().map(at))).await.unwrap();
    until(async || is_at(3.0).await).await;
    drop(puppet);
    until(async || is_at(7.0).await).await;
}

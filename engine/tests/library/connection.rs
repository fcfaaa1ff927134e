use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bunraku_engine::{Client, Error};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::{Stage, connected, ms, soon, until};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Cut,
    Freeze,
}

/// Relays connections to `server`. A fault strikes those that are open at the time.
async fn relay(server: String) -> (String, watch::Sender<Fault>, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let (faults, connections) = (watch::Sender::new(Fault::Cut), Arc::new(AtomicUsize::new(0)));
    let result = (address, faults.clone(), connections.clone());
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            connections.fetch_add(1, Ordering::Relaxed);
            let (mut far, mut fault) =
                (TcpStream::connect(&server).await.unwrap(), faults.subscribe());
            tokio::spawn(async move {
                tokio::select! {
                    _ = tokio::io::copy_bidirectional(&mut near, &mut far) => return,
                    _ = fault.changed() => drop(far),
                }
                if *fault.borrow() == Fault::Freeze {
                    std::future::pending().await
                }
            });
        }
    });
    result
}

#[tokio::test]
async fn a_play_in_flight_is_lost_and_not_repeated_when_the_peer_dies_or_freezes() {
    let (stage, direct) = connected().await;
    let (address, faults, connections) = relay(stage.address()).await;
    let robot = soon(Client::connect_when_ready(address)).await.unwrap();
    for fault in [Fault::Cut, Fault::Freeze] {
        let play = robot.play("dance").forever().start().await.unwrap();
        let before = connections.load(Ordering::Relaxed);
        faults.send_replace(fault);
        let result = soon(play).await;
        assert!(matches!(result, Err(Error::ConnectionLost(_))), "{result:?}");
        soon(robot.ready()).await;
        assert!(connections.load(Ordering::Relaxed) > before);
        let is_idle = async || {
            let activities = direct.status().await.unwrap().activities;
            activities.iter().all(|activity| activity.playhead.is_none())
        };
        until(is_idle).await;
    }
}

#[tokio::test]
async fn connecting_fails_when_nobody_is_there_or_else_waits() {
    let folder = tempfile::tempdir().unwrap();
    let address = format!("unix:{}", folder.path().join("anim.sock").display());
    let error = Client::connect(&address).await.unwrap_err();
    assert!(matches!(error, Error::Unreachable { .. }) && error.to_string().contains(&address));

    let late = async {
        tokio::time::sleep(ms(100)).await;
        Stage::at(&address).await
    };
    let (robot, stage) = tokio::join!(soon(Client::connect_when_ready(&address)), late);
    let robot = robot.unwrap();
    stage.server.stop().await;
    until(async || matches!(robot.status().await, Err(Error::Unreachable { .. }))).await;
    let _stage = Stage::at(&address).await;
    assert_eq!(robot.status().await.unwrap().rig.name, "vector");
}

#[tokio::test]
async fn a_listener_that_never_answers_is_unreachable() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let result = soon(Client::connect(listener.local_addr().unwrap().to_string())).await;
    assert!(matches!(result, Err(Error::Unreachable { .. })), "{result:?}");
}

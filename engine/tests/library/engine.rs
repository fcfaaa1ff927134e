use bunraku_engine::{Client, Engine, News, Topic, WatchUpdate};

use crate::{Stage, ms, soon, until};

async fn engine_is_playing(robot: &Client) -> bool {
    let activities = robot.status().await.unwrap().activities;
    activities.iter().any(|a| a.owner.starts_with("engine[") && a.playhead.is_some())
}

#[tokio::test]
async fn the_engine_answers_events_gives_way_and_survives_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let address = format!("unix:{}", folder.path().join("anim.sock").display());
    let scene = async {
        let stage = Stage::at(&address).await;
        let robot = soon(Client::connect_when_ready(&address)).await.unwrap();
        let mut watch = robot.watch(&[Topic::Requests]).await.unwrap();
        let mut seen = Vec::new();
        while !seen.ends_with(&["event", "flash"]) {
            if let WatchUpdate::Update(update) = soon(watch.next()).await.unwrap() {
                match update.news {
                    News::Event { .. } => seen.push("event"),
                    News::Started { name, .. } if name == "steady lights" => seen.push("flash"),
                    _ => assert!(update.time < ms(60_000), "no flash followed an event"),
                }
            }
        }

        let outsider = robot.play("idle").only(["face"]).forever().start().await.unwrap();
        until(async || !engine_is_playing(&robot).await).await;
        for _ in 0..10 {
            tokio::time::sleep(ms(100)).await;
            assert!(!engine_is_playing(&robot).await);
        }
        drop(outsider);
        until(async || engine_is_playing(&robot).await).await;

        stage.server.stop().await;
        let _stage = Stage::at(&address).await;
        soon(robot.ready()).await;
        until(async || engine_is_playing(&robot).await).await;
    };
    let engine =
        async { Engine::default().run(Client::connect_when_ready(&address).await.unwrap()).await };
    tokio::select! {
        never = engine => match never {},
        () = scene => {}
    }
}

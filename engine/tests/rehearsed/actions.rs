use std::time::Duration;

use bunraku_engine::testing::Stage;
use bunraku_engine::{Action, ActionError, TriggerAnimationAction as Trigger};
use tokio::time::timeout;

use crate::{nothing_runs, triggers};

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn a_sequence_has_no_frame_between_its_clips() {
    let stage = Stage::new().await;
    let rest = Action::sequence([Trigger::new("no"), Trigger::new("happy")]);
    let action = Action::from(Trigger::new("yes").loops(2)).then(rest);
    let clips = stage.client().run(action).await.unwrap();
    assert_eq!(clips, ["yes_01", "yes_01", "no_01", "happy_01"]);
    stage.run_for(0.2).await;

    let mut shown: Vec<_> = stage.frames().into_iter().map(|frame| frame.clip).collect();
    shown.dedup();
    let shown: Vec<_> = shown.iter().map(Option::as_deref).skip_while(Option::is_none).collect();
    assert_eq!(shown, [Some("yes_01"), Some("no_01"), Some("happy_01"), None]);
    let assets = stage.client().list("_01", &[]).await.unwrap();
    for pair in stage.played().windows(2) {
        let length = assets.iter().find(|asset| asset.name == pair[0].name).unwrap().duration;
        assert!((pair[1].time - pair[0].time).abs_diff(length) < SECOND / 48_000, "{pair:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_failure_has_its_own_result() {
    let stage = Stage::new().await;
    let (robot, other) = (stage.client(), stage.client().with_owner("other"));
    let unknown = robot.run(Trigger::new("yes_01")).await;
    assert!(matches!(unknown, Err(ActionError::NoAnimation(_))), "{unknown:?}");

    let held = other.play("yes").forever().start().await.unwrap();
    let polite = robot.run(Trigger::new("yes").interrupt_running(false)).await;
    assert!(matches!(polite, Err(ActionError::Busy(_))) && !held.has_ended(), "{polite:?}");

    let _lock = other.lock(["lift"]).start().await.unwrap();
    let locked = robot.run(Trigger::new("yes").tracks_to_lock(["lift"])).await;
    assert!(matches!(locked, Err(ActionError::TracksLocked(_))), "{locked:?}");

    let (replaced, _) = tokio::join!(robot.run(Trigger::new("dance")), async {
        stage.run_for(1.0).await;
        other.play("yes").await
    });
    assert!(matches!(replaced, Err(ActionError::Interrupted(_))), "{replaced:?}");
}

#[tokio::test(start_paused = true)]
async fn a_timeout_covers_one_animations_loops_and_an_endless_one_has_none() {
    let stage = Stage::new().await;
    let robot = stage.client();
    let within = |loops| Trigger::new("yes").loops(loops).timeout(SECOND * 3);
    assert!(robot.run(Action::sequence([within(2), within(2)])).await.is_ok());
    assert_eq!(robot.run(within(4)).await, Err(ActionError::TimedOut));
    assert!(nothing_runs(&stage).await);
    assert_eq!(robot.run(Trigger::new("yes").loops(100)).await, Err(ActionError::TimedOut));
    assert!(timeout(SECOND * 70, robot.run(Trigger::new("yes").forever())).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn strict_cooldown_fails_where_the_default_repeats() {
    let folder = tempfile::tempdir().unwrap();
    let group = r#"{"Animations": [
        {"Name": "yes_01", "Weight": 1, "Mood": "Default", "CooldownTime_Sec": 60}]}"#;
    std::fs::write(folder.path().join("rare.json"), group).unwrap();
    let stage = Stage::with_assets(folder.path()).await.unwrap();
    let run = |strict| stage.client().run(Trigger::step("rare").strict_cooldown(strict));
    assert!(run(true).await.is_ok());
    assert!(matches!(run(true).await, Err(ActionError::NoAnimation(_))));
    assert!(run(false).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_locked_track_is_still_and_dropping_the_action_frees_everything() {
    let stage = Stage::new().await;
    let nod = Trigger::new("yes").forever().tracks_to_lock(["head"]);
    let action = Action::parallel([nod.into(), Action::wait(SECOND)]);
    assert!(timeout(SECOND * 3, stage.client().run(action)).await.is_err());
    let frames = stage.frames();
    assert!(stage.clips().len() > 1);
    assert!(frames.iter().all(|frame| frame.joints["head"] == frames[0].joints["head"]));
    assert!(nothing_runs(&stage).await);
}

#[tokio::test(start_paused = true)]
async fn a_failure_ends_its_companions_and_what_would_follow() {
    let stage = Stage::new().await;
    let failing = || Action::wait(SECOND).then(Trigger::new("absent")).then(Trigger::new("no"));
    for action in [
        Action::parallel([Trigger::new("dance").into(), failing()]),
        Action::loop_while(Trigger::new("dance"), failing()),
    ] {
        assert!(matches!(stage.client().run(action).await, Err(ActionError::NoAnimation(_))));
        assert!(nothing_runs(&stage).await);
    }
    assert_eq!(triggers(&stage), ["dance", "dance"]);
}

#[tokio::test(start_paused = true)]
async fn a_loop_runs_while_the_other_does_and_finishes_its_pass() {
    let (stage, start) = (Stage::new().await, tokio::time::Instant::now());
    let action = Action::loop_while(Trigger::new("sleep_loop"), Action::wait(SECOND * 4));
    assert_eq!(stage.client().run(action).await.unwrap(), ["sleep_loop_01"; 2]);
    assert!(start.elapsed() > SECOND * 6);
}

#[tokio::test(start_paused = true)]
async fn a_target_in_the_wrong_unit_is_refused() {
    use bunraku_engine::{Angle, Clip, Error, Length, Pose};
    let stage = Stage::new().await;
    let (robot, time) = (stage.client(), std::time::Duration::from_millis(99));
    let clip = Clip::new("wrong").joint("lift", time, time, Angle::degrees(20.0));
    assert!(matches!(robot.play(clip).await, Err(Error::Invalid(_))));
    let pose = Pose::new().joint("head", Length::millimetres(50.0));
    assert!(matches!(robot.hold(pose).start().await, Err(Error::Invalid(_))));
}

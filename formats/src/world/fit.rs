//! An animation from one file on the skin of another, whose skeleton branches alike.

use bunraku_core::skeleton::{
    Affine3A, BoneMotion, Curve, Interpolation, Motion, Quat, Skeleton, Vec3,
};

/// The animation's transforms take the place of the skin's own.
pub(super) fn replace(motion: &Motion, skin: &Skeleton) -> Result<Vec<BoneMotion>, String> {
    let pairs = pairs(motion, skin)?;
    let mut taken = vec![false; skin.bones.len()];
    let bones = motion.bones.iter().filter_map(|curves| {
        let paired = pairs.iter().find(|pair| pair.1 == curves.bone).map(|pair| pair.0);
        let named = || skin.find(&motion.skeleton.bones[curves.bone].name);
        let bone = paired.or_else(|| named().filter(|&it| !skin.bones[it].is_joint))?;
        (!std::mem::replace(&mut taken[bone], true)).then(|| BoneMotion { bone, ..curves.clone() })
    });
    Ok(bones.collect())
}

/// Each joint of the skin, with the animation's.
fn pairs(motion: &Motion, skin: &Skeleton) -> Result<Vec<(usize, usize)>, String> {
    skin.pair_with(&motion.skeleton).map_err(|error| format!("it does not fit the skin: {error}"))
}

fn rest_places(skeleton: &Skeleton) -> Vec<Affine3A> {
    let mut places = Vec::new();
    skeleton.place(skeleton.rest_pose(), &mut places);
    places
}

fn rotation(place: Affine3A) -> Quat {
    place.to_scale_rotation_translation().1.normalize()
}

/// Motion capture has its own lengths and its own bone axes. The skin keeps its lengths, and each
/// of its bones is turned to point as the captured one does. The root's travel is scaled to suit.
pub(super) fn capture(motion: &Motion, skin: &Skeleton) -> Result<Vec<BoneMotion>, String> {
    let (pairs, captured) = (pairs(motion, skin)?, &*motion.skeleton);
    let (ours, theirs) = (rest_places(skin), rest_places(captured));
    // Each bone that has a length: the skin's joint at its near end, and the bone in both figures.
    let limbs = pairs.iter().filter_map(|&(own, other)| {
        let (own_above, other_above) = (skin.joint_above(own)?, captured.joint_above(other)?);
        let own = Vec3::from(ours[own].translation - ours[own_above].translation);
        let other = Vec3::from(theirs[other].translation - theirs[other_above].translation);
        (own.length().min(other.length()) > 1e-4).then_some((own_above, own, other))
    });
    let limbs: Vec<_> = limbs.collect();

    // Both stand upright, and the heading is the one with which their bones agree best.
    let (mut cross, mut dot, mut lengths) = (0.0, 0.0, [1e-9; 2]);
    for &(_, own, other) in &limbs {
        lengths = [lengths[0] + own.length(), lengths[1] + other.length()];
        let (own, other) = ((skin.basis * own).truncate(), (captured.basis * other).truncate());
        (cross, dot) = (cross + other.perp_dot(own), dot + other.dot(own));
    }
    let heading = Quat::from_rotation_z(f32::atan2(cross, dot));
    let (turn, size) = (skin.basis.conjugate() * heading * captured.basis, lengths[0] / lengths[1]);

    // From the captured bone's frame to the skin's. A joint with no bone of its own, such as a
    // hand, stays as it is on its parent, and one with several is not swung for any of them.
    let mut swings = vec![Quat::IDENTITY; skin.bones.len()];
    let mut links = vec![None; skin.bones.len()];
    for &(own, other) in &pairs {
        let mut own_limbs = limbs.iter().filter(|limb| limb.0 == own);
        swings[own] = match (own_limbs.next(), own_limbs.next()) {
            (Some(&(_, from, to)), None) => {
                Quat::from_rotation_arc(from.normalize(), (turn * to).normalize())
            }
            (None, _) => skin.joint_above(own).map_or(Quat::IDENTITY, |above| swings[above]),
            _ => Quat::IDENTITY,
        };
        let frame = (turn * rotation(theirs[other])).conjugate();
        links[own] = Some((other, frame * swings[own] * rotation(ours[own])));
    }

    let times = motion.key_times().max_by_key(|times| times.len()).unwrap_or(&[0.0]);
    let mut turns = vec![Vec::new(); skin.bones.len()];
    let (mut locals, mut places, mut worlds, mut travel) = (vec![], vec![], vec![], vec![]);
    let root = pairs.first().copied().ok_or("the skin has no joints")?;
    for &time in times {
        motion.sample(time, &mut locals);
        captured.place(locals.iter().copied(), &mut places);
        worlds.clear();
        for (index, bone) in skin.bones.iter().enumerate() {
            let above = bone.parent.map_or(Quat::IDENTITY, |parent| worlds[parent]);
            let fitted = links[index].map(|(other, link)| turn * rotation(places[other]) * link);
            turns[index].extend(fitted.map(|world| above.conjugate() * world));
            worlds.push(fitted.unwrap_or(above * bone.rest.rotation));
        }
        travel.push(turn * Vec3::from(places[root.1].translation) * size);
    }
    // It sets off from the actor's own place, wherever in the studio the capture began.
    let start = travel[0].reject_from_normalized(skin.basis.conjugate() * Vec3::Z);
    let into = skin.bones[root.0].parent.map(|above| ours[above].inverse()).unwrap_or_default();
    let travel = travel.into_iter().map(|at| into.transform_point3(at - start)).collect();
    let mut translation = Some(Curve::new(times.into(), travel, Interpolation::Linear)?);
    let curves = |&(bone, _): &(usize, usize)| {
        let keys = std::mem::take(&mut turns[bone]);
        let rotation = Some(Curve::new(times.into(), keys, Interpolation::Linear)?);
        Ok(BoneMotion { bone, rotation, translation: translation.take(), ..BoneMotion::default() })
    };
    pairs.iter().map(curves).collect()
}

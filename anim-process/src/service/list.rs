//! Listing and searching the library.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use bunraku_core::{Catalog, Clip, Rig, Samples};
use bunraku_formats::Library;
use bunraku_proto::v1::{Asset, AssetKind, ListReply, ListRequest};
use tonic::Status;

use crate::wire;

const DEFAULT_PAGE: usize = 1_000;
const MAX_PAGE: usize = 10_000;
const MAX_QUERY: usize = 1_000;

/// A page token is the kind and name of the last asset given, so it survives a change of library.
pub(super) fn page(library: &Library, request: &ListRequest) -> Result<ListReply, Status> {
    if request.query.len() > MAX_QUERY {
        return Err(wire::invalid(format!("a query may have {MAX_QUERY} bytes")));
    }
    let mut kinds: BTreeSet<AssetKind> =
        request.kinds.iter().map(|&kind| wire::known("kind", kind)).collect::<Result<_, _>>()?;
    if kinds.is_empty() {
        kinds.extend([AssetKind::Trigger, AssetKind::Group, AssetKind::Clip]);
    }
    let query = request.query.to_lowercase();
    let words: Vec<_> = query.split_whitespace().collect();
    let matches = |name: &&str| {
        let name = LazyCell::new(|| name.to_lowercase());
        words.iter().all(|word| name.contains(word))
    };
    let found: Vec<(i32, &str)> = (kinds.into_iter())
        .flat_map(|kind| {
            names(library, kind).into_iter().filter(matches).map(move |name| (kind as i32, name))
        })
        .collect();

    let first = match request.page_token.as_str() {
        "" => 0,
        token => {
            let last =
                token.split_once(':').and_then(|(kind, name)| Some((kind.parse().ok()?, name)));
            let last =
                last.ok_or_else(|| wire::invalid("that is not a page token from this service"))?;
            found.partition_point(|entry| *entry <= last)
        }
    };
    let size = if request.page_size == 0 {
        DEFAULT_PAGE
    } else {
        (request.page_size as usize).min(MAX_PAGE)
    };
    let page = &found[first..found.len().min(first + size)];
    let more = page.last().filter(|_| first + page.len() < found.len());
    let asset = |&(kind, name): &(i32, &str)| Asset {
        built_in: kind == AssetKind::Clip as i32 && library.is_built_in(name),
        ..describe(library.catalog(), kind, name)
    };
    Ok(ListReply {
        assets: page.iter().map(asset).collect(),
        next_page_token: more.map(|(kind, name)| format!("{kind}:{name}")).unwrap_or_default(),
        total: found.len() as u32,
    })
}

/// In order. Each page asks again, so the long lists are only walked, never sorted.
fn names(library: &Library, kind: AssetKind) -> Vec<&str> {
    fn keys<V>(
        map: &std::collections::BTreeMap<bunraku_core::Name, V>,
    ) -> impl Iterator<Item = &str> {
        map.keys().map(|name| &**name)
    }
    fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        Vec::from_iter(BTreeSet::from_iter(names))
    }
    let catalog = library.catalog();
    match kind {
        AssetKind::Trigger => keys(&catalog.triggers).collect(),
        AssetKind::Group => keys(&catalog.groups).collect(),
        AssetKind::Clip => keys(&catalog.clips).collect(),
        AssetKind::Sprite => keys(&catalog.sprites).collect(),
        AssetKind::Lights => {
            sorted(keys(&catalog.light_patterns).chain(keys(&catalog.light_triggers)))
        }
        AssetKind::Sound => sorted(library.sounds()),
        AssetKind::Unspecified => Vec::new(),
    }
}

fn describe(catalog: &Catalog, kind: i32, name: &str) -> Asset {
    let mut asset = Asset { name: name.into(), kind, ..Asset::default() };
    match asset.kind() {
        AssetKind::Trigger => asset.leads_to.push(catalog.triggers[name].to_string()),
        AssetKind::Group => asset
            .leads_to
            .extend(catalog.groups[name].entries.iter().map(|entry| entry.name.to_string())),
        AssetKind::Clip => {
            let clip = &catalog.clips[name];
            let events: BTreeSet<_> =
                clip.tracks().events.iter().map(|key| key.name.to_string()).collect();
            (asset.duration, asset.tracks) = (clip.length().seconds(), tracks(clip));
            asset.events.extend(events);
        }
        AssetKind::Sprite => {
            asset.duration = (Samples::FRAME * catalog.sprites[name].frames.into()).seconds()
        }
        AssetKind::Lights => {
            asset.leads_to.extend(catalog.light_triggers.get(name).map(ToString::to_string))
        }
        AssetKind::Sound | AssetKind::Unspecified => {}
    }
    asset
}

fn tracks(clip: &Clip) -> Vec<String> {
    let tracks = clip.tracks();
    let keys = [
        tracks.body.len(),
        tracks.face.len(),
        tracks.sprites.len(),
        tracks.lights.len(),
        tracks.audio.len(),
        tracks.events.len(),
    ];
    let fixed = Rig::RESERVED_NAMES
        .into_iter()
        .zip(keys)
        .filter(|(_, keys)| *keys > 0)
        .map(|(name, _)| name);
    let whole = [tracks.motion.as_ref().map(|_| "bones"), tracks.script.as_ref().map(|_| "path")];
    let joints = tracks.joints.iter().map(|track| &*track.joint);
    joints.chain(whole.into_iter().flatten()).chain(fixed).map(Into::into).collect()
}

//! Where two recordings part.

use itertools::Itertools;

use crate::{Observation, Recording, known};

#[derive(Debug)]
pub struct Difference {
    pub track: String,
    pub step: usize,
    pub call: String,
    pub arguments: String,
    /// The part of each side's outcome that differs.
    pub sides: [String; 2],
    /// Why it is on the known list, if it is.
    pub reason: Option<&'static str>,
}

impl Recording {
    /// A track that only one of them has is a difference too.
    pub fn differences(&self, other: &Self) -> Vec<Difference> {
        let names = self.tracks.keys().chain(other.tracks.keys()).unique().sorted();
        let versions = [self, other].map(|it| it.header.version);
        let compare = |name: &String| {
            compare_tracks(name, [self, other].map(|it| it.tracks.get(name).map_or(&[][..], Vec::as_slice)), versions)
        };
        names.flat_map(compare).collect()
    }
}

/// It stops at a status that differs, or where the calls do, since the rest follows from that.
pub fn compare_tracks(track: &str, sides: [&[Observation]; 2], versions: [i32; 2]) -> Vec<Difference> {
    let mut found = Vec::new();
    for step in 0..sides[0].len().max(sides[1].len()) {
        let pair = sides.map(|side| side.get(step));
        let Observation { call, arguments, .. } = pair[0].or(pair[1]).expect("one of them is that long");
        let mut note = |sides: [String; 2]| {
            let (track, call, arguments) = (track.into(), call.clone(), arguments.clone());
            let difference = Difference { track, step, call, arguments, sides, reason: None };
            found.push(Difference { reason: known::reason_for(&difference, versions), ..difference });
        };
        let [Some(first), Some(second)] = pair.map(|it| it.filter(|it| it.call == *call)) else {
            note(pair.map(|it| it.map_or("nothing".into(), |it| format!("{}: {}", it.call, it.outcome))));
            break;
        };
        let parts = first.outcome.split(", ").zip_longest(second.outcome.split(", ")).map(|parts| parts.or("", ""));
        let mut differing = parts.enumerate().filter(|(_, (first, second))| first != second).peekable();
        let is_status = differing.peek().is_some_and(|&(index, _)| index == 0);
        differing
            .take(if is_status { 1 } else { usize::MAX })
            .for_each(|(_, (first, second))| note([first.into(), second.into()]));
        if is_status {
            break;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(sides: [&[(&str, &str)]; 2]) -> Vec<(usize, [String; 2], bool)> {
        let sides =
            sides.map(|side| Vec::from_iter(side.iter().map(|&(call, outcome)| Observation::new(call, outcome))));
        let found = compare_tracks("test", [&sides[0], &sides[1]], [0; 2]);
        found.into_iter().map(|it| (it.step, it.sides, it.reason.is_some())).collect()
    }

    #[test]
    fn values_go_on_and_a_status_ends_the_track() {
        let first = [("f", "ok, a=1, b=2"), ("g", "ok, c=1"), ("h", "ok")];
        let second = [("f", "ok, a=1, b=3"), ("g", "error"), ("h", "error")];
        let expected =
            [(0, ["b=2", "b=3"]), (1, ["ok", "error"])].map(|(step, sides)| (step, sides.map(String::from), false));
        assert_eq!(compare([&first, &second]), expected);
    }

    #[test]
    fn a_track_that_ends_early_differs() {
        assert_eq!(compare([&[("f", "ok")], &[]]), [(0, ["f: ok".into(), "nothing".into()], false)]);
    }

    #[test]
    fn the_known_list_explains_only_what_it_names() {
        let version = |outcome| [("hipRuntimeGetVersion", outcome)];
        assert!(compare([&version("hipSuccess, 1"), &version("hipSuccess, 2")])[0].2);
        assert!(!compare([&version("hipSuccess, 1"), &version("hipErrorUnknown")])[0].2);
    }
}

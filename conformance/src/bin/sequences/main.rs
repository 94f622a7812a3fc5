//! Runs seeded sequences of calls on hipemu's runtime and on AMD's, and shrinks each difference to a few calls.
//!
//! A sequence is a list of [`Step`]s. A step draws its arguments from its own seed, so it means the same wherever it
//! stands. `actions` has what a step can be.

mod actions;
mod turn;
mod worker;
mod world;

use std::{collections::BTreeMap, process::ExitCode};

use clap::Parser;
use emu_compare::{Difference, Observation};
use serde::{Deserialize, Serialize};

use crate::{actions::FAMILIES, worker::Worker};

/// How often a difference must show again.
const REPEATS: usize = 10;

#[derive(Parser)]
struct Flags {
    /// The seed of the first sequence
    #[arg(long, default_value_t = 0)]
    first: u64,
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Stop after so many kinds of unknown difference
    #[arg(long, default_value_t = 1)]
    limit: usize,
    #[arg(long, hide = true)]
    worker: bool,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Step {
    family: usize,
    action: usize,
    seed: u64,
}

/// Each sequence has a few families, so that their calls meet often.
fn generate(seed: u64) -> Vec<Step> {
    let mut random = fastrand::Rng::with_seed(seed);
    let families = Vec::from_iter((0..random.usize(1..5)).map(|_| random.usize(..FAMILIES.len())));
    let step = |_| {
        let family = families[random.usize(..families.len())];
        Step { family, action: random.usize(..FAMILIES[family].len()), seed: random.u64(..) }
    };
    (0..10 + seed % 31).map(step).collect()
}

struct Pair([Worker; 2]);

impl Pair {
    fn new() -> Self {
        Self(["hipemu", "rocm"].map(Worker::new))
    }

    fn run(&mut self, steps: &[Step]) -> ([Vec<Observation>; 2], Vec<Difference>) {
        self.0.iter_mut().for_each(|worker| worker.send(steps));
        let sides = self.0.each_mut().map(|worker| worker.receive(steps));
        let differences =
            emu_compare::compare_tracks("sequence", [&sides[0], &sides[1]], self.0.each_ref().map(Worker::version));
        (sides, differences)
    }

    fn first_unknown(&mut self, steps: &[Step]) -> Option<Difference> {
        self.run(steps).1.into_iter().find(|difference| difference.reason.is_none())
    }

    /// Drops steps for as long as the same call still differs.
    fn shrink(&mut self, mut steps: Vec<Step>, found: &Difference) -> Vec<Step> {
        steps.truncate(found.step + 1);
        for index in (0..steps.len()).rev().chain((0..steps.len()).rev()) {
            let Some(after) = steps.get(index + 1..) else { continue };
            let fewer = [&steps[..index], after].concat();
            if self.first_unknown(&fewer).is_some_and(|difference| difference.call == found.call) {
                steps = fewer;
            }
        }
        steps
    }

    fn print(&mut self, steps: &[Step]) {
        let [ours, theirs] = self.run(steps).0;
        for (ours, theirs) in ours.iter().zip(&theirs) {
            println!("    {}({}): {}", ours.call, ours.arguments, ours.outcome);
            if ours.outcome != theirs.outcome {
                return println!("        but AMD's runtime: {}", theirs.outcome);
            }
        }
    }
}

/// What differences with one cause are likely to share.
fn kind_of(Difference { call, sides, .. }: &Difference) -> String {
    format!("{call} {sides:?}").replace(char::is_numeric, "")
}

fn main() -> ExitCode {
    let Flags { first, count, limit, worker } = Flags::parse();
    if worker {
        worker::serve();
    }
    let (mut pair, mut known, mut shown) = (Pair::new(), BTreeMap::<&str, u64>::new(), Vec::new());
    let (mut sequences, mut calls, mut unknown, mut unrepeated) = (0, 0, 0, 0);
    for seed in (first..).take(count as usize) {
        let steps = generate(seed);
        let (sides, differences) = pair.run(&steps);
        sequences += 1;
        calls += differences.last().map_or(sides[0].len(), |last| last.step + 1);
        differences.iter().filter_map(|it| it.reason).for_each(|reason| *known.entry(reason).or_default() += 1);
        if let Some(found) = differences.iter().find(|difference| difference.reason.is_none()) {
            if shown.contains(&kind_of(found)) {
                unknown += 1;
                continue;
            }
            // AMD's runtime hears late of some completions, and an earlier sequence may have damaged its process.
            pair = Pair::new();
            if (0..REPEATS).any(|_| pair.first_unknown(&steps).is_none_or(|again| again.step != found.step)) {
                println!("sequence {seed} differed only by chance, in {}: {:?}", found.call, found.sides);
                unrepeated += 1;
                continue;
            }
            println!("sequence {seed} differs:");
            let steps = pair.shrink(steps, found);
            pair.print(&steps);
            unknown += 1;
            shown.push(kind_of(found));
            if shown.len() == limit {
                break;
            }
        }
    }
    known.iter().for_each(|(reason, count)| println!("{count:6}  {reason}"));
    println!(
        "{sequences} sequences, {calls} calls compared: {unknown} unknown differences, and {unrepeated} that did not repeat"
    );
    u8::from(unknown > 0).into()
}

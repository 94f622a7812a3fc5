//! A process that runs sequences on one runtime. It is started again after a crash.
//!
//! It prints its version, then for each line of steps a line for each observation, and an empty one.

use std::{
    env,
    io::{self, BufRead, BufReader, Lines, Write},
    process::{self, Child, ChildStdout, Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use conformance::*;
use emu_compare::Observation;

use crate::{Step, actions::FAMILIES, turn::Turn, world::World};

const TIME_LIMIT: Duration = Duration::from_secs(10);
const READY: &str = "ready for more";

pub struct Worker {
    runtime: &'static str,
    version: i32,
    process: Option<(Child, Lines<BufReader<ChildStdout>>)>,
}

impl Worker {
    pub fn new(runtime: &'static str) -> Self {
        Self { runtime, version: 0, process: None }
    }

    pub fn version(&self) -> i32 {
        self.version
    }

    pub fn send(&mut self, steps: &[Step]) {
        let (child, _) = self.process.get_or_insert_with(|| {
            let mut command = Command::new(env::current_exe().expect("this executable"));
            command.arg("--worker").env("HIPEMU_RUNTIME", self.runtime).env("HIPEMU_DEVICES", "mi210");
            let mut child =
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("this executable starts");
            let mut lines = BufReader::new(child.stdout.take().expect("it is piped")).lines();
            self.version = lines.next().and_then(|line| line.ok()?.parse().ok()).expect("the runtime starts");
            (child, lines)
        });
        let line = serde_json::to_string(steps).expect("steps are numbers") + "\n";
        let _a_crash_shows_in_the_answer = child.stdin.as_ref().expect("it is piped").write_all(line.as_bytes());
    }

    pub fn receive(&mut self, steps: &[Step]) -> Vec<Observation> {
        let (mut observations, mut is_whole) = (Vec::new(), false);
        for line in self.process.iter_mut().flat_map(|(_, lines)| lines.map_while(Result::ok)) {
            match line.as_str() {
                READY => return observations,
                "" => is_whole = true,
                line => observations.extend(serde_json::from_str::<Observation>(line)),
            }
        }
        assert!(self.runtime != "hipemu", "hipemu crashed, or could not clean up, after {observations:#?}");
        if !is_whole {
            let call = steps.get(observations.len()).map_or(World::END, |step| FAMILIES[step.family][step.action].0);
            observations.push(Observation::new(call, "a crash"));
        }
        self.stop();
        observations
    }

    fn stop(&mut self) {
        self.process.take().map(|(mut child, _)| child.kill().and(child.wait()));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

pub fn serve() -> ! {
    let (heartbeat, heartbeats) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(is_busy) = heartbeats.recv() {
            if is_busy && heartbeats.recv_timeout(TIME_LIMIT) == Err(RecvTimeoutError::Timeout) {
                process::abort();
            }
        }
    });
    println!("{}", get(hipRuntimeGetVersion));
    let memory = crate::world::Memory::new();
    let print = |it: Observation| println!("{}", serde_json::to_string(&it).expect("it is text"));
    for line in io::stdin().lines().map_while(Result::ok) {
        heartbeat.send(true).expect("the watchdog lives");
        let mut world = World::new(memory);
        for (position, step) in serde_json::from_str::<Vec<Step>>(&line).expect("steps").into_iter().enumerate() {
            print(Turn::take(&mut world, step, position));
            if world.is_over {
                break;
            }
        }
        print(world.results());
        println!();
        if !world.tear_down() {
            process::abort();
        }
        println!("{READY}");
        heartbeat.send(false).expect("the watchdog lives");
    }
    process::exit(0)
}

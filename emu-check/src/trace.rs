//! A timeline in the JSON that Perfetto reads. Its list need not be closed, so every process can append to one file.

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::order::Task;
use crate::report;

const BUFFERED_BYTES: usize = 1 << 20;
/// The tracks of streams pose as threads with ids that Linux never gives out.
const FIRST_TRACK: u64 = 1 << 23;
/// How many arrows may lead to one task through mere points in streams.
const MOST_ARROWS: usize = 32;

/// A time on a track.
pub(crate) type Moment = (u64, f64);

pub(crate) struct Trace {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    text: String,
    /// By stream: its tracks, and whether each is busy. The branches of a graph need several.
    tracks: FxHashMap<u64, Vec<(u64, bool)>>,
    track_count: u64,
    arrow_count: u64,
}

/// In microseconds, on a clock that processes share. It starts anew each day, so that doubles can hold nanoseconds.
fn time_of(instant: Instant) -> f64 {
    static START: LazyLock<(Instant, f64)> = LazyLock::new(|| {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        (Instant::now(), (since_1970.as_micros() % 86_400_000_000) as f64)
    });
    START.1 + 1e6 * ((instant - START.0).as_secs_f64() - (START.0 - instant).as_secs_f64())
}

fn own_thread() -> u64 {
    rustix::thread::gettid().as_raw_nonzero().get() as u64
}

impl Trace {
    pub fn new(path: PathBuf) -> Self {
        Self { path, state: Mutex::default() }
    }

    pub fn call(&self, name: &str, start: Instant) {
        let (start, end) = (time_of(start), time_of(Instant::now()));
        let event =
            json!({"ph": "X", "cat": "call", "name": name, "tid": own_thread(), "ts": start, "dur": end - start});
        self.add(&mut self.state.lock(), event);
    }

    pub fn submit(&self, task: &Task) {
        task.moments.lock().extend(task.name.is_some().then(|| (own_thread(), time_of(Instant::now()))));
    }

    /// Leaves in the task where arrows from it start.
    pub fn start(&self, task: &Task, after: &[Arc<Task>]) {
        let mut moments = task.moments.lock();
        after.iter().for_each(|earlier| moments.extend(earlier.moments.lock().iter()));
        moments.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        moments.dedup_by_key(|(track, _)| *track);
        moments.truncate(MOST_ARROWS);
        if task.name.is_none() {
            return;
        }
        let state = &mut self.state.lock();
        let (track, now) = (self.take_track(state, task.stream), time_of(Instant::now()));
        for (from, then) in std::mem::replace(&mut *moments, vec![(track, now)]).into_iter().filter(|it| it.0 != track)
        {
            state.arrow_count += 1;
            let id = format!("{:#x}", u64::from(std::process::id()) << 32 | state.arrow_count);
            for (phase, track, time) in [("s", from, then), ("f", track, now)] {
                self.add(state, json!({"ph": phase, "bp": "e", "cat": "order", "name": "before", "id": id, "tid": track, "ts": time}));
            }
        }
    }

    pub fn finish(&self, task: &Task) {
        let (Some(name), Some(&(track, start))) = (&task.name, task.moments.lock().first()) else { return };
        let (state, duration) = (&mut self.state.lock(), time_of(Instant::now()) - start);
        state.tracks.entry(task.stream).or_default().iter_mut().for_each(|(id, is_busy)| *is_busy &= *id != track);
        let arguments = json!({"call": task.call.name});
        self.add(state, json!({"ph": "X", "cat": "stream", "name": **name, "tid": track, "ts": start, "dur": duration, "args": arguments}));
    }

    pub fn flush(&self) {
        self.write(&mut self.state.lock());
    }

    fn take_track(&self, state: &mut State, stream: u64) -> u64 {
        let tracks = state.tracks.entry(stream).or_default();
        if let Some((id, is_busy)) = tracks.iter_mut().find(|(_, is_busy)| !is_busy) {
            *is_busy = true;
            return *id;
        }
        state.track_count += 1;
        let id = FIRST_TRACK + state.track_count;
        tracks.push((id, true));
        let name = if tracks.len() == 1 {
            format!("stream {stream}")
        } else {
            format!("stream {stream}, branch {}", tracks.len())
        };
        self.add(state, json!({"ph": "M", "name": "thread_name", "tid": id, "args": {"name": name}}));
        id
    }

    fn add(&self, state: &mut State, mut event: Value) {
        event["pid"] = std::process::id().into();
        state.text += &format!("{event},\n");
        if state.text.len() > BUFFERED_BYTES {
            self.write(state);
        }
    }

    fn write(&self, state: &mut State) {
        let text = std::mem::take(&mut state.text);
        report::change_file(&self.path, |file| {
            let start = if file.metadata()?.len() == 0 { "[\n" } else { "" };
            file.write_all([start, &text].concat().as_bytes())
        });
    }
}

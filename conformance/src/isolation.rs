//! Runs each test in a process of its own, since captures, the null stream and faults concern a whole process.

use std::{env, os::unix::process::ExitStatusExt, panic, process::Command, thread, time::Duration};

use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};

/// Set in the process that runs a test's body.
const IS_CHILD: &str = "CONFORMANCE_IS_CHILD";
/// Lines with which that process tells its parent how far it got.
const FINISHED: &str = "conformance: finished";
const ABORT_EXPECTED: &str = "conformance: the runtime should now abort";
const MAY_FAIL: &str = "conformance: AMD's runtime is known to fail: ";
/// One device for each default target. `HIPEMU_DEVICES` overrides this.
const EMULATED_DEVICES: &str = "mi210,mi300x";
/// A broken rule often shows as a deadlock. No test comes near this limit otherwise.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// The body of every `#[hip_test]`: starts this executable again, for the test with the given full path alone.
pub fn run_isolated(path: &str, body: fn()) {
    let (_crate, name) = path.split_once("::").expect("a path begins with its crate");
    if env::var_os(IS_CHILD).is_some() {
        return run_as_child(name, body);
    }

    // AMD's runtime does some things late, by chance.
    let retries = if cfg!(feature = "rocm") { 2 } else { 0 };
    if let Err(problem) = (0..retries).fold(attempt(name), |outcome, _| outcome.or_else(|_| attempt(name))) {
        panic!("{problem}");
    }
}

fn attempt(name: &str) -> Result<(), String> {
    let output = Command::new(env::current_exe().expect("the test's executable"))
        .args([name, "--exact", "--nocapture"])
        .env(IS_CHILD, "1")
        .env("HIPEMU_DEVICES", env::var("HIPEMU_DEVICES").as_deref().unwrap_or(EMULATED_DEVICES))
        // AMD's runtime would put several streams in one queue, where a gate holds up all of them.
        .env("GPU_MAX_HW_QUEUES", "32")
        .output()
        .expect("the test's executable starts");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let finished = output.status.success() && stdout.contains(FINISHED);
    let aborted = output.status.signal() == Some(Signal::ABORT.as_raw()) && stdout.contains(ABORT_EXPECTED);
    crate::record::save(name, &stdout, finished || aborted);
    match stdout.lines().find_map(|line| line.strip_prefix(MAY_FAIL)) {
        _ if finished || aborted => {}
        Some(reason) => println!("it fails, as is known: {reason}"),
        None => return Err(format!("{}\n(the test's process ended with {})", stderr.trim(), output.status)),
    }
    Ok(())
}

fn run_as_child(name: &str, body: fn()) {
    // An orderly exit would wait for the device, which a failed test may have left at a closed gate.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |failure| {
        report(failure);
        kill_process(getpid(), Signal::KILL).expect("a process may end itself");
    }));
    crate::runtime::require_a_device();
    let excuse =
        emu_compare::known_failure(name, crate::get(crate::hipRuntimeGetVersion)).filter(|_| cfg!(feature = "rocm"));
    excuse.inspect(|reason| println!("\n{MAY_FAIL}{reason}"));
    let limit = if excuse.is_some() { TIME_LIMIT / 10 } else { TIME_LIMIT };
    thread::spawn(move || {
        thread::sleep(limit);
        panic!("the test is still waiting after {limit:?}");
    });
    if crate::Partner::parent().is_none() {
        crate::record::start();
    }
    body();
    println!("{FINISHED}");
}

/// Passes the test if, and only if, the runtime aborts the process during `steps`.
#[track_caller]
pub fn assert_aborts(steps: impl FnOnce()) -> ! {
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) }).expect("limits can be lowered");
    println!("{ABORT_EXPECTED}");
    crate::unobserved(steps);
    panic!("the process should have been aborted");
}

/// Runs `steps` on a new thread and waits for its result.
pub fn on_another_thread<T>(steps: impl FnOnce() -> T) -> T {
    struct Handover<T>(T);
    // SAFETY: what the tests hand over holds HIP handles, which any thread may use, and the sender waits meanwhile.
    unsafe impl<T> Send for Handover<T> {}

    let steps = Handover(steps);
    let thread = move || Handover(({ steps }.0)());
    thread::scope(|scope| scope.spawn(thread).join()).expect("a panic ends the process").0
}

//! Runs a program as a child, for when the command has more to do afterwards.

use std::{
    io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, ExitCode, ExitStatus},
    thread,
};

use emu_check::FINDINGS_STATUS;
use emu_core::Journal;
use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2},
    iterator::{SignalsInfo, exfiltrator::WithRawSiginfo},
    low_level::emulate_default_handler,
};
use tempfile::NamedTempFile;

/// How a run went, in all of its processes.
pub struct Outcome {
    pub status: ExitStatus,
    pub has_findings: bool,
    pub has_injected: bool,
    pub has_launched: bool,
    /// Whether someone asked the command to stop.
    pub is_interrupted: bool,
}

pub fn run(command: &mut Command) -> io::Result<Outcome> {
    let journal = NamedTempFile::new()?;
    let mut signals = SignalsInfo::<WithRawSiginfo>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    // SAFETY: it is one system call, which a forked child may make.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    let mut child = command.env(Journal::VARIABLE, journal.path()).spawn()?;
    let (id, listening) = (Pid::from_child(&child), signals.handle());
    let forwarder = thread::spawn(move || {
        // What the terminal sends, it sends to the child too.
        let forward = |it: &_| forwarded(it).map(|signal| kill_process(id, signal));
        signals.forever().inspect(|it| _ = forward(it)).filter(|it| ![SIGUSR1, SIGUSR2].contains(&it.si_signo)).count()
    });
    let status = child.wait()?;
    listening.close();
    let is_interrupted = forwarder.join().is_ok_and(|signals| signals > 0);
    Journal::hand_on(journal.path())?;
    let [findings, injected, launched] =
        [Journal::Finding, Journal::InjectedFailure, Journal::FirstLaunch].map(|kind| kind.is_in(journal.path()));
    Ok(Outcome { status, has_findings: findings?, has_injected: injected?, has_launched: launched?, is_interrupted })
}

fn forwarded(signal: &libc::siginfo_t) -> Option<Signal> {
    Signal::from_named_raw(signal.si_signo).filter(|_| signal.si_code != libc::SI_KERNEL)
}

impl Outcome {
    pub fn is_success(&self) -> bool {
        self.status.success() && !self.has_findings
    }

    /// If a signal ended the program, it ends this process too.
    pub fn pass_on(&self) -> ExitCode {
        match (self.status.code(), self.status.signal()) {
            (Some(0), _) if self.has_findings => FINDINGS_STATUS.into(),
            (Some(code), _) => (code as u8).into(),
            (None, signal) => {
                let _ = emulate_default_handler(signal.unwrap_or(0));
                (128 + signal.unwrap_or(0) as u8).into()
            }
        }
    }
}

//! Closure kernels under the race check. The options are the process's, so this is a program of its own.

use emu_kernels::{Gpu, Grid};

const CHILD: &str = "IS_ORDERED";

#[test]
fn unordered_launches_race_even_if_they_never_overlap() {
    let Some(is_ordered) = std::env::var_os(CHILD) else {
        let run = |is_ordered| {
            let mut command = std::process::Command::new(std::env::current_exe().unwrap());
            command.envs([(CHILD, is_ordered), ("HIPEMU_CHECK", "all"), ("HIPEMU_SEED", "1")]).output().unwrap()
        };
        let (racing, ordered) = (run("no"), run("yes"));
        assert_eq!([racing.status.code(), ordered.status.code()], [Some(66), Some(0)], "{racing:?} {ordered:?}");
        let report = String::from_utf8_lossy(&racing.stderr);
        return assert!(
            report.contains("checked_closures.rs:") && report.contains("a write from another stream"),
            "{report}"
        );
    };
    emu_check::install();
    let gpu = Gpu::open(0).unwrap();
    let (buffer, first, second) = (gpu.zeroed::<u32>(64).unwrap(), gpu.stream(), gpu.stream());
    let add = Grid::covering(64, 64).per_thread(buffer.each(), |_, element| *element += 1);
    first.launch(&add).unwrap();
    if is_ordered == "yes" {
        first.synchronize().unwrap();
    }
    second.launch(&add).unwrap();
    gpu.wait_until_idle();
}

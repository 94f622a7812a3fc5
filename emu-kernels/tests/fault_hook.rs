//! A process of its own, since the hooks are installed once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::Duration;

use emu_core::{Fault, Hooks, Runtime};
use emu_kernels::{Gpu, Grid};

static REPORTS: AtomicUsize = AtomicUsize::new(0);

fn report_slowly(_: &Fault) {
    sleep(Duration::from_millis(200));
    REPORTS.fetch_add(1, Ordering::Relaxed);
}

#[test]
fn a_failed_launch_ends_only_after_its_fault_is_reported() {
    Runtime::install_hooks(Hooks { default_device: || None, on_fault: report_slowly });
    let stream = Gpu::open(0).unwrap().stream();
    for failing in 0..2 {
        // The sound block ends while the other's fault is being reported.
        let launch = Grid::new(2, 1).per_block((), move |block, ()| {
            sleep(Duration::from_millis(20));
            assert!(block.index() != failing, "unsound");
            sleep(Duration::from_millis(50));
        });
        stream.launch(&launch).unwrap();
        assert!(stream.synchronize().is_err_and(|error| error.to_string().contains("unsound")));
        assert_eq!(REPORTS.swap(0, Ordering::Relaxed), 1);
    }
}

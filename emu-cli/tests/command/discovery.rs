//! What programs find when they look for GPUs behind HIP's back.

use emu_testkit::{Hip, run, script};

use crate::User;

const DEVICES: [&str; 4] = ["--device", "mi210", "--device", "gfx1100"];

fn values_of<'a>(key: &str, text: &'a str) -> Vec<&'a str> {
    text.lines().filter_map(|line| Some(line.trim().strip_prefix(key)?.trim())).collect()
}

#[test]
fn hip_rocminfo_and_the_drivers_files_agree() {
    run(script("install-packages").args(["rocminfo", "kmod"]));
    let user = User::new();
    let info = run(&mut user.run(&DEVICES, "rocminfo"));
    assert_eq!(values_of("Marketing Name:", &info), ["CPU", "AMD Instinct MI210", "AMD Radeon RX 7900 XTX"]);
    assert_eq!(run(&mut user.run(&DEVICES, "rocm_agent_enumerator")), "gfx000\ngfx90a\ngfx1100\n");

    let hip = run(&mut user.run(&DEVICES, Hip::file("tests/command/identities.hip").target("gfx90a").program()));
    let (uuids, buses) = (values_of("uuid", &hip), values_of("bdf", &hip));
    assert!(uuids[0] != uuids[1] && buses[0] != buses[1], "{hip}");
    assert_eq!((&values_of("Uuid:", &info)[1..], &values_of("BDFID:", &info)[1..]), (&uuids[..], &buses[..]));

    let probe = "test -r /dev/kfd -a -w /dev/kfd && cat /sys/class/kfd/kfd/topology/nodes/*/properties";
    let nodes = run(&mut user.run_script(&DEVICES, probe));
    assert_eq!(values_of("gfx_target_version", &nodes), ["0", "90010", "110000"]);
    assert_eq!(values_of("location_id", &nodes), buses);
}

//! `hipemu inspect`.

use std::{fs, path::Path};

use emu_testkit::{Hip, run, tool};

use crate::{User, assert_fails};

const SOURCE: &str = r#"
    #include <hip/hip_runtime.h>
    __global__ void reverse(int* data) {
      __shared__ int tile[300];
      tile[threadIdx.x] = data[threadIdx.x];
      __syncthreads();
      data[threadIdx.x] = tile[299 - threadIdx.x];
    }
    __device__ __noinline__ void stop() { asm volatile("s_sethalt 1"); }
    extern "C" __global__ void stops() { stop(); }
    int main() {}"#;

fn source() -> Hip {
    Hip::text(SOURCE).target("gfx90a").target("gfx1100")
}

fn inspect(options: &[&str], file: &Path) -> String {
    run(User::new().hipemu(["inspect"]).args(options).arg(file))
}

#[test]
fn targets_are_listed_with_their_devices() {
    for file in [source().program(), source().flag("--offload-compress").shared_library(), source().bundle()] {
        let listing = inspect(&[], &file);
        assert!(listing.contains(": gfx90a, which runs on mi210, mi250x\n"), "{listing}");
        assert!(listing.contains(": gfx1100, which runs on rx7900xtx\n"), "{listing}");
    }
}

#[test]
fn a_kernels_figures_are_those_that_llvm_reads() {
    for target in ["gfx90a", "gfx1100"] {
        let folder = tempfile::tempdir().unwrap();
        let listing = inspect(&["--target", target, "--extract", folder.path().to_str().unwrap()], &source().program());
        let extracted = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let notes = run(tool("llvm-readelf").arg("--notes").args(extracted));
        let first = |key| notes.lines().find_map(|line| line.trim().strip_prefix(key)).unwrap().trim();
        let expected = [".vgpr_count:", ".sgpr_count:", ".group_segment_fixed_size:", ".private_segment_fixed_size:"];
        let row = listing.lines().find(|row| row.ends_with("  reverse(int*)")).unwrap();
        let figures = Vec::from_iter(row.split_whitespace());
        assert_eq!((&figures[..4], figures[4]), (&expected.map(first)[..], first(".wavefront_size:")));
        assert_eq!(figures[2], "1200");
    }
}

#[test]
fn every_source_file_of_a_program_is_covered() {
    let other = Hip::text("#include <hip/hip_runtime.h>\n__global__ void other() {}").target("gfx90a").object();
    let listing = inspect(&["--target", "gfx90a"], &source().flag(other).program());
    assert!(listing.contains("  other()\n") && listing.contains("  stops\n"), "{listing}");
}

#[test]
fn what_cannot_run_is_named_with_its_function() {
    let listing = inspect(&[], &source().program());
    let complaints = Vec::from_iter(listing.lines().filter(|line| line.contains("cannot run")));
    assert_eq!(complaints.len(), 2, "{listing}");
    assert!(complaints.iter().all(|line| line.contains("stop() at 0x") && line.contains("`s_sethalt 1`")), "{listing}");
}

#[test]
fn a_wrong_file_or_target_is_refused_with_the_cause() {
    let user = User::new();
    assert_fails(&mut user.hipemu(["inspect", "/bin/sh"]), 125, "holds no GPU code");
    assert_fails(&mut user.hipemu(["inspect", "absent"]), 125, "cannot inspect absent");
    assert_fails(user.hipemu(["inspect", "--target", "gfx942"]).arg(source().program()), 125, "gfx1100, gfx90a");
    fs::write(user.home().join("cut"), &fs::read(source().bundle()).unwrap()[..5000]).unwrap();
    assert_fails(&mut user.hipemu(["inspect", "cut"]), 125, "truncated");
}

//! `hipemu doctor`, `env` and `completions`, and `--require-kernels`.

use std::{fs, path::Path};

use emu_testkit::{Hip, run};

use crate::{User, assert_fails, device_lister, list_devices};

fn with_kernel(body: &str) -> Hip {
    let source = format!(
        "#include <hip/hip_runtime.h>\n__global__ void work() {{ {body} }}\nint main() {{ work<<<1, 1>>>(); }}"
    );
    Hip::text(source).target("gfx90a")
}

#[track_caller]
fn assert_diagnosed(user: &User, flags: &[&str], program: impl AsRef<Path>, problem: &str) {
    let output = user.hipemu(["doctor"]).args(flags).arg(program.as_ref()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    let is_named = report.lines().any(|line| line.starts_with("problem: ") && line.contains(problem));
    assert!(output.status.code() == Some(1) && is_named, "{output:?}");
}

#[test]
fn a_sound_program_is_told_its_device() {
    let report = run(User::new().hipemu(["doctor"]).arg(with_kernel("").program()));
    assert!(report.starts_with("note: it gets an AMD Instinct MI210") && report.contains("nothing stands"), "{report}");
}

#[test]
fn each_obstacle_is_named() {
    let user = User::new();
    assert_diagnosed(&user, &["--device", "mi300x"], with_kernel("").program(), "only for gfx90a, which runs on mi210");
    assert_diagnosed(&user, &[], with_kernel(r#"asm(".long 0xffffffff");"#).program(), "cannot run work()");
    assert_diagnosed(&user, &[], "absent", "cannot find absent");
    fs::write(user.home().join("script"), "#!/bin/sh\n").unwrap();
    assert_diagnosed(&user, &[], "script", "it is a script");

    let library = Hip::text("int hipUnheardOf(); int call() { return hipUnheardOf(); }").target("gfx90a");
    let linked =
        |library: Hip| device_lister().flags(["-Wl,--no-as-needed".into(), library.shared_library()]).program();
    assert_diagnosed(&user, &[], linked(library.clone()), "undefined symbol: _Z12hipUnheardOfv");
    assert_diagnosed(&user, &[], linked(library.flag("-Wl,-soname,libgone.so")), "libgone.so is missing");

    fs::write(user.home().join("hipemu.toml"), "\nchecks = 1").unwrap();
    assert_diagnosed(&user, &[], list_devices(), "hipemu.toml:2: unknown key");
}

#[test]
fn a_shell_can_take_the_variables() {
    let user = User::new();
    let script = r#"eval "$("$0" env --device mi300x --json "it's $HOME")" && "$1" && ls "it's $HOME""#
        .replace(" $HOME", " here");
    let printed = run(user.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_hipemu")]).arg(list_devices()));
    assert_eq!(printed, "AMD Instinct MI300X\nit's here\n");
}

#[test]
fn bash_completes_a_flag() {
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(hipemu run --req); COMP_CWORD=2; _hipemu hipemu --req run; echo $COMPREPLY"#;
    assert_eq!(
        run(User::new().command("bash").args(["-c", script, env!("CARGO_BIN_EXE_hipemu")])),
        "--require-kernels\n"
    );
}

#[test]
fn a_run_can_be_required_to_launch_a_kernel_in_some_process() {
    let user = User::new();
    assert_fails(&mut user.run(&["--require-kernels"], list_devices()), 67, "launched no kernel");
    assert_fails(&mut user.run_script(&["--require-kernels"], "echo no >&2; exit 3"), 3, "no");
    run(user.run_script(&["--require-kernels"], r#""$0"; true"#).arg(with_kernel("").program()));
    run(user
        .run(&["--require-kernels"], env!("CARGO_BIN_EXE_hipemu"))
        .args(["run", "--check", "all"])
        .arg(with_kernel("").program()));
}

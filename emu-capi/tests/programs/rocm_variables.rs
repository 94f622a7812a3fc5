//! ROCm's own environment variables.

use crate::{program, run_cleanly};

const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";
const ROCR: &str = "ROCR_VISIBLE_DEVICES";

/// One line for each visible device of three, which differ in size.
fn visible(variables: &[(&str, &str)]) -> Vec<String> {
    let mut command = program("visible_devices");
    command.env("HIPEMU_DEVICES", "mi210:cus=1,mi210:cus=2,mi210:cus=3").envs(variables.iter().copied());
    run_cleanly(&mut command).lines().map(String::from).collect()
}

#[track_caller]
fn assert_shows(variables: &[(&str, &str)], slots: &[usize]) {
    let all = visible(&[]);
    assert_eq!(visible(variables), slots.iter().map(|&slot| all[slot].clone()).collect::<Vec<_>>(), "{variables:?}");
}

#[test]
fn a_list_chooses_and_orders_devices_up_to_its_first_bad_entry() {
    for variable in [HIP, CUDA, ROCR] {
        assert_shows(&[(variable, "2,0")], &[2, 0]);
        assert_shows(&[(variable, "1,3,0")], &[1]);
        assert_shows(&[(variable, "1,x,0")], &[1]);
    }
}

#[test]
fn a_list_can_hide_every_device() {
    for variable in [HIP, CUDA, ROCR] {
        assert_shows(&[(variable, "")], &[]);
        assert_shows(&[(variable, "-1")], &[]);
    }
}

#[test]
fn the_two_layers_treat_repeats_and_spaces_differently() {
    assert_shows(&[(HIP, "1,1,0")], &[1, 0]);
    assert_shows(&[(ROCR, "1,1,0")], &[1]);
    assert_shows(&[(HIP, "1, 0")], &[1]);
    assert_shows(&[(ROCR, "1, 0")], &[1, 0]);
}

#[test]
fn hip_chooses_among_what_rocr_leaves_and_outranks_cuda() {
    assert_shows(&[(ROCR, "2,0"), (HIP, "1"), (CUDA, "0")], &[0]);
}

#[test]
fn a_uuid_names_a_device() {
    let all = visible(&[]);
    let (_, uuid) = all[2].split_once(' ').unwrap();
    assert_shows(&[(HIP, &format!("{uuid},0"))], &[2, 0]);
    assert_shows(&[(ROCR, &uuid.to_uppercase())], &[2]);
    // The start that all three share.
    assert_shows(&[(HIP, &uuid[..6])], &[0]);
    assert_shows(&[(ROCR, &uuid[..6])], &[]);
}

#[test]
fn launches_can_be_made_to_wait() {
    run_cleanly(program("blocking_launch").env("HIP_LAUNCH_BLOCKING", "1"));
}

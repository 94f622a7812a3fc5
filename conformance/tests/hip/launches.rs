//! Launches of registered kernels: shapes, arguments, limits and clocks.

use std::time::{Duration, Instant};

use conformance::*;

#[hip_test]
fn every_thread_of_a_grid_runs() {
    for _ in each_device() {
        let values: Vec<_> = (0..10_000).collect();
        let (terms, sums) = (Buffer::device(&values), Buffer::device(&[0; 10_000]));
        let launch = Launch::of("add_arrays").grid([40, 1, 1]).block([256, 1, 1]);
        launch.arg(terms.address).arg(terms.address).arg(sums.address).arg(10_000).run();
        assert!(sums.read().into_iter().eq((0..20_000).step_by(2)));
    }
}

#[hip_test]
fn indices_have_three_dimensions() {
    let digits = |[x, y, z]: [u32; 3]| {
        (0..x * y * z).map(move |index| (index / (x * y) * 100 + index / x % y * 10 + index % x) as i32)
    };
    let (grid, block) = ([2, 3, 4], [7, 5, 3]);
    let expected: Vec<_> = digits(grid).flat_map(|high| digits(block).map(move |low| high * 1000 + low)).collect();
    for _ in each_device() {
        let indices = Buffer::device(&vec![-1; expected.len()]);
        Launch::of("write_indices").grid(grid).block(block).arg(indices.address).run();
        assert_eq!(indices.read(), expected);
    }
}

#[hip_test]
fn arguments_of_every_size_arrive() {
    let sum = Buffer::device(&[0]);
    let launch = Launch::of("sum_mixed_arguments").arg(1_i8).arg(20.0_f64).arg(300_i16);
    launch.arg([4000, 50_000, 600_000]).arg(sum.address).run();
    assert_eq!(sum.read(), [654_321]);
}

#[hip_test]
fn arguments_are_copied_by_the_call() {
    let (number, digit) = (Buffer::device(&[0]), Buffer::pageable(&[1]));
    let gate = Gate::on(NULL_STREAM);
    Launch::of("append_digit").arg(number.address).arg_at(digit.address).on(NULL_STREAM).unwrap();
    digit.poke(0, 2);
    gate.open();
    assert_eq!(number.read(), [1]);
}

#[hip_test]
fn chevrons_launch_on_the_stream_that_they_name() {
    let (stream, number) = (stream(), Buffer::pinned(&[0]));
    let gate = Gate::on(stream);
    launch_with_chevrons(number, 7, stream);
    assert_eq!(hipGetLastError(), hipSuccess);
    assert!(gate.holds_up(|| eventually(|| number.peek() == [7])));
}

#[hip_test]
fn the_waves_of_a_block_share_memory_across_a_barrier() {
    for _ in each_device() {
        let dynamic = Launch::of("reverse_in_dynamic_shared_memory").shared_bytes(4096);
        for (launch, threads) in [(dynamic, 1024), (Launch::of("reverse_128"), 128)] {
            let values = Buffer::device(&Vec::from_iter(0..threads));
            launch.block([threads as u32, 1, 1]).arg(values.address).run();
            assert!(values.read().into_iter().eq((0..threads).rev()));
        }
    }
}

#[hip_test]
fn all_blocks_that_fit_on_the_device_make_progress() {
    let (arrived, blocks) = (Buffer::device(&[0]), properties(0).multiProcessorCount);
    Launch::of("rendezvous").grid([blocks as u32, 1, 1]).arg(arrived.address).arg(blocks).run();
    assert_eq!(arrived.read(), [blocks]);
}

/// How long 32 blocks take to see a quarter of a second go by on a clock, at its advertised rate.
fn time_to_spin(kernel: &str, kilohertz: hipDeviceAttribute_t) -> Duration {
    let ticks = 250 * i64::from(attribute(kilohertz, 0));
    let began = Instant::now();
    Launch::of(kernel).grid([32, 1, 1]).block([2, 1, 1]).arg(ticks).run();
    began.elapsed()
}

#[hip_test]
fn the_wall_clock_runs_no_faster_than_its_rate() {
    assert!(time_to_spin("spin_on_wall_clock", hipDeviceAttributeWallClockRate) > Duration::from_millis(225));
}

#[hip_test]
fn the_shader_clock_runs_no_faster_than_its_rate() {
    assert!(time_to_spin("spin_on_shader_clock", hipDeviceAttributeClockRate) > Duration::from_millis(200));
}

fn status_of(shape: impl FnOnce(Launch) -> Launch) -> hipError_t {
    shape(append_digit(Buffer::device(&[0]), 1)).on(NULL_STREAM)
}

#[hip_test]
fn a_block_has_at_most_1024_threads() {
    assert_eq!(status_of(|launch| launch.block([1025, 1, 1])), hipErrorInvalidValue);
    assert_eq!(status_of(|launch| launch.block([32, 32, 2])), hipErrorInvalidValue);
}

#[hip_test]
fn an_empty_grid_is_an_invalid_value() {
    assert_eq!(status_of(|launch| launch.grid([1, 0, 1])), hipErrorInvalidValue);
}

#[hip_test]
fn the_threads_along_an_axis_must_fit_32_bits() {
    assert_eq!(status_of(|launch| launch.grid([1 << 22, 1, 1]).block([1024, 1, 1])), hipErrorInvalidConfiguration);
}

#[hip_test]
fn shared_memory_is_limited() {
    assert_eq!(status_of(|launch| launch.shared_bytes(properties(0).sharedMemPerBlock + 1)), hipErrorInvalidValue);
}

#[hip_test]
fn a_block_beyond_the_launch_bounds_is_a_launch_failure() {
    let launch = Launch::of("reverse_128").block([129, 1, 1]).arg(Buffer::device(&[0; 129]).address);
    assert_eq!(launch.on(NULL_STREAM), hipErrorLaunchFailure);
}

#[hip_test]
fn a_kernel_with_parameters_needs_arguments() {
    let hipKernelNodeParams { func, gridDim, blockDim, .. } = Launch::of("append_digit").parameters();
    assert_eq!(hipLaunchKernel(func, gridDim, blockDim, null_mut(), 0, NULL_STREAM), hipErrorInvalidValue);
}

#[hip_test]
fn only_a_registered_address_is_a_kernel() {
    for address in [null_mut(), somewhere::<u64>().cast()] {
        assert_eq!(Launch::at(address).on(NULL_STREAM), hipErrorInvalidDeviceFunction);
    }
}

#[hip_test]
fn a_refused_launch_leaves_the_device_usable() {
    let number = Buffer::device(&[0]);
    assert_ne!(append_digit(number, 1).block([1025, 1, 1]).on(NULL_STREAM), hipSuccess);
    append_digit(number, 2).run();
    assert_eq!(number.read(), [2]);
}

#[hip_test]
fn a_kernels_attributes_tell_its_shared_memory_and_launch_bounds() {
    let attributes = get(|out| hipFuncGetAttributes(out, kernel("reverse_128")));
    assert_eq!((attributes.sharedSizeBytes, attributes.maxThreadsPerBlock), (512, 128));
    assert_eq!(attributes.maxDynamicSharedSizeBytes as usize, properties(0).sharedMemPerBlock - 512);
}

#[hip_test]
fn an_extended_launch_records_an_event_on_each_side_of_its_kernel() {
    let (gate, stream, [start, stop]) = (Gate::closed(), stream(), [event(), event()]);
    let hipKernelNodeParams { func, gridDim: one, kernelParams: arguments, .. } = gate.kernel().parameters();
    hipExtLaunchKernel(func, one, one, arguments, 0, stream, start, stop, 0).unwrap();
    hipEventSynchronize(start).unwrap();
    assert!(gate.holds_up(|| hipEventSynchronize(stop).unwrap()));
    assert!(get(|milliseconds| hipEventElapsedTime(milliseconds, start, stop)) > 0.0);

    hipEventDestroy(stop).unwrap();
    assert_eq!(hipExtLaunchKernel(func, one, one, arguments, 0, stream, start, stop, 0), hipErrorInvalidValue);
}

#[hip_test]
fn a_launch_can_be_set_up_one_argument_at_a_time() {
    let (number, one) = (Buffer::device(&[4]), dim3 { x: 1, y: 1, z: 1 });
    hipConfigureCall(one, one, 0, NULL_STREAM).unwrap();
    hipSetupArgument(std::ptr::from_ref(&2_i32).cast(), 4, 8).unwrap();
    hipSetupArgument((&raw const number.address).cast(), 8, 0).unwrap();
    hipLaunchByPtr(kernel("append_digit")).unwrap();
    assert_eq!(number.read(), [42]);
}

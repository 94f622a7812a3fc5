//! Launches whose blocks wait for one another, and launches on several devices at once.

use conformance::*;

const THREADS: u32 = 96;

fn cooperatively(launch: &Launch, stream: hipStream_t) -> hipError_t {
    let hipKernelNodeParams { func, gridDim, blockDim, kernelParams, sharedMemBytes, .. } = launch.parameters();
    hipLaunchCooperativeKernel(func, gridDim, blockDim, kernelParams, sharedMemBytes, stream)
}

/// The numbers from zero, and a launch that moves them down by three blocks.
fn rotation(blocks: u32) -> (Buffer, Launch) {
    let values = Buffer::device(&rotated(blocks, 0));
    (values, Launch::of("rotate_through_grid").grid([blocks, 1, 1]).block([THREADS, 1, 1]).arg(values.address).arg(3))
}

fn rotated(blocks: u32, by_blocks: u32) -> Vec<i32> {
    (0..blocks * THREADS).map(|index| ((index + by_blocks * THREADS) % (blocks * THREADS)) as i32).collect()
}

fn most_blocks(device: i32) -> u32 {
    let rotate = kernel("rotate_through_grid");
    let per_unit = get(|blocks| hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, rotate, THREADS as i32, 0));
    (per_unit * properties(device).multiProcessorCount) as u32
}

fn part(launch: &Launch, stream: hipStream_t) -> hipLaunchParams {
    let hipKernelNodeParams { func, gridDim, blockDim, kernelParams, .. } = launch.parameters();
    hipLaunchParams { func, gridDim, blockDim, args: kernelParams, sharedMem: 0, stream }
}

/// Numbers to reverse, and a grid of another size for each of two devices.
fn reversal() -> (Buffer, [hipLaunchParams; 2]) {
    let values = Buffer::pinned(&[0, 1, 2, 3, 4, 5, 6, 7]);
    let parts = [(0, 3), (1, 1)].map(|(device, blocks)| {
        hipSetDevice(device).unwrap();
        part(&Launch::of("reverse_across_grids").grid([blocks, 1, 1]).block([2, 1, 1]).arg(values.address), stream())
    });
    (values, parts)
}

const REVERSED: [i32; 8] = [7, 6, 5, 4, 3, 2, 101, 100];

#[hip_test]
fn a_grid_as_large_as_the_device_holds_can_synchronise() {
    for device in each_device() {
        assert_eq!(attribute(hipDeviceAttributeCooperativeLaunch, device), 1);
        let (values, launch) = rotation(most_blocks(device));
        cooperatively(&launch, NULL_STREAM).unwrap();
        assert_eq!(values.read(), rotated(most_blocks(device), 3));
    }
}

#[hip_test]
fn a_cooperative_grid_must_fit_on_the_device() {
    let (_, launch) = rotation(most_blocks(0) + 1);
    assert_eq!(cooperatively(&launch, NULL_STREAM), hipErrorCooperativeLaunchTooLarge);
    let launch = launch.grid([1, 1, 1]).shared_bytes(properties(0).sharedMemPerBlock + 1);
    assert_eq!(cooperatively(&launch, NULL_STREAM), hipErrorCooperativeLaunchTooLarge);
    assert_eq!(cooperatively(&launch.shared_bytes(0).block([1025, 1, 1]), NULL_STREAM), hipErrorInvalidConfiguration);
}

#[hip_test]
fn a_function_handle_launches_cooperatively() {
    let (values, launch) = rotation(5);
    let function = get(|function| hipGetFuncBySymbol(function, kernel("rotate_through_grid")));
    let arguments = launch.parameters().kernelParams;
    hipModuleLaunchCooperativeKernel(function, 5, 1, 1, THREADS, 1, 1, 0, NULL_STREAM, arguments).unwrap();
    assert_eq!(values.read(), rotated(5, 3));
}

#[hip_test]
fn grids_on_several_devices_synchronise_and_have_finished_on_return() {
    let (values, mut parts) = reversal();
    hipLaunchCooperativeKernelMultiDevice(parts.as_mut_ptr(), 2, 0).unwrap();
    assert_eq!(values.peek(), REVERSED);
}

#[hip_test]
fn function_handles_launch_cooperatively_on_several_devices() {
    let (values, parts) = reversal();
    let by_handle = |(part, device): (hipLaunchParams, i32)| {
        hipSetDevice(device).unwrap();
        hipFunctionLaunchParams {
            function: get(|function| hipGetFuncBySymbol(function, part.func)),
            gridDimX: part.gridDim.x,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: part.blockDim.x,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            hStream: part.stream,
            kernelParams: part.args,
        }
    };
    let mut parts: Vec<_> = parts.into_iter().zip(0..).map(by_handle).collect();
    hipModuleLaunchCooperativeKernelMultiDevice(parts.as_mut_ptr(), 2, 0).unwrap();
    assert_eq!(values.peek(), REVERSED);
}

#[hip_test]
fn flags_let_a_launch_on_several_devices_return_at_once() {
    let (number, streams) = (Buffer::pinned(&[1]), reversal().1.map(|part| part.stream));
    let other = Buffer::pinned(&[3]);
    let mut parts = [part(&append_digit(number, 2), streams[0]), part(&append_digit(other, 4), streams[1])];
    let gate = Gate::on(streams[0]);
    let flags = hipCooperativeLaunchMultiDeviceNoPreSync | hipCooperativeLaunchMultiDeviceNoPostSync;
    hipExtLaunchMultiKernelMultiDevice(parts.as_mut_ptr(), 2, flags).unwrap();
    hipStreamSynchronize(streams[1]).unwrap();
    assert_eq!((number.peek(), other.peek()), (vec![1], vec![34]));
    assert!(gate.holds_up(|| hipExtLaunchMultiKernelMultiDevice(parts.as_mut_ptr(), 2, 0).unwrap()));
    assert_eq!((number.peek(), other.peek()), (vec![122], vec![344]));
}

#[hip_test]
fn a_launch_on_several_devices_needs_a_stream_of_each() {
    let (_, mut parts) = reversal();
    let too_many = devices().end + 1;
    for (count, flags) in [(0, 0), (2, 4)] {
        assert_eq!(hipLaunchCooperativeKernelMultiDevice(parts.as_mut_ptr(), count, flags), hipErrorInvalidValue);
    }
    let mut crowd = vec![parts[0]; too_many as usize];
    assert_eq!(hipLaunchCooperativeKernelMultiDevice(crowd.as_mut_ptr(), too_many, 0), hipErrorInvalidValue);
    parts[1].stream = NULL_STREAM;
    assert_eq!(hipLaunchCooperativeKernelMultiDevice(parts.as_mut_ptr(), 2, 0), hipErrorInvalidHandle);
}

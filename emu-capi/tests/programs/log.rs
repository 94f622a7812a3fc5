use crate::{program, run, run_cleanly};

#[test]
fn the_log_shows_each_call_with_its_arguments_and_result() {
    let log = run(program("logged").env("HIPEMU_LOG", "1")).stderr;
    let lines: Vec<_> = log.lines().map(without_addresses).collect();
    let expected = [
        r#"__hipRegisterFatBinary(wrapper=ADDRESS) = binary#1"#,
        r#"__hipRegisterFunction(binary=binary#1, host_address=ADDRESS, stub_name=ADDRESS, name="_Z4idleIiEvT_")"#,
        r#"hipStreamCreateWithFlags(stream=ADDRESS, flags=0x1) = hipSuccess, *stream=stream#2"#,
        r#"hipDeviceSetCacheConfig(config=hipFuncCachePreferL1) = hipSuccess"#,
        r#"hipSetDevice(device=7) = hipErrorInvalidDevice: there is no device 7"#,
        r#"hipGetLastError() = hipErrorInvalidDevice"#,
        "hipDeviceGetByPCIBusId(device=ADDRESS, id=\"two\\nlines\\x1b[31m\") = hipErrorInvalidValue: \
         no device has this id",
        "__hipPushCallConfiguration(grid=(2, 3, 1), block=(2048, 1, 1), shared_bytes=0, stream=stream#2) = hipSuccess",
        "__hipPopCallConfiguration(grid=ADDRESS, block=ADDRESS, shared_bytes=ADDRESS, stream=ADDRESS) = hipSuccess, \
         *grid=(2, 3, 1), *block=(2048, 1, 1), *shared_bytes=0, *stream=stream#2",
        "hipLaunchKernel(kernel=\"void idle<int>(int)\", grid=(2, 3, 1), block=(2048, 1, 1), arguments=ADDRESS, \
         shared_bytes=0, stream=stream#2) = hipErrorInvalidValue: a block has more than 1024 threads",
        "__hipUnregisterFatBinary(binary=binary#1)",
    ];
    assert_eq!(lines, expected.map(|line| format!("hipemu: {line}")));
}

#[test]
fn without_the_log_even_failed_calls_print_nothing() {
    run_cleanly(&mut program("logged"));
    run_cleanly(program("logged").env("HIPEMU_LOG", "0"));
}

fn without_addresses(line: &str) -> String {
    let is_address = |word: &str| word.starts_with("0x") && word.len() > 6;
    let pieces = line.split_inclusive(['=', ',', ')']);
    pieces
        .map(|piece| if is_address(piece) { format!("ADDRESS{}", &piece[piece.len() - 1..]) } else { piece.into() })
        .collect()
}

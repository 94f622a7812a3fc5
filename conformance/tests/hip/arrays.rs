//! Arrays, and the copies that reach them. The first device must have images.

use conformance::*;

fn floats() -> hipChannelFormatDesc {
    channels(1, 32, hipChannelFormatKindFloat)
}

fn allocate(format: hipChannelFormatDesc, size: [usize; 3], flags: u32) -> hipError_t {
    hipMalloc3DArray(somewhere(), &format, extent(size), flags)
}

fn position([x, y, z]: [usize; 3]) -> hipPos {
    hipPos { x, y, z }
}

#[hip_test]
fn a_device_has_arrays_and_limits_only_if_it_has_images() {
    for device in each_device() {
        let has_images = !matches!(&text(properties(device).gcnArchName.as_ptr())[..5], "gfx94" | "gfx95");
        assert_eq!(attribute(hipDeviceAttributeImageSupport, device), i32::from(has_images));
        assert_eq!(properties(device).maxTexture3D, if has_images { [16384, 16384, 8192] } else { [0; 3] });
        assert_eq!(allocate(floats(), [4, 0, 0], 0), if has_images { hipSuccess } else { hipErrorNotSupported });
    }
}

#[hip_test]
fn an_array_describes_itself_in_both_interfaces() {
    let format = channels(2, 16, hipChannelFormatKindSigned);
    let array = get(|out| hipMalloc3DArray(out, &format, extent([5, 0, 3]), hipArrayLayered));
    let HIP_ARRAY3D_DESCRIPTOR { Width, Height, Depth, Format, NumChannels, Flags } =
        get(|out| hipArray3DGetDescriptor(out, array));
    assert_eq!([Width, Height, Depth], [5, 0, 3]);
    assert_eq!((Format, NumChannels, Flags), (HIP_AD_FORMAT_SIGNED_INT16, 2, hipArrayLayered));

    let halves = HIP_ARRAY_DESCRIPTOR { Width: 7, Height: 2, Format: HIP_AD_FORMAT_HALF, NumChannels: 4 };
    let array = get(|out| hipArrayCreate(out, &halves));
    let format = get(|out| hipGetChannelDesc(out, array));
    assert_eq!((format.x, format.w, format.f), (16, 16, hipChannelFormatKindFloat));
    let size = get(|out| hipArrayGetInfo(null_mut(), out, null_mut(), array));
    assert_eq!([size.width, size.height, size.depth], [7, 2, 0]);
    assert_eq!(get(|out| hipArrayGetDescriptor(out, array)).Format, HIP_AD_FORMAT_HALF);
    let kind = get(|out: *mut hipMemoryType| {
        hipPointerGetAttribute(out.cast(), HIP_POINTER_ATTRIBUTE_MEMORY_TYPE, array.cast())
    });
    assert_eq!(kind, hipMemoryTypeArray);
}

#[hip_test]
fn impossible_shapes_and_formats_are_refused() {
    for size in [[0, 4, 4], [4, 0, 4], [16385, 0, 0], [4, 16385, 0], [4, 4, 8193], [usize::MAX; 3]] {
        assert_eq!(allocate(floats(), size, 0), hipErrorInvalidValue, "{size:?}");
    }
    assert_eq!(allocate(floats(), [4, 4, 0], hipArrayLayered), hipErrorInvalidValue);
    assert_eq!(allocate(floats(), [6, 6, 6], hipArrayCubemap), hipErrorInvalidValue);
    for format in [
        channels(3, 32, hipChannelFormatKindFloat),
        channels(1, 8, hipChannelFormatKindFloat),
        channels(1, 24, hipChannelFormatKindSigned),
        channels(1, 32, hipChannelFormatKindNone),
        hipChannelFormatDesc { y: 16, ..floats() },
        hipChannelFormatDesc { z: 32, ..floats() },
    ] {
        assert_eq!(allocate(format, [4, 0, 0], 0), hipErrorInvalidValue, "{format:?}");
    }
}

#[hip_test]
fn freeing_an_array_waits_for_the_device_and_works_once() {
    let array = Array::counting([4, 0, 0], 0).handle;
    assert!(Gate::on(stream()).holds_up(|| hipFreeArray(array).unwrap()));
    assert_eq!(hipFreeArray(array), hipErrorContextIsDestroyed);
    assert_eq!(hipFreeArray(null_mut()), hipErrorInvalidValue);
    assert_eq!(hipArrayGetDescriptor(somewhere(), array), hipErrorInvalidHandle);
}

#[hip_test]
fn a_box_counts_texels_in_an_array_and_bytes_in_memory() {
    let (from, to) = (Array::counting([3, 2, 2], 0), Array::counting([3, 2, 2], 100));
    let copy = hipMemcpy3DParms {
        srcArray: from.handle,
        srcPos: position([1, 1, 0]),
        extent: extent([2, 1, 2]),
        kind: hipMemcpyDeviceToDevice,
        ..Default::default()
    };
    hipMemcpy3D(&hipMemcpy3DParms { dstArray: to.handle, ..copy }).unwrap();
    assert_eq!(to.read(), [4, 5, 102, 103, 104, 105, 10, 11, 108, 109, 110, 111]);

    let memory = Buffer::device(&[0; 6]);
    let rows = hipPitchedPtr { ptr: memory.address, pitch: 12, xsize: 3, ysize: 1 };
    hipMemcpy3D(&hipMemcpy3DParms { dstPtr: rows, dstPos: position([4, 0, 0]), ..copy }).unwrap();
    assert_eq!(memory.read(), [0, 4, 5, 0, 10, 11]);

    let bytes = get(|out| hipMalloc3DArray(out, &channels(1, 8, hipChannelFormatKindSigned), extent([64; 3]), 0));
    for wrong in [
        hipMemcpy3DParms { dstArray: to.handle, dstPos: position([2, 0, 0]), ..copy },
        hipMemcpy3DParms { dstArray: to.handle, dstPtr: rows, ..copy },
        hipMemcpy3DParms { dstArray: bytes, ..copy },
    ] {
        assert_eq!(hipMemcpy3D(&wrong), hipErrorInvalidValue);
    }
}

#[hip_test]
fn rows_go_to_from_and_between_arrays_at_offsets_in_bytes() {
    let (array, other) = (Array::counting([3, 3, 0], 0), Array::counting([2, 2, 0], 100));
    let (memory, stream) = (Buffer::pinned(&[-1, -2, 0, -3, -4, 0]), stream());
    hipMemcpy2DToArray(array.handle, 4, 1, memory.address, 12, 8, 2, hipMemcpyHostToDevice).unwrap();
    assert_eq!(array.read(), [0, 1, 2, 3, -1, -2, 6, -3, -4]);
    hipMemcpy2DArrayToArray(other.handle, 4, 0, array.handle, 8, 0, 4, 2, hipMemcpyDeviceToDevice).unwrap();
    hipMemcpy2DFromArrayAsync(memory.address, 12, other.handle, 0, 0, 8, 2, hipMemcpyDeviceToHost, stream).unwrap();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(memory.peek(), [100, 2, 0, 102, -2, 0]);

    let upload = |to, column, pitch| hipMemcpy2DToArray(to, column, 0, memory.address, pitch, 8, 2, hipMemcpyDefault);
    assert_eq!(upload(null_mut(), 0, 8), hipErrorInvalidHandle);
    assert_eq!(upload(array.handle, 8, 8), hipErrorInvalidValue);
    assert_eq!(upload(array.handle, 0, 4), hipErrorInvalidPitchValue);
}

#[hip_test]
fn the_directed_copies_reach_the_first_row() {
    let (first, second) = (Array::counting([4, 2, 0], 0), Array::counting([4, 0, 0], 100));
    let (host, device) = (Buffer::pageable(&[-1, -2]), Buffer::device(&[0; 2]));
    hipMemcpyHtoA(first.handle, 4, host.address, 8).unwrap();
    hipMemcpyAtoA(second.handle, 0, first.handle, 8, 8).unwrap();
    hipMemcpyAtoD(device.address, second.handle, 4, 8).unwrap();
    hipMemcpyDtoA(first.handle, 0, device.address, 8).unwrap();
    hipMemcpyAtoH(host.address, first.handle, 4, 8).unwrap();
    assert_eq!((host.peek(), first.read()), (vec![102, -2], vec![3, 102, -2, 3, 4, 5, 6, 7]));
    assert_eq!(hipMemcpyAtoH(host.address, first.handle, 12, 8), hipErrorInvalidValue);
}

#[hip_test]
fn a_count_of_bytes_copies_a_whole_array() {
    let (array, memory) = (Array::counting([2, 2, 0], 0), Buffer::pageable(&[5, 6, 7, 8]));
    hipMemcpyToArray(array.handle, 0, 0, memory.address, 16, hipMemcpyHostToDevice).unwrap();
    assert_eq!(array.read(), [5, 6, 7, 8]);
    hipMemcpyFromArray(memory.address, Array::counting([2, 2, 0], 0).handle, 0, 0, 16, hipMemcpyDefault).unwrap();
    assert_eq!(memory.peek(), [0, 1, 2, 3]);
}

#[hip_test]
fn a_count_of_bytes_runs_on_into_the_next_row() {
    let (array, memory) = (Array::counting([3, 2, 0], 0), Buffer::pageable(&[-1, -2]));
    hipMemcpyToArray(array.handle, 8, 0, memory.address, 8, hipMemcpyHostToDevice).unwrap();
    assert_eq!(array.read(), [0, 1, -1, -2, 4, 5]);
    assert_eq!(hipMemcpyToArray(array.handle, 8, 1, memory.address, 8, hipMemcpyHostToDevice), hipErrorInvalidValue);
}

#[hip_test]
fn a_plain_copy_to_an_array_waits_even_within_the_device() {
    let (array, memory) = (Array::counting([1, 0, 0], 0), Buffer::device(&[1]));
    assert!(Gate::on(NULL_STREAM).holds_up(|| hipMemcpyDtoA(array.handle, 0, memory.address, 4).unwrap()));
    let download = || hipMemcpyFromArray(memory.address, array.handle, 0, 0, 4, hipMemcpyDeviceToDevice).unwrap();
    assert!(Gate::on(NULL_STREAM).holds_up(download));
}

#[hip_test]
fn the_drivers_copies_count_bytes_and_name_each_ends_type() {
    let (array, host, device) = (Array::counting([2, 2, 2], 0), Buffer::pageable(&[0; 2]), Buffer::device(&[0; 4]));
    let copy = HIP_MEMCPY3D {
        srcMemoryType: hipMemoryTypeArray,
        srcArray: array.handle,
        srcXInBytes: 4,
        srcY: 1,
        dstMemoryType: hipMemoryTypeDevice,
        dstDevice: device.address,
        dstXInBytes: 4,
        dstPitch: 8,
        dstHeight: 1,
        WidthInBytes: 4,
        Height: 1,
        Depth: 2,
        ..Default::default()
    };
    hipDrvMemcpy3D(&copy).unwrap();
    assert_eq!(device.read(), [0, 3, 0, 7]);
    assert_eq!(hipDrvMemcpy3D(&HIP_MEMCPY3D { dstDevice: host.address, ..copy }), hipErrorInvalidValue);
    assert_eq!(hipDrvMemcpy3D(&HIP_MEMCPY3D { dstPitch: 2, ..copy }), hipErrorInvalidValue);
    hipDrvMemcpy3D(&HIP_MEMCPY3D { srcArray: null_mut(), Depth: 0, ..copy }).unwrap();

    // A pitch of 0 is the width.
    let copy = hip_Memcpy2D {
        srcMemoryType: hipMemoryTypeUnified,
        srcDevice: device.address,
        srcXInBytes: 4,
        srcPitch: 8,
        dstMemoryType: hipMemoryTypeHost,
        dstHost: host.address,
        WidthInBytes: 4,
        Height: 2,
        ..Default::default()
    };
    hipMemcpyParam2D(&copy).unwrap();
    assert_eq!(host.peek(), [3, 7]);
}

#[hip_test]
fn a_captured_copy_reads_its_array_at_each_launch() {
    let (array, memory, stream) = (Array::counting([2, 0, 0], 0), Buffer::pinned(&[0; 2]), stream());
    hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal).unwrap();
    hipMemcpy2DFromArrayAsync(memory.address, 8, array.handle, 0, 0, 8, 1, hipMemcpyDeviceToHost, stream).unwrap();
    let graph = get(|out| hipStreamEndCapture(stream, out));
    hipMemcpyHtoA(array.handle, 0, Buffer::pageable(&[8, 9]).address, 8).unwrap();
    hipGraphLaunch(get(|out| hipGraphInstantiateWithFlags(out, graph, 0)), stream).unwrap();
    hipStreamSynchronize(stream).unwrap();
    assert_eq!(memory.peek(), [8, 9]);
}

#[hip_test]
fn each_level_of_a_mipmap_is_half_the_size_of_the_last() {
    let create = |out, levels, flags| hipMallocMipmappedArray(out, &floats(), extent([9, 2, 4]), levels, flags);
    assert_eq!(create(somewhere(), 5, 0), hipErrorInvalidValue);
    for (flags, expected) in [(0, [2, 1, 1]), (hipArrayLayered, [2, 1, 4])] {
        let mipmap = get(|out| create(out, 4, flags));
        let level = get(|out| hipGetMipmappedArrayLevel(out, mipmap, 2));
        let size = get(|out| hipArrayGetInfo(null_mut(), out, null_mut(), level));
        assert_eq!([size.width, size.height, size.depth], expected);
        assert_eq!(hipGetMipmappedArrayLevel(somewhere(), mipmap, 4), hipErrorInvalidValue);
        hipFreeMipmappedArray(mipmap).unwrap();
        assert_eq!(hipGetChannelDesc(somewhere(), level), hipErrorInvalidHandle);
    }
}

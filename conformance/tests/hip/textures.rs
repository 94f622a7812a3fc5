//! Textures and surfaces, and what kernels read through them. The first device must have images.

use std::ffi::{CString, c_void};

use conformance::*;

fn floats() -> hipChannelFormatDesc {
    channels(1, 32, hipChannelFormatKindFloat)
}

/// Of the floats 10, 20, 30 and so on.
fn tens(size: [usize; 3], flags: u32) -> Array {
    let count = size.iter().filter(|&&count| count > 0).product();
    Array::new(floats(), size, flags, &(1..=count).map(|index| 10. * index as f32).collect::<Vec<_>>())
}

/// Of the floats 0, 1, 2 and so on.
fn counting_memory(count: usize) -> Buffer {
    Buffer::device(&(0..count).map(|index| (index as f32).to_bits() as i32).collect::<Vec<_>>())
}

fn linear(address: *mut c_void, bytes: usize) -> hipResourceDesc {
    let mut resource = hipResourceDesc { resType: hipResourceTypeLinear, ..Default::default() };
    (resource.res.linear.devPtr, resource.res.linear.desc, resource.res.linear.sizeInBytes) =
        (address, floats(), bytes);
    resource
}

fn settings(mode: hipTextureAddressMode, filter: hipTextureFilterMode, is_normalized: bool) -> hipTextureDesc {
    let normalized = is_normalized.into();
    hipTextureDesc { addressMode: [mode; 3], filterMode: filter, normalizedCoords: normalized, ..Default::default() }
}

fn nearest() -> hipTextureDesc {
    settings(hipAddressModeClamp, hipFilterModePoint, false)
}

#[track_caller]
fn texture(resource: hipResourceDesc, settings: hipTextureDesc) -> hipTextureObject_t {
    get(|out| hipCreateTextureObject(out, &resource, &settings, null()))
}

/// What one of the kernels in `textures.hip` reads at a point.
fn read(kernel: &str, texture: hipTextureObject_t, point: &[f32]) -> [f32; 4] {
    let words = [0, 1, 2, 3].map(|axis| point.get(axis).map_or(0, |coordinate| coordinate.to_bits() as i32));
    let place = Buffer::device(&words);
    Launch::of(kernel).arg(texture).arg(place.address).run();
    let texel = place.read();
    [0, 1, 2, 3].map(|channel| f32::from_bits(texel[channel] as u32))
}

#[hip_test]
fn each_address_mode_has_its_own_idea_of_what_lies_beyond_the_edge() {
    let array = tens([4, 0, 0], 0).resource();
    for (mode, expected) in [
        (hipAddressModeWrap, [30., 40., 20., 10., 20.]),
        (hipAddressModeMirror, [20., 10., 20., 40., 30.]),
        (hipAddressModeClamp, [10., 10., 20., 40., 40.]),
        (hipAddressModeBorder, [0., 0., 20., 0., 0.]),
    ] {
        let texture = texture(array, settings(mode, hipFilterModePoint, true));
        assert_eq!([-0.3, -0.1, 0.3, 1.1, 1.3].map(|x| read("sample_1d", texture, &[x])[0]), expected, "{mode:?}");
    }
    let cannot_wrap = texture(array, settings(hipAddressModeWrap, hipFilterModePoint, false));
    assert_eq!(read("sample_1d", cannot_wrap, &[5.]), [40., 0., 0., 1.]);
}

#[hip_test]
fn a_normalised_coordinate_finds_its_texel_whatever_the_width() {
    for width in [3, 41, 55, 16383] {
        let texture =
            texture(tens([width, 0, 0], 0).resource(), settings(hipAddressModeClamp, hipFilterModePoint, true));
        for index in [1, 2, width / 2, width - 1] {
            let x = (index as f32 + 0.5) / width as f32;
            assert_eq!(read("sample_1d", texture, &[x])[0], 10. * (index + 1) as f32, "{index} of {width}");
        }
    }
}

#[hip_test]
fn a_linear_filter_blends_around_the_centres_of_texels() {
    let array = tens([2, 2, 0], 0).resource();
    let blend = |mode, point: [f32; 2]| {
        read("sample_2d", texture(array, settings(mode, hipFilterModeLinear, false)), &point)[0]
    };
    assert_eq!(blend(hipAddressModeClamp, [1.5, 0.5]), 20.);
    assert_eq!(blend(hipAddressModeClamp, [0.75, 1.]), 22.5);
    assert_eq!(blend(hipAddressModeClamp, [0., 0.]), 10.);
    assert_eq!(blend(hipAddressModeBorder, [0., 0.]), 2.5);
    let wrapped = texture(array, settings(hipAddressModeWrap, hipFilterModeLinear, true));
    assert_eq!(read("sample_2d", wrapped, &[0., 0.25])[0], 15.);
}

#[hip_test]
fn slices_and_layers_are_told_apart() {
    let at =
        |kernel, size, flags, point: &[f32]| read(kernel, texture(tens(size, flags).resource(), nearest()), point)[0];
    assert_eq!(at("sample_3d", [3, 2, 4], 0, &[2.5, 0.5, 1.9]), 90.);
    assert_eq!(at("sample_1d_layer", [3, 0, 4], hipArrayLayered, &[1.5, 2.]), 80.);
    assert_eq!(at("sample_2d_layer", [3, 2, 4], hipArrayLayered, &[0.5, 1.5, 2.]), 160.);
    assert_eq!(at("sample_2d_layer", [3, 2, 4], hipArrayLayered, &[0.5, 0.5, 9.]), 190.);
}

#[hip_test]
fn integers_are_read_as_they_are_normalised_or_as_srgb() {
    let texel = |format, settings| {
        let array = Array::new(format, [1, 0, 0], 0, &[0_u8, 0xff, 0x80, 0x33]);
        read("sample_1d", texture(array.resource(), settings), &[0.5])
    };
    let (unsigned, signed) = (channels(4, 8, hipChannelFormatKindUnsigned), channels(4, 8, hipChannelFormatKindSigned));
    let normalized = hipTextureDesc { readMode: hipReadModeNormalizedFloat, ..nearest() };
    assert_eq!(texel(signed, nearest()).map(|channel| channel.to_bits() as i32), [0, -1, -128, 51]);
    assert_eq!(texel(unsigned, normalized), [0., 1., 128. / 255., 0.2]);
    assert_eq!(texel(signed, normalized), [0., -1. / 127., -1., 51. / 127.]);
    assert_eq!(texel(channels(2, 16, hipChannelFormatKindFloat), normalized)[1], 0.234375);
    let [red, green, blue, alpha] = texel(unsigned, hipTextureDesc { sRGB: 1, ..normalized });
    assert!([red, green, alpha] == [0., 1., 0.2] && (blue - 0.2158605).abs() < 1e-3, "{blue}");
}

#[hip_test]
fn linear_and_pitched_memory_is_read_in_place() {
    let memory = counting_memory(256);
    assert_eq!(read("fetch", texture(linear(memory.element(64), 400), nearest()), &[5.])[0], 69.);
    let mut rows = hipResourceDesc { resType: hipResourceTypePitch2D, ..Default::default() };
    (rows.res.pitch2D.devPtr, rows.res.pitch2D.desc, rows.res.pitch2D.pitchInBytes) = (memory.address, floats(), 256);
    (rows.res.pitch2D.width, rows.res.pitch2D.height) = (10, 4);
    assert_eq!(read("sample_2d", texture(rows, nearest()), &[50., 2.5])[0], 137.);
}

#[hip_test]
fn what_the_hardware_cannot_show_is_refused() {
    let create = |resource, settings| hipCreateTextureObject(somewhere(), &resource, &settings, null());
    let memory = counting_memory(256);
    assert_eq!(create(linear(memory.element(1), 4), nearest()), hipErrorInvalidValue);
    assert_eq!(create(linear(memory.address, 0), nearest()), hipErrorInvalidValue);
    assert_eq!(create(linear(null_mut(), 4), nearest()), hipErrorInvalidValue);
    assert_eq!(
        create(linear(memory.address, 4), hipTextureDesc { maxAnisotropy: 4, ..nearest() }),
        hipErrorNotSupported
    );
    let mut colors = linear(memory.address, 4);
    colors.res.linear.desc = channels(4, 8, hipChannelFormatKindUnsigned);
    let srgb = hipTextureDesc { sRGB: 1, readMode: hipReadModeNormalizedFloat, ..nearest() };
    assert_eq!(create(colors, srgb), hipErrorInvalidValue);
    let blending = settings(hipAddressModeClamp, hipFilterModeLinear, false);
    assert_eq!(create(tens([2, 2, 2], 0).resource(), blending), hipErrorNotSupported);
}

#[hip_test]
fn a_texture_describes_itself_in_both_interfaces() {
    let array = tens([2, 0, 0], 0);
    let view = hipResourceViewDesc { format: hipResViewFormatUnsignedShort2, width: 2, ..Default::default() };
    let wrapping = settings(hipAddressModeWrap, hipFilterModePoint, true);
    let texture = get(|out| hipCreateTextureObject(out, &array.resource(), &wrapping, &view));
    assert_eq!(read("sample_1d", texture, &[0.1]).map(f32::to_bits), [0, 10_f32.to_bits() >> 16, 0, 1]);
    assert_eq!(get(|out| hipGetTextureObjectResourceViewDesc(out, texture)).format, view.format);

    let resource = get(|out| hipTexObjectGetResourceDesc(out, texture));
    let for_driver = get(|out| hipTexObjectGetTextureDesc(out, texture));
    assert_eq!(for_driver.flags, HIP_TRSF_READ_AS_INTEGER | HIP_TRSF_NORMALIZED_COORDINATES);
    let twin = get(|out| hipTexObjectCreate(out, &resource, &for_driver, null()));
    assert_eq!(get(|out| hipGetTextureObjectTextureDesc(out, twin)).normalizedCoords, 1);
    assert_eq!(read("sample_1d", twin, &[1.6])[0], 20.);
}

#[hip_test]
fn a_texture_outlives_its_array_and_waits_for_the_device_when_it_goes() {
    let array = tens([2, 0, 0], 0);
    let texture = texture(array.resource(), nearest());
    hipFreeArray(array.handle).unwrap();
    assert_eq!(read("sample_1d", texture, &[1.])[0], 20.);
    assert!(Gate::on(stream()).holds_up(|| hipDestroyTextureObject(texture).unwrap()));
    hipDestroyTextureObject(null_mut()).unwrap();
}

#[hip_test]
fn a_surface_reads_and_writes_its_array_and_ignores_what_is_beyond() {
    let texels: [i16; 8] = [1, -2, 3, -4, 5, -6, 7, -8];
    let format = channels(2, 16, hipChannelFormatKindSigned);
    let array = Array::new(format, [2, 2, 0], hipArraySurfaceLoadStore, &texels);
    let surface = get(|out| hipCreateSurfaceObject(out, &array.resource()));
    Launch::of("swap_channels").block([3, 3, 1]).arg(surface).run();
    assert_eq!(array.read(), [0x1_fffe, 0x3_fffc, 0x5_fffa, 0x7_fff8]);
    hipDestroySurfaceObject(surface).unwrap();
    assert_eq!(hipCreateSurfaceObject(somewhere(), &linear(counting_memory(1).address, 4)), hipErrorInvalidValue);
}

#[hip_test]
fn a_reference_shows_what_it_was_last_bound_to() {
    let (line, plane) = (variable("line_texture").cast(), variable("plane_texture").cast::<textureReference>());
    let (memory, array) = (counting_memory(256), tens([2, 2, 0], 0));
    assert_eq!(get(|offset| hipBindTexture(offset, line, memory.element(64), &floats(), 40)), 0);
    assert_eq!(read("fetch_line", null_mut(), &[3.])[0], 67.);
    assert_eq!(get(|out| hipTexRefGetAddress(out, line)), memory.element(64));

    hipBindTexture2D(somewhere(), plane, memory.address, &floats(), 10, 4, 256).unwrap();
    assert_eq!(read("sample_plane", null_mut(), &[1., 1.])[0], 65.);
    hipTexRefSetFilterMode(plane, hipFilterModeLinear).unwrap();
    hipBindTextureToArray(plane, array.handle, &floats()).unwrap();
    assert_eq!(read("sample_plane", null_mut(), &[1., 1.])[0], 25.);
    assert_eq!(get(|out| hipTexRefGetArray(out, plane)), array.handle);
    assert_eq!(hipTexRefGetAddress(somewhere(), plane), hipErrorInvalidValue);
    hipUnbindTexture(plane).unwrap();
    assert_eq!(hipTexRefGetArray(somewhere(), plane), hipErrorInvalidValue);
    assert_eq!(hipBindTextureToArray(&textureReference::default(), array.handle, &floats()), hipErrorInvalidSymbol);
}

#[hip_test]
fn a_modules_reference_is_found_by_name_and_set_up_by_calls() {
    let path = CString::new(module_file("textures").into_os_string().into_encoded_bytes()).unwrap();
    let module = get(|out| hipModuleLoad(out, path.as_ptr()));
    assert_eq!(hipModuleGetTexRef(somewhere(), module, c"missing".as_ptr()), hipErrorNotFound);
    let plane = get(|out| hipModuleGetTexRef(out, module, c"plane_texture".as_ptr()));
    hipTexRefSetFlags(plane, HIP_TRSF_NORMALIZED_COORDINATES).unwrap();
    hipTexRefSetAddressMode(plane, 0, hipAddressModeMirror).unwrap();
    assert_eq!(get(|out| hipTexRefGetFlags(out, plane)), HIP_TRSF_NORMALIZED_COORDINATES);
    assert_eq!(get(|out| hipTexRefGetAddressMode(out, plane, 0)), hipAddressModeMirror);
    assert_eq!(get(|out| hipTexRefGetFormat(out, somewhere(), plane)), HIP_AD_FORMAT_FLOAT);
    hipTexRefSetArray(plane, tens([2, 2, 0], 0).handle, HIP_TRSA_OVERRIDE_FORMAT).unwrap();

    let point = Buffer::device(&[1.25_f32, 0.75, 0., 0.].map(|coordinate| coordinate.to_bits() as i32));
    let arguments = Launch::at(null_mut()).arg(0_u64).arg(point.address).parameters().kernelParams;
    let kernel = get(|out| hipModuleGetFunction(out, module, c"sample_plane".as_ptr()));
    hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL_STREAM, arguments, null_mut()).unwrap();
    assert_eq!(f32::from_bits(point.read()[0] as u32), 40.);
}

#[hip_test]
fn a_reference_takes_any_address_in_an_allocation_and_remembers_its_border() {
    let (line, memory) = (variable("line_texture").cast::<textureReference>(), counting_memory(100));
    assert_eq!(hipBindTexture(null_mut(), line, memory.element(67), &floats(), 4), hipErrorInvalidValue);
    assert_eq!(get(|offset| hipBindTexture(offset, line, memory.element(67), &floats(), u32::MAX as usize)), 12);
    assert_eq!(get(|out| hipGetTextureAlignmentOffset(out, line)), 12);
    assert_eq!([3., 35., 36.].map(|index| read("fetch_line", null_mut(), &[index])[0]), [67., 99., 0.]);
    hipTexRefSetBorderColor(line, [1., 2., 3., 4.].as_mut_ptr()).unwrap();
    assert_eq!(get(|out: *mut [f32; 4]| hipTexRefGetBorderColor(out.cast(), line)), [1., 2., 3., 4.]);
}

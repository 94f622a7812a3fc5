//! Device code that a program loads itself.

use std::{
    ffi::{CString, c_void},
    fs,
    os::unix::ffi::OsStrExt,
    path::Path,
};

use conformance::*;

fn load_file(module: *mut hipModule_t, path: &Path) -> hipError_t {
    hipModuleLoad(module, CString::new(path.as_os_str().as_bytes()).unwrap().as_ptr())
}

fn load(name: &str) -> hipModule_t {
    get(|module| load_file(module, &module_file(name)))
}

fn load_from_memory(name: &str) -> hipModule_t {
    let image = fs::read(module_file(name)).unwrap().leak();
    get(|module| hipModuleLoadData(module, image.as_ptr().cast()))
}

/// The name of the bare code object for a device.
fn processor(device: i32) -> String {
    text(properties(device).gcnArchName.as_ptr()).split(':').next().unwrap().to_owned()
}

fn function(module: hipModule_t) -> hipFunction_t {
    get(|function| hipModuleGetFunction(function, module, c"scale_and_offset".as_ptr()))
}

fn offset(module: hipModule_t) -> Buffer {
    let mut bytes = 0;
    Buffer { address: get(|address| hipModuleGetGlobal(address, &mut bytes, module, c"offset".as_ptr())), bytes }
}

fn launch(function: hipFunction_t, arguments: *mut *mut c_void, extra: *mut *mut c_void) -> hipError_t {
    hipModuleLaunchKernel(function, 1, 1, 1, 3, 1, 1, 0, NULL_STREAM, arguments, extra)
}

/// What the module's kernel makes of 1, 2 and 3, with a factor of 2.
fn result_of(module: hipModule_t) -> Vec<i32> {
    let values = Buffer::device(&[1, 2, 3]);
    let arguments = Launch::at(null_mut()).arg(values.address).arg(2).parameters().kernelParams;
    launch(function(module), arguments, null_mut()).unwrap();
    values.read()
}

#[hip_test]
fn a_bundle_loads_from_a_file() {
    for _ in each_device() {
        assert_eq!(result_of(load("bundle")), [102, 104, 106]);
    }
}

#[hip_test]
fn a_bundle_loads_from_memory() {
    assert_eq!(result_of(load_from_memory("bundle")), [102, 104, 106]);
}

#[hip_test]
fn a_compressed_bundle_loads() {
    assert_eq!(result_of(load("compressed-bundle")), [102, 104, 106]);
    assert_eq!(result_of(load_from_memory("compressed-bundle")), [102, 104, 106]);
}

#[hip_test]
fn a_bare_code_object_loads() {
    for device in each_device() {
        assert_eq!(result_of(load(&processor(device))), [102, 104, 106]);
        assert_eq!(result_of(load_from_memory(&processor(device))), [102, 104, 106]);
    }
}

#[hip_test]
fn arguments_can_come_packed_in_one_buffer() {
    let values = Buffer::device(&[1, 2, 3]);
    let (mut packed, mut bytes) = ([values.address.addr(), 3], 12_usize);
    let mut extra = [
        HIP_LAUNCH_PARAM_BUFFER_POINTER,
        (&raw mut packed).cast(),
        HIP_LAUNCH_PARAM_BUFFER_SIZE,
        (&raw mut bytes).cast(),
        HIP_LAUNCH_PARAM_END,
    ];
    launch(function(load("bundle")), null_mut(), extra.as_mut_ptr()).unwrap();
    assert_eq!(values.read(), [103, 106, 109]);
}

#[hip_test]
fn arguments_come_in_exactly_one_form() {
    let function = function(load("bundle"));
    assert_eq!(launch(function, somewhere(), somewhere()), hipErrorInvalidValue);
    assert_eq!(launch(function, null_mut(), null_mut()), hipErrorInvalidValue);
}

#[hip_test]
fn each_load_has_its_own_variables() {
    let (first, second) = (load("bundle"), load("bundle"));
    assert_eq!(offset(first).read(), [100]);
    hipMemsetD32(offset(first).address, 500, 1).unwrap();
    assert_eq!(result_of(first), [502, 504, 506]);
    assert_eq!(result_of(second), [102, 104, 106]);
}

#[hip_test]
fn a_function_tells_its_launch_bounds() {
    let function = function(load("bundle"));
    assert_eq!(get(|out| hipFuncGetAttribute(out, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function)), 256);
}

#[hip_test]
fn an_unknown_name_is_not_found() {
    let module = load("bundle");
    assert_eq!(hipModuleGetFunction(somewhere(), module, c"absent".as_ptr()), hipErrorNotFound);
    assert_eq!(hipModuleGetGlobal(somewhere(), somewhere(), module, c"absent".as_ptr()), hipErrorNotFound);
}

#[hip_test]
fn a_null_or_empty_name_is_an_invalid_value() {
    let module = load("bundle");
    assert_eq!(hipModuleGetFunction(somewhere(), module, null()), hipErrorInvalidValue);
    assert_eq!(hipModuleGetFunction(somewhere(), module, c"".as_ptr()), hipErrorInvalidValue);
}

#[hip_test]
fn an_unloaded_module_is_not_found() {
    let module = load("bundle");
    hipModuleUnload(module).unwrap();
    assert_eq!(hipModuleGetFunction(somewhere(), module, c"scale_and_offset".as_ptr()), hipErrorNotFound);
    assert_eq!(hipModuleUnload(module), hipErrorNotFound);
}

#[hip_test]
fn a_missing_file_is_not_found() {
    assert_eq!(load_file(somewhere(), &module_file("absent")), hipErrorFileNotFound);
}

#[hip_test]
fn an_image_must_be_a_bundle_or_a_code_object() {
    assert_eq!(hipModuleLoadData(somewhere(), null()), hipErrorInvalidValue);
    assert_eq!(hipModuleLoadData(somewhere(), Buffer::pageable(&[0; 1024]).address), hipErrorInvalidImage);
}

#[hip_test]
fn a_bundle_needs_code_for_the_device() {
    assert_eq!(load_file(somewhere(), &module_file("bundle-for-another-gpu")), hipErrorNoBinaryForGpu);
}

#[hip_test]
fn a_truncated_code_object_is_an_invalid_image() {
    let whole = fs::read(module_file(&processor(0))).unwrap();
    let truncated = Path::new(env!("CARGO_TARGET_TMPDIR")).join("truncated.hsaco");
    for bytes in [10, 100, whole.len() / 2] {
        fs::write(&truncated, &whole[..bytes]).unwrap();
        assert_eq!(load_file(somewhere(), &truncated), hipErrorInvalidImage, "{bytes} bytes");
    }
}

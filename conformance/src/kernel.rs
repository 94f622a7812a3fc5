//! The device code in `kernels/`, and launches of it.

use std::{
    ffi::c_void,
    path::{Path, PathBuf},
    ptr::null_mut,
    sync::LazyLock,
};

use libloading::os::unix::Library;

use crate::{Buffer, api::*, runtime};

/// Loading it registers the kernels and variables of `library.hip`.
static LIBRARY: LazyLock<Library> =
    LazyLock::new(|| runtime::load(&module_file("library.so")).unwrap_or_else(|error| panic!("{error}")));

/// A file that the build script compiled.
pub fn module_file(name: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join(name)
}

/// What C++ passes for a kernel of `library.hip`.
pub fn kernel(name: &str) -> *mut c_void {
    // SAFETY: every symbol has an address.
    unsafe { runtime::symbol(&LIBRARY, name) }
}

/// What C++ passes for a variable of `library.hip`.
pub fn variable(name: &str) -> *mut c_void {
    // SAFETY: this is the type of each `address_of_` function.
    unsafe { runtime::symbol::<extern "C" fn() -> *mut c_void>(&LIBRARY, &format!("address_of_{name}"))() }
}

/// Launches `append_digit` by way of the code that the compiler writes for `<<<>>>`.
pub fn launch_with_chevrons(number: Buffer, digit: i32, stream: hipStream_t) {
    type Function = extern "C" fn(*mut c_void, i32, hipStream_t);
    // SAFETY: this is the function's type.
    let function = unsafe { runtime::symbol::<Function>(&LIBRARY, "launch_append_digit_with_chevrons") };
    function(number.address, digit, stream);
}

/// A launch that appends a decimal digit to the number in a buffer, which so records what ran, and in which order.
pub fn append_digit(number: Buffer, digit: i32) -> Launch {
    Launch::of("append_digit").arg(number.address).arg(digit)
}

/// A kernel with its shape and arguments.
#[must_use]
pub struct Launch {
    parameters: hipKernelNodeParams,
    arguments: Vec<*mut c_void>,
}

impl Launch {
    /// One thread of a kernel of `library.hip`.
    pub fn of(name: &str) -> Self {
        Self::at(kernel(name))
    }

    /// One thread of whatever is at an address.
    pub fn at(func: *mut c_void) -> Self {
        let one = dim3 { x: 1, y: 1, z: 1 };
        let parameters =
            hipKernelNodeParams { func, gridDim: one, blockDim: one, extra: null_mut(), ..Default::default() };
        Self { parameters, arguments: Vec::new() }
    }

    pub fn grid(mut self, [x, y, z]: [u32; 3]) -> Self {
        self.parameters.gridDim = dim3 { x, y, z };
        self
    }

    pub fn block(mut self, [x, y, z]: [u32; 3]) -> Self {
        self.parameters.blockDim = dim3 { x, y, z };
        self
    }

    pub fn shared_bytes(mut self, bytes: usize) -> Self {
        self.parameters.sharedMemBytes = bytes.try_into().unwrap();
        self
    }

    pub fn arg<T: Copy>(self, value: T) -> Self {
        self.arg_at(Box::into_raw(Box::new(value)).cast())
    }

    /// Adds the argument that lies at an address.
    pub fn arg_at(mut self, address: *mut c_void) -> Self {
        self.arguments.push(address);
        self
    }

    /// The launch as a graph node's parameters.
    pub fn parameters(&self) -> hipKernelNodeParams {
        hipKernelNodeParams { kernelParams: self.arguments.clone().leak().as_mut_ptr(), ..self.parameters }
    }

    /// Calls `hipLaunchKernel`.
    pub fn on(&self, stream: hipStream_t) -> hipError_t {
        let hipKernelNodeParams { func, gridDim, blockDim, kernelParams, sharedMemBytes, .. } = self.parameters();
        hipLaunchKernel(func, gridDim, blockDim, kernelParams, sharedMemBytes as usize, stream)
    }

    /// Launches on the null stream, and waits for the device.
    #[track_caller]
    pub fn run(&self) {
        self.on(null_mut()).unwrap();
        hipDeviceSynchronize().unwrap();
    }
}

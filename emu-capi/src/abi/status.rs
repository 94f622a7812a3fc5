//! `hipError_t`. Programs print the descriptions and tests compare them, so they are part of the interface.

use std::ffi::CStr;

macro_rules! statuses {
    ($($name:ident = $value:literal: $description:literal,)*) => {
        c_enums! {
            /// A `hipError_t`.
            Status { $($name = $value,)* }
        }

        impl Status {
            pub fn description(self) -> Option<&'static CStr> {
                match self {
                    $($name => Some($description),)*
                    _ => None,
                }
            }
        }
    };
}

statuses! {
    hipSuccess = 0: c"no error",
    hipErrorInvalidValue = 1: c"invalid argument",
    hipErrorOutOfMemory = 2: c"out of memory",
    hipErrorNotInitialized = 3: c"initialization error",
    hipErrorDeinitialized = 4: c"driver shutting down",
    hipErrorProfilerDisabled = 5: c"profiler disabled while using external profiling tool",
    hipErrorProfilerNotInitialized = 6: c"profiler is not initialized",
    hipErrorProfilerAlreadyStarted = 7: c"profiler already started",
    hipErrorProfilerAlreadyStopped = 8: c"profiler already stopped",
    hipErrorInvalidConfiguration = 9: c"invalid configuration argument",
    hipErrorInvalidPitchValue = 12: c"invalid pitch argument",
    hipErrorInvalidSymbol = 13: c"invalid device symbol",
    hipErrorInvalidDevicePointer = 17: c"invalid device pointer",
    hipErrorInvalidMemcpyDirection = 21: c"invalid copy direction for memcpy",
    hipErrorInsufficientDriver = 35: c"driver version is insufficient for runtime version",
    hipErrorMissingConfiguration = 52: c"__global__ function call is not configured",
    hipErrorPriorLaunchFailure = 53: c"unspecified launch failure in prior launch",
    hipErrorInvalidDeviceFunction = 98: c"invalid device function",
    hipErrorNoDevice = 100: c"no ROCm-capable device is detected",
    hipErrorInvalidDevice = 101: c"invalid device ordinal",
    hipErrorInvalidImage = 200: c"device kernel image is invalid",
    hipErrorInvalidContext = 201: c"invalid device context",
    hipErrorContextAlreadyCurrent = 202: c"context is already current context",
    hipErrorMapFailed = 205: c"mapping of buffer object failed",
    hipErrorUnmapFailed = 206: c"unmapping of buffer object failed",
    hipErrorArrayIsMapped = 207: c"array is mapped",
    hipErrorAlreadyMapped = 208: c"resource already mapped",
    hipErrorNoBinaryForGpu = 209: c"no kernel image is available for execution on the device",
    hipErrorAlreadyAcquired = 210: c"resource already acquired",
    hipErrorNotMapped = 211: c"resource not mapped",
    hipErrorNotMappedAsArray = 212: c"resource not mapped as array",
    hipErrorNotMappedAsPointer = 213: c"resource not mapped as pointer",
    hipErrorECCNotCorrectable = 214: c"uncorrectable ECC error encountered",
    hipErrorUnsupportedLimit = 215: c"limit is not supported on this architecture",
    hipErrorContextAlreadyInUse = 216: c"exclusive-thread device already in use by a different thread",
    hipErrorPeerAccessUnsupported = 217: c"peer access is not supported between these two devices",
    hipErrorInvalidKernelFile = 218: c"invalid kernel file",
    hipErrorInvalidGraphicsContext = 219: c"invalid OpenGL or DirectX context",
    hipErrorInvalidSource = 300: c"device kernel image is invalid",
    hipErrorFileNotFound = 301: c"file not found",
    hipErrorSharedObjectSymbolNotFound = 302: c"shared object symbol not found",
    hipErrorSharedObjectInitFailed = 303: c"shared object initialization failed",
    hipErrorOperatingSystem = 304: c"OS call failed or operation not supported on this OS",
    hipErrorInvalidHandle = 400: c"invalid resource handle",
    hipErrorIllegalState = 401: c"the operation cannot be performed in the present state",
    hipErrorNotFound = 500: c"named symbol not found",
    hipErrorNotReady = 600: c"device not ready",
    hipErrorIllegalAddress = 700: c"an illegal memory access was encountered",
    hipErrorLaunchOutOfResources = 701: c"too many resources requested for launch",
    hipErrorLaunchTimeOut = 702: c"the launch timed out and was terminated",
    hipErrorPeerAccessAlreadyEnabled = 704: c"peer access is already enabled",
    hipErrorPeerAccessNotEnabled = 705: c"peer access has not been enabled",
    hipErrorSetOnActiveProcess = 708: c"cannot set while device is active in this process",
    hipErrorContextIsDestroyed = 709: c"context is destroyed",
    hipErrorAssert = 710: c"device-side assert triggered",
    hipErrorHostMemoryAlreadyRegistered = 712: c"part or all of the requested memory range is already mapped",
    hipErrorHostMemoryNotRegistered = 713: c"pointer does not correspond to a registered memory region",
    hipErrorLaunchFailure = 719: c"unspecified launch failure",
    hipErrorCooperativeLaunchTooLarge = 720: c"too many blocks in cooperative launch",
    hipErrorNotSupported = 801: c"operation not supported",
    hipErrorStreamCaptureUnsupported = 900: c"operation not permitted when stream is capturing",
    hipErrorStreamCaptureInvalidated = 901: c"operation failed due to a previous error during capture",
    hipErrorStreamCaptureMerge = 902: c"operation would result in a merge of separate capture sequences",
    hipErrorStreamCaptureUnmatched = 903: c"capture was not ended in the same stream as it began",
    hipErrorStreamCaptureUnjoined = 904: c"capturing stream has unjoined work",
    hipErrorStreamCaptureIsolation = 905: c"dependency created on uncaptured work in another stream",
    hipErrorStreamCaptureImplicit = 906:
        c"operation would make the legacy stream depend on a capturing blocking stream",
    hipErrorCapturedEvent = 907: c"operation not permitted on an event last recorded in a capturing stream",
    hipErrorStreamCaptureWrongThread = 908: c"attempt to terminate a thread-local capture sequence from another thread",
    hipErrorGraphExecUpdateFailure = 910:
        c"the graph update was not performed because it included changes which violated constraints \
          specific to instantiated graph update",
    hipErrorInvalidChannelDescriptor = 911: c"unknown error",
    hipErrorInvalidTexture = 912: c"unknown error",
    hipErrorUnknown = 999: c"unknown error",
    hipErrorRuntimeMemory = 1052: c"runtime memory call returned error",
    hipErrorRuntimeOther = 1053: c"runtime call other than memory returned error",
}

"""Lets Triton work on NumPy's arrays. With PyTorch for ROCm, a test needs none of this."""

import ctypes

import numpy as np
import triton
from triton.backends.amd.driver import HIPDriver, HIPLauncher, HIPUtils

hip = ctypes.CDLL("libamdhip64.so")


def current_device():
    device = ctypes.c_int()
    assert hip.hipGetDevice(ctypes.byref(device)) == 0
    return device.value


class DriverWithoutTorch(HIPDriver):
    def __init__(self):
        self.utils, self.launcher_cls = HIPUtils(), HIPLauncher
        self.get_current_device = current_device
        self.get_current_stream = lambda _device: 0


triton.runtime.driver.set_active(DriverWithoutTorch())


class Tensor:
    """A copy of an array in device memory."""

    def __init__(self, array):
        self.array, self.pointer = np.array(array, order="C"), ctypes.c_void_p()
        self.dtype = array.dtype.name
        assert hip.hipMalloc(ctypes.byref(self.pointer), ctypes.c_size_t(array.nbytes)) == 0
        self.copy(self.pointer, ctypes.c_void_p(self.array.ctypes.data))

    def copy(self, to, source):
        assert hip.hipMemcpy(to, source, ctypes.c_size_t(self.array.nbytes), 4) == 0

    def data_ptr(self):
        return self.pointer.value

    def ptr_range(self):
        """With it, Triton uses buffer instructions."""
        return self.array.nbytes

    def numpy(self):
        self.copy(ctypes.c_void_p(self.array.ctypes.data), self.pointer)
        return self.array

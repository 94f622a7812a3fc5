//! Arrays in the sense of `hipMallocArray`.

use std::ffi::c_void;

use crate::{api::*, get};

pub fn extent([width, height, depth]: [usize; 3]) -> hipExtent {
    hipExtent { width, height, depth }
}

/// `count` channels of the same size.
pub fn channels(count: usize, bits: i32, f: hipChannelFormatKind) -> hipChannelFormatDesc {
    let [x, y, z, w] = [0, 1, 2, 3].map(|channel| if channel < count { bits } else { 0 });
    hipChannelFormatDesc { x, y, z, w, f }
}

/// An array whose texels are each one `i32` or `f32`, or as large. It is never freed unless the test does so.
#[derive(Clone, Copy)]
pub struct Array {
    pub handle: hipArray_t,
    size: [usize; 3],
}

impl Array {
    /// A size of 0 is an axis that the array lacks.
    #[track_caller]
    pub fn new<T>(format: hipChannelFormatDesc, size: [usize; 3], flags: u32, texels: &[T]) -> Self {
        let handle = get(|out| hipMalloc3DArray(out, &format, extent(size), flags));
        let array = Self { handle, size: size.map(|count| count.max(1)) };
        assert_eq!(size_of_val(texels), 4 * array.size.iter().product::<usize>());
        let from = array.packed_at(texels.as_ptr().cast_mut().cast());
        hipMemcpy3D(&hipMemcpy3DParms { dstArray: handle, srcPtr: from, ..array.whole() }).unwrap();
        array
    }

    /// Of the integers from `first` on.
    #[track_caller]
    pub fn counting(size: [usize; 3], first: i32) -> Self {
        let texels: Vec<_> = (first..).take(size.iter().filter(|&&count| count > 0).product()).collect();
        Self::new(channels(1, 32, hipChannelFormatKindSigned), size, 0, &texels)
    }

    #[track_caller]
    pub fn read(self) -> Vec<i32> {
        let mut texels = vec![0; self.size.iter().product()];
        let to = self.packed_at(texels.as_mut_ptr().cast());
        hipMemcpy3D(&hipMemcpy3DParms { srcArray: self.handle, dstPtr: to, ..self.whole() }).unwrap();
        texels
    }

    pub fn resource(self) -> hipResourceDesc {
        let mut resource = hipResourceDesc { resType: hipResourceTypeArray, ..Default::default() };
        resource.res.array.array = self.handle;
        resource
    }

    fn whole(self) -> hipMemcpy3DParms {
        hipMemcpy3DParms { extent: extent(self.size), kind: hipMemcpyDefault, ..Default::default() }
    }

    fn packed_at(self, ptr: *mut c_void) -> hipPitchedPtr {
        hipPitchedPtr { ptr, pitch: 4 * self.size[0], xsize: self.size[0], ysize: self.size[1] }
    }
}

//! The calls that need the objects of another API. With no GPU, there is no driver to share those with.

use crate::boundary::error::Error;
use crate::prelude::*;

/// Declares only the first argument: a pointer, a handle or a count, which AMD's runtime refuses if it is zero.
macro_rules! unsupported {
    ($($objects:literal: $($call:ident)*;)*) => {
        $($(
            #[hip_api]
            fn $call(first: Address) -> Result<()> {
                first.check().and(Err(refusal($objects)))
            }
        )*)*

        #[cfg(test)]
        const TABLE: &[(&str, &[&str])] = &[$(($objects, &[$(stringify!($call)),*])),*];
    };
}

unsupported! {
    "OpenGL objects":
        hipGLGetDevices hipGraphicsGLRegisterBuffer hipGraphicsGLRegisterImage hipGraphicsUnregisterResource
        hipGraphicsMapResources hipGraphicsUnmapResources
        hipGraphicsResourceGetMappedPointer hipGraphicsSubResourceGetMappedArray;
    "External memory":
        hipImportExternalMemory hipDestroyExternalMemory
        hipExternalMemoryGetMappedBuffer hipExternalMemoryGetMappedMipmappedArray;
    "External semaphores":
        hipImportExternalSemaphore hipDestroyExternalSemaphore
        hipSignalExternalSemaphoresAsync hipWaitExternalSemaphoresAsync
        hipGraphAddExternalSemaphoresSignalNode hipGraphAddExternalSemaphoresWaitNode
        hipGraphExternalSemaphoresSignalNodeGetParams hipGraphExternalSemaphoresWaitNodeGetParams
        hipGraphExternalSemaphoresSignalNodeSetParams hipGraphExternalSemaphoresWaitNodeSetParams
        hipGraphExecExternalSemaphoresSignalNodeSetParams hipGraphExecExternalSemaphoresWaitNodeSetParams;
}

pub fn refusal(objects: &str) -> Error {
    hipErrorNotSupported.because(format!("{objects} cannot be shared with an emulated device")).announced()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_docs_list_exactly_these_calls() {
        let rows = super::TABLE.iter().map(|(objects, calls)| format!("| {objects} | `{}` |\n", calls.join("`, `")));
        let table = format!("| Objects | Calls |\n|---|---|\n{}\n", rows.collect::<String>());
        assert!(include_str!("../../../docs/runtime.md").contains(&table), "docs/runtime.md must have:\n\n{table}");
    }
}

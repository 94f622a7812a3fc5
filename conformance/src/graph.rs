//! Short forms of the calls that build, inspect and run graphs.

use std::ptr::null_mut;

use crate::{Buffer, Launch, api::*, get, host_function, stream};

/// A graph's handle. Each method fails the test if its call fails.
#[derive(Clone, Copy)]
pub struct Graph(pub hipGraph_t);

impl Graph {
    #[track_caller]
    pub fn create() -> Self {
        Self(get(|graph| hipGraphCreate(graph, 0)))
    }

    /// The graph of what `steps` enqueue on `stream`.
    #[track_caller]
    pub fn capture(stream: hipStream_t, steps: impl FnOnce()) -> Self {
        hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal).unwrap();
        steps();
        Self(get(|graph| hipStreamEndCapture(stream, graph)))
    }

    #[track_caller]
    pub fn cloned(self) -> Self {
        Self(get(|clone| hipGraphClone(clone, self.0)))
    }

    #[track_caller]
    pub fn add_empty(self, after: &[hipGraphNode_t]) -> hipGraphNode_t {
        get(|node| hipGraphAddEmptyNode(node, self.0, after.as_ptr(), after.len()))
    }

    #[track_caller]
    pub fn add_kernel(self, after: &[hipGraphNode_t], launch: Launch) -> hipGraphNode_t {
        get(|node| hipGraphAddKernelNode(node, self.0, after.as_ptr(), after.len(), &launch.parameters()))
    }

    #[track_caller]
    pub fn add_host(self, after: &[hipGraphNode_t], closure: impl Fn() + Sync + 'static) -> hipGraphNode_t {
        get(|node| hipGraphAddHostNode(node, self.0, after.as_ptr(), after.len(), &host_function(closure)))
    }

    #[track_caller]
    pub fn add_copy(self, after: &[hipGraphNode_t], to: Buffer, from: Buffer, kind: hipMemcpyKind) -> hipGraphNode_t {
        get(|node| {
            hipGraphAddMemcpyNode1D(node, self.0, after.as_ptr(), after.len(), to.address, from.address, to.bytes, kind)
        })
    }

    #[track_caller]
    pub fn nodes(self) -> Vec<hipGraphNode_t> {
        Self::list(|nodes, count| hipGraphGetNodes(self.0, nodes, count))
    }

    #[track_caller]
    pub fn roots(self) -> Vec<hipGraphNode_t> {
        Self::list(|nodes, count| hipGraphGetRootNodes(self.0, nodes, count))
    }

    #[track_caller]
    pub fn edge_count(self) -> usize {
        get(|count| hipGraphGetEdges(self.0, null_mut(), null_mut(), count))
    }

    /// The nodes that a call lists, after it has been asked for their number.
    #[track_caller]
    pub fn list(call: impl Fn(*mut hipGraphNode_t, *mut usize) -> hipError_t) -> Vec<hipGraphNode_t> {
        let mut count = get(|count| call(null_mut(), count));
        let mut nodes = vec![null_mut(); count];
        call(nodes.as_mut_ptr(), &mut count).unwrap();
        nodes
    }

    #[track_caller]
    pub fn instantiate(self) -> hipGraphExec_t {
        get(|executable| hipGraphInstantiate(executable, self.0, null_mut(), null_mut(), 0))
    }

    /// Instantiates the graph, launches it and waits for it.
    #[track_caller]
    pub fn run(self) {
        Self::run_executable(self.instantiate());
    }

    /// Launches an executable graph and waits for it.
    #[track_caller]
    pub fn run_executable(executable: hipGraphExec_t) {
        let stream = stream();
        hipGraphLaunch(executable, stream).unwrap();
        hipStreamSynchronize(stream).unwrap();
    }
}

//! User objects: one count of references, of which each graph may claim some.

use conformance::*;

const TOO_MANY: u32 = i32::MAX as u32 + 1;

/// A user object whose destructor counts its calls.
struct Object {
    handle: hipUserObject_t,
    destructions: Buffer,
}

impl Object {
    fn with_references(count: u32) -> Self {
        let destructions = Buffer::pageable(&[0]);
        let hipHostNodeParams { fn_, userData } =
            host_function(move || destructions.poke(0, destructions.peek()[0] + 1));
        let handle = get(|out| hipUserObjectCreate(out, userData, fn_, count, hipUserObjectNoDestructorSync.0));
        Self { handle, destructions }
    }

    /// An object whose only reference has been moved to a graph.
    fn owned_by(graph: Graph) -> Self {
        let object = Self::with_references(1);
        object.move_to(graph, 1);
        object
    }

    fn move_to(&self, graph: Graph, count: u32) {
        hipGraphRetainUserObject(graph.0, self.handle, count, hipGraphUserObjectMove.0).unwrap();
    }

    fn release(&self, count: u32) {
        hipUserObjectRelease(self.handle, count).unwrap();
    }

    #[track_caller]
    fn is_alive(&self) -> bool {
        let destructions = self.destructions.peek()[0];
        assert!(destructions <= 1, "destroyed {destructions} times");
        destructions == 0
    }

    /// Counts the references by releasing them all.
    fn remaining_references(self) -> usize {
        (0..100).take_while(|_| self.is_alive()).map(|_| self.release(1)).count()
    }
}

#[hip_test]
fn the_last_release_runs_the_destructor_at_once() {
    assert_eq!(Object::with_references(3).remaining_references(), 3);
}

#[hip_test]
fn references_are_retained_and_released_in_bulk() {
    let object = Object::with_references(2);
    hipUserObjectRetain(object.handle, 5).unwrap();
    object.release(4);
    assert_eq!(object.remaining_references(), 3);
}

#[hip_test]
fn releasing_more_than_there_are_does_nothing() {
    let object = Object::with_references(2);
    object.release(3);
    assert_eq!(object.remaining_references(), 2);
}

#[hip_test]
fn calls_on_a_dead_object_succeed_and_do_nothing() {
    let (graph, object) = (Graph::create(), Object::with_references(1));
    object.release(1);
    hipUserObjectRetain(object.handle, 1).unwrap();
    object.move_to(graph, 1);
    hipGraphReleaseUserObject(graph.0, object.handle, 1).unwrap();
    object.release(1);
    hipGraphDestroy(graph.0).unwrap();
    assert!(!object.is_alive());
}

#[hip_test]
fn creation_needs_a_destructor_a_count_and_its_one_flag() {
    let (destructor, flag) = (host_function(|| {}).fn_, hipUserObjectNoDestructorSync.0);
    for (out, destructor, count, flags) in [
        (null_mut(), destructor, 1, flag),
        (somewhere(), None, 1, flag),
        (somewhere(), destructor, 0, flag),
        (somewhere(), destructor, TOO_MANY, flag),
        (somewhere(), destructor, 1, 0),
    ] {
        assert_eq!(hipUserObjectCreate(out, null_mut(), destructor, count, flags), hipErrorInvalidValue);
    }
}

#[hip_test]
fn a_null_object_or_a_count_out_of_range_is_an_invalid_value() {
    let (graph, live) = (Graph::create().0, Object::with_references(1).handle);
    for (object, count) in [(null_mut(), 1), (live, 0), (live, TOO_MANY)] {
        assert_eq!(hipUserObjectRetain(object, count), hipErrorInvalidValue);
        assert_eq!(hipUserObjectRelease(object, count), hipErrorInvalidValue);
        assert_eq!(hipGraphRetainUserObject(graph, object, count, hipGraphUserObjectMove.0), hipErrorInvalidValue);
        assert_eq!(hipGraphReleaseUserObject(graph, object, count), hipErrorInvalidValue);
    }
}

#[hip_test]
fn a_null_graph_or_an_unknown_flag_is_an_invalid_value() {
    let object = Object::with_references(1).handle;
    assert_eq!(hipGraphRetainUserObject(null_mut(), object, 1, hipGraphUserObjectMove.0), hipErrorInvalidValue);
    assert_eq!(hipGraphReleaseUserObject(null_mut(), object, 1), hipErrorInvalidValue);
    assert_eq!(hipGraphRetainUserObject(Graph::create().0, object, 1, i32::MAX as u32), hipErrorInvalidValue);
}

#[hip_test]
fn retaining_for_a_graph_adds_references() {
    let object = Object::with_references(1);
    hipGraphRetainUserObject(Graph::create().0, object.handle, 2, 0).unwrap();
    assert_eq!(object.remaining_references(), 3);
}

#[hip_test]
fn moving_to_a_graph_adds_no_reference_however_many_it_claims() {
    let object = Object::with_references(2);
    object.move_to(Graph::create(), i32::MAX as u32);
    assert_eq!(object.remaining_references(), 2);
}

#[hip_test]
fn a_graph_releases_what_was_moved_to_it() {
    let graph = Graph::create();
    let object = Object::owned_by(graph);
    hipGraphReleaseUserObject(graph.0, object.handle, 1).unwrap();
    assert!(!object.is_alive());
}

#[hip_test]
fn a_graphs_release_lowers_its_claim() {
    let (graph, object) = (Graph::create(), Object::with_references(5));
    object.move_to(graph, 3);
    hipGraphReleaseUserObject(graph.0, object.handle, 2).unwrap();
    hipGraphDestroy(graph.0).unwrap();
    assert_eq!(object.remaining_references(), 2);
}

#[hip_test]
fn a_graph_cannot_release_more_than_there_are() {
    let (graph, object) = (Graph::create(), Object::with_references(1));
    object.move_to(graph, 8);
    hipGraphReleaseUserObject(graph.0, object.handle, 8).unwrap();
    assert_eq!(object.remaining_references(), 1);
}

#[hip_test]
fn a_graph_cannot_release_an_object_that_it_never_retained() {
    let object = Object::with_references(1);
    hipGraphReleaseUserObject(Graph::create().0, object.handle, 1).unwrap();
    assert!(object.is_alive());
}

#[hip_test]
fn destroying_a_graph_releases_its_claim() {
    let (graph, object) = (Graph::create(), Object::with_references(5));
    object.move_to(graph, 3);
    hipGraphDestroy(graph.0).unwrap();
    assert_eq!(object.remaining_references(), 2);
}

#[hip_test]
fn destroying_a_graph_that_claims_too_much_releases_nothing() {
    let (graph, object) = (Graph::create(), Object::with_references(2));
    object.move_to(graph, 3);
    hipGraphDestroy(graph.0).unwrap();
    assert_eq!(object.remaining_references(), 2);
}

#[hip_test]
fn graphs_forget_a_dead_object() {
    let graph = Graph::create();
    let object = Object::owned_by(graph);
    object.release(1);
    hipGraphDestroy(graph.0).unwrap();
    assert!(!object.is_alive());
}

#[hip_test]
fn each_clone_and_instantiation_adds_exactly_one_reference() {
    let (graph, object) = (Graph::create(), Object::with_references(3));
    object.move_to(graph, 3);
    graph.cloned();
    graph.instantiate();
    assert_eq!(object.remaining_references(), 5);
}

#[hip_test]
fn an_object_lives_until_its_graph_the_clone_and_the_executable_are_gone() {
    let graph = Graph::create();
    let object = Object::owned_by(graph);
    let (clone, executable) = (graph.cloned(), graph.instantiate());
    hipGraphDestroy(graph.0).unwrap();
    hipGraphDestroy(clone.0).unwrap();
    assert!(object.is_alive());
    hipGraphExecDestroy(executable).unwrap();
    assert!(!object.is_alive());
}

#[hip_test]
fn a_running_launch_keeps_an_object_alive() {
    let (graph, gate, stream) = (Graph::create(), Gate::closed(), stream());
    graph.add_kernel(&[], gate.kernel());
    let object = Object::owned_by(graph);
    let executable = graph.instantiate();
    hipGraphLaunch(executable, stream).unwrap();
    hipGraphExecDestroy(executable).unwrap();
    hipGraphDestroy(graph.0).unwrap();
    settle();
    assert!(object.is_alive());
    gate.open();
    hipStreamSynchronize(stream).unwrap();
    eventually(|| !object.is_alive());
}

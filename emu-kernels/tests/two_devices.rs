//! A process of its own, since the devices are chosen once.

use emu_kernels::{Gpu, Launch, MemoryKind};

#[test]
fn device_memory_and_graphs_stay_on_their_device() {
    // SAFETY: this is the only test of the process, and the runtime has not started.
    unsafe { std::env::set_var("HIPEMU_DEVICES", "mi210,mi300x") };
    let [first, second] = Gpu::all().unwrap()[..] else { panic!("expected two devices") };
    assert_eq!((second.ordinal(), second.model().name), (1, "mi300x"));

    let stream = second.stream();
    let (private, managed) = (first.zeroed::<u8>(1).unwrap(), first.allocate::<u8>(MemoryKind::Managed, 1).unwrap());
    let refusal = stream.launch(&Launch::fill(&private, 1).named("fill")).unwrap_err();
    assert_eq!(refusal.to_string(), "fill: binding 1 is memory of device 0, which device 1 cannot reach");
    stream.launch(&Launch::fill(&managed, 1)).unwrap();
    assert_eq!(stream.download(&managed), Ok(vec![1]));

    let refusal = stream.launch_graph(&first.graph().instantiate().unwrap()).unwrap_err();
    assert_eq!(refusal.to_string(), "a graph of device 0 cannot run on a stream of device 1");
}

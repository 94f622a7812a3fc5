use crate::{program, run_cleanly};

#[test]
fn a_drawing_has_a_cluster_for_each_graph() {
    let expected = r#"digraph dot {
subgraph cluster_1 {
  label=graph_1 style=dashed
  graph_1_node_0 [shape=octagon label="0\lKERNEL\lnamed(int&amp;)\l"]
  graph_1_node_1 [shape=trapezium label="1\lMEMCPY\l4 bytes DtoH\l"]
  graph_1_node_0 -> graph_1_node_1
}
subgraph cluster_0 {
  label=graph_0 style=dashed
  graph_0_node_2 [shape=rectangle label="2\lEMPTY\l"]
  graph_0_node_3 [shape=rectangle label="3\lGRAPH\lgraph_1\l"]
  graph_0_node_2 -> graph_0_node_3
}
}
"#;
    assert_eq!(run_cleanly(program("drawing").arg("0")), expected);
}

#[test]
fn flags_choose_the_details() {
    let kernel_params = run_cleanly(program("drawing").arg("4"));
    assert!(kernel_params.contains("gridDim: (3, 1, 1)") && !kernel_params.contains("srcPtr"), "{kernel_params}");
    let verbose = run_cleanly(program("drawing").arg("1"));
    assert!(["gridDim", "srcPtr", "cooperative"].iter().all(|detail| verbose.contains(detail)), "{verbose}");
}

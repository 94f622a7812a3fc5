//! Reports, traces and coverage as files.

use std::fs;
use std::process::Output;

use serde_json::{Value, json};

use crate::{FINDINGS_STATUS, program};

fn written(variable: &str, checks: &str) -> (Output, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = program("observed").env(variable, file.path()).env("HIPEMU_CHECK", checks).output().unwrap();
    (output, fs::read_to_string(file).unwrap())
}

#[test]
fn a_bad_access_is_dropped_and_its_repeats_fold_into_one_finding() {
    let (output, text) = written("HIPEMU_JSON", "memory");
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(FINDINGS_STATUS), &b"17 15\n"[..]));
    let findings = &serde_json::from_str::<Value>(&text).unwrap()["findings"];
    let summary = |it: &Value| json!([it["check"], it["line"], it["threads"][0], it["count"], it["notes"][0]["line"]]);
    let expected = json!(["memory", 11, [63, 0, 0], 3, 17]);
    assert_eq!(
        Vec::from_iter(findings.as_array().unwrap().iter().map(summary)),
        [expected.clone(), expected],
        "a read and a write"
    );
}

#[test]
fn sarif_has_each_finding_with_its_place() {
    let document: Value = serde_json::from_str(&written("HIPEMU_SARIF", "memory").1).unwrap();
    let result = &document["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(json!([result["ruleId"], place["region"]["startLine"]]), json!(["memory", 11]));
    assert!(place["artifactLocation"]["uri"].as_str().unwrap().ends_with("/hip/observed.hip"));
}

#[test]
fn coverage_counts_the_threads_that_run_each_line() {
    let (output, text) = written("HIPEMU_COVERAGE", "");
    assert!(output.status.success() && text.contains("/observed.hip\n"), "{text}");
    for line in ["DA:5,128\n", "DA:6,20\n", "DA:8,0\n", "DA:11,192\n"] {
        assert!(text.contains(line), "{line} is not in {text}");
    }
}

#[test]
fn the_trace_has_calls_and_kernels_and_an_arrow_between_streams() {
    let text = written("HIPEMU_TRACE", "").1;
    let events: Vec<Value> = serde_json::from_str(&format!("{}]", text.trim_end_matches([',', '\n']))).unwrap();
    let named =
        |name: &str| events.iter().find(|event| event["name"] == name).unwrap_or_else(|| panic!("{name} in {text}"));
    let (producer, consumer, time) =
        (named("produce(int*)"), named("consume(int*)"), |it: &Value| it.as_f64().unwrap());
    assert!(time(&named("hipMalloc")["ts"]) < time(&producer["ts"]));
    assert!(time(&producer["ts"]) + time(&producer["dur"]) <= time(&consumer["ts"]));
    let arrows = |phase: &'static str, at: &Value| {
        Vec::from_iter(events.iter().filter(|it| it["ph"] == phase && it["tid"] == at["tid"]).map(|it| &it["id"]))
    };
    assert!(arrows("s", producer).iter().any(|id| arrows("f", consumer).contains(id)), "{text}");
}

#[test]
fn a_file_that_cannot_be_written_stops_the_program_at_once() {
    let output = program("observed").env("HIPEMU_TRACE", "/absent/trace.json").output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write /absent/trace.json"));
}

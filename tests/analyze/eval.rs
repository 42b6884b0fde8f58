use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::SHORT;
use crate::fixtures::*;

fn eval(labels: &Path) -> Output {
    Command::new(BINARY).arg("eval").arg(&SHORT.path).arg(labels).output().unwrap()
}

/// Right, precision, recall and F1 at 1 s.
fn figures(output: &Output) -> String {
    assert!(output.status.success(), "{}", text(&output.stderr));
    let row = text(&output.stdout).lines().find_map(|line| line.trim().strip_prefix("1.0 s")).unwrap();
    row.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn it_takes_what_analyze_writes_and_what_a_spreadsheet_saves() {
    let folder = tempfile::tempdir().unwrap();
    let labels = folder.path().join("labels.csv");
    assert!(analyze(&SHORT.path, &["--csv", labels.to_str().unwrap()]).status.success());
    assert_eq!(figures(&eval(&labels)), "2 1.00 1.00 1.00");

    let (start_s, end_s) = SHORT.played[1];
    let typed = format!("\u{feff}Vereinsabend Süd\r\n\r\nStart;Ende\r\n0:{start_s:04.1};0:{end_s:04.1}\r\n;\r\n")
        .replace('.', ",");
    fs::write(&labels, typed.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()).unwrap();
    assert_eq!(figures(&eval(&labels)), "1 0.50 1.00 0.67");
    let picture = fs::read_to_string(folder.path().join("labels.timeline.svg")).unwrap();
    assert_eq!(["#2b6cb0\"><title>", "#e8710a\"><title>"].map(|bar| picture.matches(bar).count()), [2, 1]);
}

#[test]
fn labels_beyond_the_video_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let labels = folder.path().join("labels.csv");
    // A spreadsheet has taken 1:07 for an hour and seven minutes.
    fs::write(&labels, "start,end\n01:07:00,01:12:00\n").unwrap();
    let output = eval(&labels);
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("a rally at 1:07:00.0"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

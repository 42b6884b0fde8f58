//! Bad input gives one clear line, and loses nothing.

use std::process::{Command, Output};

use crate::SHORT;
use crate::fixtures::*;

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    let error = text(&output.stderr);
    assert_eq!((output.status.code(), text(&output.stdout), error.lines().count()), (Some(1), "", 1), "{error}");
    assert!(error.starts_with("error: ") && error.contains(cause), "{error}");
}

#[test]
fn files_that_are_no_video() {
    let folder = tempfile::tempdir().unwrap();
    let written = |name: &str, bytes: &[u8]| {
        std::fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name)
    };
    let picture = ffmpeg("", &SHORT.path, "-frames:v 1", "cover.png");
    let cases = [
        (folder.path().join("missing\n.mp4"), "No such file"),
        (folder.path().into(), "not a file"),
        (written("empty.mp4", b""), "empty"),
        (written("notes.mp4", b"These are the results of the final."), "not a video"),
        (written("unfinished.mp4", &std::fs::read(&SHORT.path).unwrap()[..50_000]), "not a video"),
        (ffmpeg("-f lavfi", "sine=d=1", "", "sound.m4a"), "no video"),
        (
            ffmpeg(
                "",
                picture,
                "-f lavfi -i sine=d=1 -map 0 -map 1 -c:v copy -disposition:v attached_pic",
                "covered.m4a",
            ),
            "no video",
        ),
    ];
    for (path, cause) in cases {
        assert_refused(&analyze(&path, &[]), cause);
    }
}

#[test]
fn no_ffmpeg() {
    assert_refused(
        &Command::new(BINARY).arg("analyze").arg(&SHORT.path).env("PATH", "").output().unwrap(),
        "install ffmpeg",
    );
}

#[test]
fn a_folder_without_models() {
    let output = Command::new(BINARY)
        .arg("analyze")
        .arg(&SHORT.path)
        .env("RALLYBOX_MODELS", scratch("nowhere"))
        .output()
        .unwrap();
    assert_refused(&output, "RALLYBOX_MODELS");
}

#[test]
fn a_video_with_no_table_says_so() {
    for (index, picture) in
        ["color=gray:s=640x360:d=3", "testsrc2=s=640x360:d=3", "smptebars=s=640x480:d=3", "mandelbrot=s=320x240"]
            .into_iter()
            .enumerate()
    {
        let output =
            analyze(&ffmpeg("-f lavfi", picture, "-t 3 -preset ultrafast", &format!("no table {index}.mp4")), &[]);
        assert!(
            output.status.success() && text(&output.stdout).starts_with("No table found"),
            "{picture}: {}",
            text(&output.stdout)
        );
        assert!(text(&output.stderr).contains("no table"));
    }
}

#[test]
fn the_video_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (video, link) = (folder.path().join("match.mp4"), folder.path().join("link.mp4"));
    std::fs::copy(&SHORT.path, &video).unwrap();
    std::os::unix::fs::symlink(&video, &link).unwrap();
    for (flag, output) in [("--csv", &video), ("--overlay", &link)] {
        assert_refused(&analyze(&video, &[flag, output.to_str().unwrap()]), "overwritten");
    }
    assert_eq!(std::fs::read(&video).unwrap(), std::fs::read(&SHORT.path).unwrap());
}

#[test]
fn an_output_that_cannot_be_written_is_refused_and_leaves_others_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("rallies.csv");
    std::fs::write(&csv, "from yesterday").unwrap();
    for (overlay, cause) in [("no/such/folder.mp4", "cannot write"), ("overlay.txt", ".mp4")] {
        let overlay = folder.path().join(overlay);
        assert_refused(
            &analyze(&SHORT.path, &["--csv", csv.to_str().unwrap(), "--overlay", overlay.to_str().unwrap()]),
            cause,
        );
    }
    assert_refused(&analyze(&SHORT.path, &["--csv", "/dev/full"]), "No space left");
    assert_eq!(
        (std::fs::read_to_string(&csv).unwrap().as_str(), std::fs::read_dir(&folder).unwrap().count()),
        ("from yesterday", 1)
    );
}

#[test]
fn wrong_usage_exits_with_2() {
    for arguments in [
        &["analyze"][..],
        &["analyze", "a.mp4", "--jsno"],
        &["analyze", "--jsno", "a.mp4"],
        &["demo", "--points", "0"],
        &[],
    ] {
        assert_eq!(Command::new(BINARY).args(arguments).output().unwrap().status.code(), Some(2), "{arguments:?}");
    }
}

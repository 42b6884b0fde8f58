use std::path::Path;
use std::sync::LazyLock;

use rallybox::sim::{Style, Viewpoint};

use crate::fixtures::recordings::{chapters, cut, cut_ok, decode, facts, number};
use crate::fixtures::{Span, Video, analyze, events, ffmpeg, film, hall, rallies, text};

/// With a sound whose level rises with the time, so that each moment of a cut says where it came from.
static MATCH: LazyLock<(Video, Vec<Span>)> = LazyLock::new(|| {
    let silent = film("cut silent", hall(11, 2, Style::BRISK, Viewpoint::CORNER));
    let path = ffmpeg(
        "-f lavfi -i aevalsrc=t/100*sin(2*PI*500*t):s=8000",
        &silent.path,
        "-c:v copy -c:a aac -shortest",
        "cut sound.mp4",
    );
    let found = rallies(&events(&analyze(&path, &["--json"])));
    assert_eq!(found.len(), silent.played.len());
    (Video { path, ..silent }, found)
});

/// The source's time at `at_s` of a cut, by the sound.
fn heard_s(video: &Path, at_s: f64) -> f64 {
    let sound = decode(video, "-vn -ar 8000 -f f32le");
    let samples = sound.as_chunks::<4>().0[(8000.0 * (at_s - 0.1)) as usize..][..1600].iter();
    100.0 * (2.0 * samples.map(|sample| f64::from(f32::from_le_bytes(*sample)).powi(2)).sum::<f64>() / 1600.0).sqrt()
}

fn picture(video: &Path, at_s: f64) -> Vec<u8> {
    decode(video, &format!("-ss {at_s} -frames:v 1 -vf scale=160:90 -pix_fmt gray -f rawvideo"))
}

#[track_caller]
fn assert_shows(cut: &Path, at_s: f64, source_s: f64) {
    let seen = picture(cut, at_s);
    let difference = |shift_s: f64| -> u32 {
        picture(&MATCH.0.path, source_s + shift_s)
            .iter()
            .zip(&seen)
            .map(|(a, b)| u32::from(a.abs_diff(*b).saturating_sub(6)))
            .sum()
    };
    assert!(difference(0.0) < difference(-0.3).min(difference(0.3)), "the picture at {at_s} s");
    assert!(
        (heard_s(cut, at_s) - source_s).abs() < 0.3,
        "the sound at {at_s} s is from {} s, not {source_s} s",
        heard_s(cut, at_s)
    );
}

#[test]
fn the_rallies_are_joined_with_their_sound_and_a_chapter_each() {
    let (folder, (video, found)) = (tempfile::tempdir().unwrap(), &*MATCH);
    let output = cut_ok(&video.path, &folder.path().join("it's: 100%.mp4"), &["--before", "1", "--after", "0.5"]);
    let (chapters, lengths) = (chapters(&output), [0, 1].map(|rally| found[rally].1 - found[rally].0 + 1.5));
    assert!(chapters.len() == 2 && (chapters[1].0 - lengths[0]).abs() < 0.05, "{chapters:?}");
    assert!((number(&facts(&output)["format"]["duration"]) - lengths[0] - lengths[1]).abs() < 0.15);
    for ((start_s, _), (serve_s, _)) in chapters.iter().zip(found) {
        assert_shows(&output, start_s + 1.5, serve_s + 0.5);
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_span_gives_its_own_rallies_or_all_of_itself_from_any_container() {
    let (folder, (video, found)) = (tempfile::tempdir().unwrap(), &*MATCH);
    let from = format!("0:{:04.1}", found[0].1 + 1.0);
    for source in [video.path.clone(), ffmpeg("", &video.path, "-c copy -output_ts_offset 77", "cut late.mkv")] {
        cut_ok(&source, &folder.path().join("point.mp4"), &["--each", "--from", &from, "--overwrite"]);
        assert_shows(&folder.path().join("point-001.mp4"), 2.5, found[1].0 + 0.5);
        assert!(!folder.path().join("point-002.mp4").exists());
    }
    let whole = cut_ok(
        &video.path,
        &folder.path().join("whole.mp4"),
        &["--whole", "--from", "1.5", "--to", &found[1].1.to_string()],
    );
    assert!((number(&facts(&whole)["format"]["duration"]) + 1.5 - found[1].1).abs() < 0.2);
    assert_shows(&whole, found[1].0 - 1.0, found[1].0 + 0.5);
}

#[test]
fn the_input_is_never_the_output() {
    let outcome = cut(&MATCH.0.path, &MATCH.0.path, &["--overwrite"]);
    assert!(!outcome.status.success() && text(&outcome.stderr).contains("named twice"));
}

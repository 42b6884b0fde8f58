//! The rules of `docs/storage.md`, by leaving on disk what each allows.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rallybox::store::Note;

use crate::fixtures::recordings::{cut_ok, files, files_ending, listed, session_names, stamps};
use crate::hall::{Hall, NO_LIMITS, SATURDAY, booted};

fn append(path: &Path, bytes: &[u8]) {
    OpenOptions::new().append(true).open(path).unwrap().write_all(bytes).unwrap();
}

#[track_caller]
fn assert_finished(store: &Path) {
    let hidden: Vec<_> =
        files(store).into_iter().filter(|file| file.file_name().unwrap().to_str().unwrap().starts_with('.')).collect();
    assert_eq!((hidden, files_ending(store, ".mp4").len()), (vec![], listed(store).len()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_next_start_finishes_whatever_was_under_way(
        rallies in prop::collection::vec((1..5i64, 1..4i64, any::<bool>(), any::<bool>()), 1..4),
        tail_s in 1..4i64, in_rally: bool, half_made: bool, junk in prop::collection::vec(any::<u8>(), 0..90),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (mut hall, mut played) = (Hall::open(folder.path(), booted(SATURDAY), NO_LIMITS), vec![]);
        for (pause_s, rally_s, new_session, settles) in rallies {
            hall.settles = settles;
            hall.play(pause_s, rally_s);
            played.push((hall.time - 1000 * rally_s, hall.time));
            if new_session {
                hall.note(Note::NewSession);
            }
        }
        hall.settles = false;
        if in_rally {
            hall.serve();
            played.push((hall.time, hall.time + 1000 * tail_s));
        }
        hall.film(tail_s);
        if let Some(job) = hall.store.next_clip().unwrap().filter(|_| half_made) {
            job.run().unwrap();
        }
        let cut_at = hall.time;
        drop(hall);
        for end in [".h264", ".jsonl"] {
            append(files_ending(folder.path(), end).last().unwrap(), &junk);
        }

        Hall::open(folder.path(), None, NO_LIMITS).switch_off();
        assert_finished(folder.path());
        let rows = listed(folder.path());
        prop_assert_eq!(rows.len(), played.len());
        for (row, (start, end)) in rows.iter().zip(played) {
            let shown = stamps(row["path"].as_ref());
            prop_assert!(shown[0] <= (start - 2000).max(0) && shown[shown.len() - 1] + 34 >= (end + 1500).min(cut_at), "{row:?}");
            prop_assert_eq!(row["cut"] == "true", in_rally && end == cut_at);
        }
    }
}

#[test]
fn a_rename_that_was_cut_short_is_finished_and_a_stillborn_session_is_removed() {
    let folder = tempfile::tempdir().unwrap();
    let mut hall = Hall::open(folder.path(), None, NO_LIMITS);
    hall.play(5, 3);
    hall.film(3);
    hall.boot = booted(SATURDAY);
    hall.store.patrol(hall.now()).unwrap();
    drop(hall);
    let stillborn = folder.path().join("000002 Table 7 time unknown");
    fs::create_dir(&stillborn).unwrap();
    fs::write(stillborn.join("session.jsonl"), "{\"sess").unwrap();

    Hall::open(folder.path(), None, NO_LIMITS).switch_off();
    assert_eq!(session_names(folder.path()), ["000001 Table 7 2027-01-02 14.00"]);
    assert_eq!(listed(folder.path())[0]["time"], "2027-01-02 14:00:05");
    assert_finished(folder.path());
}

/// `format-1` was written by the first release, from stamped frames, and cut off in its second rally.
#[test]
fn a_store_of_format_1_opens_whole() {
    let (folder, fixture) =
        (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store/format-1"));
    let store = folder.path().join("store");
    assert!(std::process::Command::new("cp").arg("-r").args([&fixture, &store]).status().unwrap().success());
    assert_eq!(
        stamps(&cut_ok(&store, &folder.path().join("all.mp4"), &["--whole"])),
        (0..330).map(|frame| frame * 100 / 3).collect::<Vec<_>>()
    );
    Hall::open(&store, None, NO_LIMITS).switch_off();
    let rows: Vec<_> =
        listed(&store).iter().map(|row| format!("{} {} {}", row["time"], row["kept"], row["cut"])).collect();
    assert_eq!(rows, ["2027-01-02 14:00:03 true false", "2027-01-02 14:00:09 false true"]);
}

use rallybox::store::{BootTime, Note, Store};

use crate::fixtures::recordings::{files_ending, listed, session_names, stamps};
use crate::hall::{Hall, NO_LIMITS, SATURDAY, booted, identity};

#[test]
fn a_time_learnt_late_corrects_its_own_boot_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    for boot in ["yesterday", "today"] {
        let mut hall = Hall::open_as(folder.path(), identity("Table 7", boot), None, NO_LIMITS);
        hall.play(5, 3);
        hall.switch_off();
    }
    let mut hall = Hall::open_as(folder.path(), identity("Table 7", "today"), None, NO_LIMITS);
    hall.time = 1_800_000;
    hall.play(5, 3);
    hall.film(1);
    hall.boot = Some(BootTime { unix_ms: SATURDAY, told: true });
    hall.play(5, 3);
    let told = hall.boot;
    hall.switch_off();

    let names = ["000001 Table 7 time unknown", "000002 Table 7 2027-01-02 14.00", "000003 Table 7 2027-01-02 14.30"];
    assert_eq!(session_names(folder.path()), names);
    let times: Vec<_> = listed(folder.path()).iter().map(|row| row["time"].clone()).collect();
    assert_eq!(times, ["unknown", "2027-01-02 14:00:05", "2027-01-02 14:30:05", "2027-01-02 14:30:14"]);
    assert_eq!(Store::open(folder.path(), identity("Table 7", "today"), NO_LIMITS).unwrap().boot_time(), told);
}

#[test]
fn any_name_is_valid_on_fat_and_stays_text_in_a_spreadsheet() {
    let folder = tempfile::tempdir().unwrap();
    let mut hall = Hall::open_as(folder.path(), identity("=Süd/../\"7\": *?;=1", "boot"), booted(SATURDAY), NO_LIMITS);
    hall.play(5, 3);
    hall.switch_off();
    assert_eq!(session_names(folder.path()), ["000001 =Süd_..__7__ __;=1 2027-01-02 14.00"]);
    assert_eq!(listed(folder.path())[0]["box"], "'=Süd/../\"7\": *?,=1");
    assert!(std::fs::read(&files_ending(folder.path(), ".csv")[0]).unwrap().starts_with("\u{feff}rally,".as_bytes()));
}

#[test]
fn a_clip_is_whole_on_either_side_of_a_new_session_and_a_false_start_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut hall = Hall::open(folder.path(), booted(SATURDAY), NO_LIMITS);
    hall.film(2);
    hall.serve();
    hall.note(Note::Abort { rally: 1 });
    hall.play(8, 3);
    hall.note(Note::NewSession);
    hall.play(3, 2);
    hall.play(342, 2);
    hall.film(3);

    let rows = listed(folder.path());
    let shown: Vec<_> =
        rows.iter().map(|row| stamps(row["path"].as_ref())).map(|ms| (ms[0], ms[ms.len() - 1], ms.len())).collect();
    assert_eq!(shown[..2], [(7000, 14_966, 240), (13_000, 19_966, 210)]);
    assert_eq!(shown[2], (117_000, 3966, 210), "the stamps wrap after two minutes");
    assert!(rows.iter().all(|row| row["file"] == "rally-0001.mp4" && row["serve_in_file_s"] == "3.0"));
    assert!(session_names(folder.path())[2].ends_with("14.06"), "play after a long wait is filed under its own time");
}

//! What systemd relies on.

use std::os::unix::net::UnixDatagram;
use std::process::Stdio;

use rustix::process::Signal;

use crate::SHORT;
use crate::fixtures::text;
use crate::pty::PATIENCE;
use crate::rig::Rig;

#[test]
fn it_is_ready_and_feeds_the_watchdog_without_a_camera() {
    let mut rig = Rig::new();
    let (path, mut message) = (rig.file("notify"), [0; 64]);
    let systemd = UnixDatagram::bind(&path).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut next = || systemd.recv(&mut message).map(|length| text(&message[..length]).trim().to_owned()).unwrap();
    let camera = rig.file("video0");
    std::os::unix::fs::symlink("/dev/null", &camera).unwrap();
    rig.start_with(camera, |command| _ = command.env("NOTIFY_SOCKET", &path).env("WATCHDOG_USEC", "400000"));
    assert_eq!([next(), next(), next()], ["READY=1", "WATCHDOG=1", "WATCHDOG=1"]);
    rig.expect("STATE,FAULT");
    rig.signal(Signal::TERM);
    while next() != "STOPPING=1" {}
    assert!(rig.finish().success());
    assert!(!rig.file("status.sock").exists());
}

#[test]
fn signals_go_on_when_nobody_reads_the_output_or_the_log() {
    let mut rig = Rig::new();
    let (_reader, mut full) = std::io::pipe().unwrap();
    let size = rustix::pipe::fcntl_getpipe_size(&full).unwrap();
    std::io::Write::write_all(&mut full, &vec![b'\n'; size]).unwrap();
    rig.start_with(&SHORT.path, |command| _ = command.stdout(full.try_clone().unwrap()).stderr(full));
    rig.expect("END");
    rig.signal(Signal::TERM);
    assert!(rig.finish().success());
}

#[test]
fn a_bad_configuration_or_a_missing_file_is_refused_in_one_line() {
    let rig = Rig::new();
    let refusal = |arguments: &[&str]| {
        let output = rig.command("run").args(arguments).stdin(Stdio::null()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        text(&output.stderr).lines().last().unwrap().to_owned()
    };
    assert!(refusal(&["--source", "no such match.mp4", "--serial", "none"]).contains("No such file"));
    std::fs::write(rig.file("rallybox.toml"), "[camera]\nrotate = 45").unwrap();
    assert!(refusal(&[]).ends_with("line 2: rotate = 45: expected 0, 90, 180 or 270"), "{}", refusal(&[]));
}

//! Any file that ffmpeg reads gives the same rallies as a plain 720p30 copy.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::SHORT;
use crate::fixtures::*;

static PLAIN: LazyLock<Vec<Span>> = LazyLock::new(|| rallies(&events(&analyze(&SHORT.path, &["--json"]))));

#[track_caller]
fn assert_as_plain(video: &Path) {
    let output = analyze(video, &["--json"]);
    assert_same(&rallies(&events(&output)), &PLAIN, 0.4);
    assert_eq!(text(&output.stderr), "");
}

macro_rules! same_rallies {
    ($($name:ident . $extension:ident: $arguments:literal,)*) => {$(
        #[test]
        fn $name() {
            assert_as_plain(&ffmpeg("", &SHORT.path, $arguments, concat!(stringify!($name), ".", stringify!($extension))));
        }
    )*};
}

same_rallies! {
    portrait.mp4: "-vf scale=1080:-2,pad=1080:1920:0:600:gray -preset ultrafast",
    portrait_with_the_table_low.mp4: "-vf scale=720:-2,pad=720:1280:0:850 -preset ultrafast",
    variable_rate.mkv: "-vf select='mod(n,7)*mod(n,11)' -vsync vfr -preset ultrafast",
    repeated_frames.mp4: "-vf fps=25,fps=30 -preset veryfast",
    at_25_fps.mp4: "-vf fps=25 -preset ultrafast",
    at_50_fps.mp4: "-vf fps=50,scale=960:-2 -preset ultrafast",
    at_120_fps.mp4: "-vf fps=120,scale=960:-2 -preset ultrafast",
    interlaced.ts: "-vf fps=60,setpts=PTS,tinterlace=interleave_top,setfield=tff -c:v mpeg2video -q:v 3 -flags +ildct+ilme",
    ten_bit_hevc.mov: "-vf scale=768:-2 -c:v libx265 -pix_fmt yuv420p10le -preset ultrafast -crf 22 -x265-params log-level=error",
    in_4k.mp4: "-vf scale=3840:2160:flags=neighbor -preset ultrafast",
    late_first_timestamp.mkv: "-c copy -output_ts_offset 3600",
    wide_pixels.mpg: "-vf scale=720:576,setsar=64/45 -c:v mpeg2video -q:v 3",
    odd_sized_full_range_jpeg.avi: "-vf scale=853:481,setsar=1 -c:v mjpeg -pix_fmt yuvj444p -q:v 4",
    with_longer_sound.mkv: "-f lavfi -i sine=d=40 -c:v copy -c:a mp2",
}

#[test]
fn rotated_by_metadata() {
    let lying = ffmpeg("", &SHORT.path, "-vf transpose=clock -preset ultrafast", "lying.mp4");
    assert_as_plain(&ffmpeg("", lying, "-c copy -metadata:s:v rotate=90", "rotated.mp4"));
}

#[test]
fn awkward_names() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["final: set 1 (Süd).mp4", "-v.mp4", "--semi final.mp4", "concat:a|b %d.mp4"] {
        std::fs::copy(&SHORT.path, folder.path().join(name)).unwrap();
        let output = Command::new(BINARY).current_dir(&folder).args(["analyze", name, "--json"]).output().unwrap();
        assert_eq!(rallies(&events(&output)), *PLAIN, "{name}");
    }
}

#[test]
fn a_file_that_breaks_off_gives_the_rallies_so_far_and_a_warning() {
    for (name, muxing) in [("broken.mp4", "-movflags +faststart"), ("broken.mkv", ""), ("broken.avi", "")] {
        let whole = std::fs::read(ffmpeg("", &SHORT.path, &format!("-c copy {muxing}"), name)).unwrap();
        let head = ffmpeg("", &SHORT.path, &format!("-c copy -t {} {muxing}", SHORT.played[1].0), name);
        let kept = std::fs::metadata(&head).unwrap().len() as usize;
        std::fs::write(&head, &whole[..kept]).unwrap();
        let output = analyze(&head, &["--json"]);
        assert_same(&rallies(&events(&output))[..1], &PLAIN[..1], 0.1);
        let warning = text(&output.stderr);
        assert!(
            warning.starts_with("warning: ") && warning.contains("breaks off") && warning.lines().count() == 1,
            "{name}: {warning}"
        );
    }
}

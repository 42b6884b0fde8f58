//! Findings about the machine itself.

use std::path::Path;

use super::finding::{Finding, Verdict};
use crate::child::Supervised;
use crate::config::StoreConfig;
use crate::ffmpeg;
use crate::live::{Fault, Status};
use crate::store::{MountGuard, Space};

const ROOMY_GB: f64 = 2.0;

pub fn ffmpeg() -> Finding {
    const SUBJECT: &str = "ffmpeg";
    let version = || -> anyhow::Result<String> {
        let (_child, output) = Supervised::spawn_piped(ffmpeg::command("ffmpeg").arg("-version"))?;
        let text = std::io::read_to_string(output)?;
        Ok(text.split_whitespace().take(3).collect::<Vec<_>>().join(" "))
    };
    match version() {
        Ok(version) if !version.is_empty() => Verdict::Ok.on(SUBJECT, version),
        Ok(_) => Verdict::Fail.on(SUBJECT, "it does not run").advising("Run: sudo apt reinstall ffmpeg"),
        Err(error) => Verdict::Fail.on(SUBJECT, error).advising("Video files cannot be read or written without it."),
    }
}

/// `as_this_user` is false for the service's folder, which this user need not be allowed to write.
pub fn storage(status: &Status, as_this_user: bool) -> Finding {
    const SUBJECT: &str = "storage";
    const ADVICE: &str =
        "Plug the stick in and mount it, make room on it, or set `dir` under [store] to another folder.";
    let Some(folder) = &status.store else { return Verdict::Skip.on(SUBJECT, "recording is turned off") };
    if let Some(why) = status.fault(Fault::Recording) {
        return Verdict::Fail.on(SUBJECT, why).advising(ADVICE);
    }
    let free_bytes = || -> anyhow::Result<u64> {
        MountGuard::default().check(folder)?;
        // `run` makes the folder, and for the default one also those above it.
        let whole = std::path::absolute(folder)?;
        let reach = if *folder == StoreConfig::default().folder() { usize::MAX } else { 2 };
        let nearest = whole.ancestors().take(reach).find(|part| part.exists()).unwrap_or(folder);
        if as_this_user {
            tempfile::tempfile_in(nearest).map_err(|error| std::io::Error::from(error.kind()))?;
        }
        Ok(Space::of(nearest)?.free)
    };
    let free_gb = match free_bytes() {
        Ok(bytes) => bytes as f64 / 1e9,
        Err(why) => return Verdict::Fail.on(SUBJECT, format!("{}: {why}", folder.display())).advising(ADVICE),
    };
    let fact =
        format!("{free_gb:.1} GB free at {}", std::path::absolute(folder).unwrap_or_else(|_| folder.into()).display());
    // A store that is rolling keeps the disk nearly full.
    if free_gb < ROOMY_GB && !status.recording {
        Verdict::Warn.on(SUBJECT, fact).advising("Free some space, or use a larger card or stick.")
    } else {
        Verdict::Ok.on(SUBJECT, fact)
    }
}

/// A Pi's firmware reports a sagging supply through the `rpi_volt` monitor. `root` is `/`, except in tests.
pub fn power(root: &Path) -> Finding {
    const SUBJECT: &str = "power";
    let read =
        |monitor: &Path, file: &str| std::fs::read_to_string(monitor.join(file)).unwrap_or_default().trim().to_owned();
    let mut monitors =
        std::fs::read_dir(root.join("sys/class/hwmon")).into_iter().flatten().flatten().map(|entry| entry.path());
    match monitors
        .find(|monitor| read(monitor, "name") == "rpi_volt")
        .map(|monitor| read(&monitor, "in0_lcrit_alarm"))
        .as_deref()
    {
        Some("0") => Verdict::Ok.on(SUBJECT, "no under-voltage"),
        Some("1") => Verdict::Fail.on(SUBJECT, "under-voltage").advising(
            "Use the official supply (3 A for a Pi 4, 5 A for a Pi 5) and no extension lead on its 5 V side.",
        ),
        _ => Verdict::Skip.on(SUBJECT, "this machine does not report under-voltage"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn under_voltage_is_read_from_the_pi_s_own_monitor() {
        let root = tempfile::tempdir().unwrap();
        let monitor = |folder: &str, name: &str, alarm: &str| {
            let folder = root.path().join("sys/class/hwmon").join(folder);
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join("name"), name).unwrap();
            std::fs::write(folder.join("in0_lcrit_alarm"), alarm).unwrap();
            power(root.path()).verdict
        };
        assert_eq!(monitor("hwmon0", "cpu_thermal\n", "1\n"), Verdict::Skip);
        assert_eq!(monitor("hwmon1", "rpi_volt\n", "0\n"), Verdict::Ok);
        assert_eq!(monitor("hwmon1", "rpi_volt\n", "1\n"), Verdict::Fail);
    }
}

//! Which camera the user means.

use std::path::PathBuf;
use std::str::FromStr;

use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Source {
    /// A USB camera if there is one, and otherwise the Pi's own.
    #[default]
    Auto,
    Csi,
    Webcam(u32),
    Device(PathBuf),
    File(PathBuf),
}

impl FromStr for Source {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const ALLOWED: &str = "expected auto, csi, webcam:0, a device such as /dev/video0, or a video file";
        let path = PathBuf::from(text);
        Ok(match text {
            "" => return Err(ALLOWED),
            "auto" => Self::Auto,
            "csi" => Self::Csi,
            _ if path.is_file() => Self::File(path),
            _ if text.starts_with("webcam:") => Self::Webcam(text["webcam:".len()..].parse().map_err(|_| ALLOWED)?),
            // A camera need not be plugged in yet, so its path need not exist.
            _ if path.starts_with("/dev") || path.canonicalize().is_ok_and(|real| real.starts_with("/dev")) => {
                Self::Device(path)
            }
            _ => Self::File(path),
        })
    }
}

impl TryFrom<String> for Source {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

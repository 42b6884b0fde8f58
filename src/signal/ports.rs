//! Which serial port to use, as adapters come, go and change their names.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;
use serialport::{SerialPortType, UsbPortInfo};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Port {
    /// A USB adapter if there is one, and otherwise a Pi's header UART.
    Auto,
    None,
    Path(PathBuf),
}

impl Port {
    /// On a laptop, a USB serial device may be anything, and opening it may reset it.
    pub fn for_this_machine() -> Self {
        if pi_model().is_some() { Self::Auto } else { Self::None }
    }
}

impl FromStr for Port {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            _ if text.contains('/') || Path::new(text).exists() => Ok(Self::Path(text.into())),
            _ => Err("expected auto, none, or a device such as /dev/ttyUSB0"),
        }
    }
}

impl TryFrom<String> for Port {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

type Adapter = (PathBuf, UsbPortInfo);

pub struct PortFinder {
    port: Port,
    /// The adapter last used.
    known: Option<Adapter>,
}

impl PortFinder {
    pub fn new(port: Port) -> Self {
        Self { port, known: None }
    }

    /// The device to use now.
    pub fn find(&mut self) -> Option<PathBuf> {
        let listed = serialport::available_ports().unwrap_or_default().into_iter();
        let mut adapters: Vec<Adapter> = listed
            .filter_map(|port| {
                if let SerialPortType::UsbPort(usb) = port.port_type {
                    Some((port.port_name.into(), usb))
                } else {
                    None
                }
            })
            .collect();
        adapters.sort_by(|a, b| a.0.cmp(&b.0));
        self.choose(adapters).or_else(|| match &self.port {
            // The name of an adapter that has gone may since have been given to some other device.
            Port::Path(path) => Some(path.clone()).filter(|path| self.known.is_none() || path.is_symlink()),
            Port::Auto if self.known.is_none() => {
                header_uart().filter(|uart| uart.exists() && !has_login_console(uart, Path::new("/")))
            }
            _ => None,
        })
    }

    fn choose(&mut self, adapters: Vec<Adapter>) -> Option<PathBuf> {
        let likeness = |(path, usb): &Adapter| {
            let named = matches!(&self.port, Port::Path(named) if named == path || named.canonicalize().is_ok_and(|real| real == *path));
            let known = self.known.as_ref();
            let same_device = known.is_some_and(|(_, known)| {
                (known.vid, known.pid, &known.serial_number) == (usb.vid, usb.pid, &usb.serial_number)
            });
            (same_device, known.is_some_and(|(known, _)| known == path), named)
        };
        let allowed = |adapter: &Adapter| self.port == Port::Auto || likeness(adapter).0 || likeness(adapter).2;
        let chosen = adapters.into_iter().rev().filter(allowed).max_by_key(likeness)?;
        Some(self.known.insert(chosen).0.clone())
    }
}

/// The board's name, if it is a Raspberry Pi.
pub fn pi_model() -> Option<String> {
    let model = std::fs::read_to_string("/sys/firmware/devicetree/base/model").ok()?;
    Some(model.trim_end_matches('\0').to_owned()).filter(|model| model.starts_with("Raspberry Pi"))
}

/// On a Pi 5, `serial0` is the debug connector.
pub fn header_uart() -> Option<PathBuf> {
    Some(if pi_model()?.starts_with("Raspberry Pi 5") { "/dev/ttyAMA0" } else { "/dev/serial0" }.into())
}

/// Whether the kernel or a login prompt uses this port too. `root` is `/`, except in tests.
pub fn has_login_console(port: &Path, root: &Path) -> bool {
    let real = port.canonicalize().unwrap_or_else(|_| port.into());
    let name = real.file_name().unwrap_or_default().display().to_string();
    let consoles = std::fs::read_to_string(root.join("sys/class/tty/console/active")).unwrap_or_default();
    consoles.split_whitespace().any(|console| console == name)
        || root.join(format!("run/systemd/units/invocation:serial-getty@{name}.service")).is_symlink()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adapter(path: &str, serial_number: &str) -> Adapter {
        (
            path.into(),
            UsbPortInfo {
                vid: 1,
                pid: 2,
                serial_number: Some(serial_number.into()),
                manufacturer: None,
                product: None,
            },
        )
    }

    #[test]
    fn an_adapter_is_followed_to_its_new_name() {
        for port in [Port::Auto, Port::Path("/dev/ttyUSB0".into())] {
            let mut finder = PortFinder::new(port);
            assert_eq!(
                finder.choose(vec![adapter("/dev/ttyUSB0", "ours"), adapter("/dev/ttyUSB1", "other")]),
                Some("/dev/ttyUSB0".into())
            );
            assert_eq!(
                finder.choose(vec![adapter("/dev/ttyUSB0", "other"), adapter("/dev/ttyUSB2", "ours")]),
                Some("/dev/ttyUSB2".into())
            );
        }
        assert_eq!(
            PortFinder::new(Port::Path("/dev/ttyAMA0".into())).choose(vec![adapter("/dev/ttyUSB0", "other")]),
            None
        );
    }

    #[test]
    fn a_console_is_seen_from_the_kernel_s_list_or_from_its_getty() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["sys/class/tty/console", "run/systemd/units"] {
            std::fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        std::fs::write(root.path().join("sys/class/tty/console/active"), "ttyAMA10 tty1\n").unwrap();
        std::os::unix::fs::symlink("1234", root.path().join("run/systemd/units/invocation:serial-getty@ttyS9.service"))
            .unwrap();
        assert_eq!(
            ["/dev/ttyAMA10", "/dev/ttyS9", "/dev/ttyAMA1"].map(|port| has_login_console(Path::new(port), root.path())),
            [true, true, false]
        );
    }
}

//! Standard error: log lines, and a progress line that they do not trample.

use std::io::Write;
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use log::Level;

static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Standard error, for whole lines.
pub struct AboveProgress;

impl Write for AboveProgress {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        SCREEN.suspend(|| std::io::stderr().write(line))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn start_logging(target: impl Write + Send + 'static) {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("RALLYBOX_LOG", "rallybox=info"))
        .format(|line, record| match record.level() {
            Level::Error => writeln!(line, "error: {}", record.args()),
            Level::Warn => writeln!(line, "warning: {}", record.args()),
            _ => writeln!(line, "{}", record.args()),
        })
        .target(env_logger::Target::Pipe(Box::new(target)))
        .init();
}

/// A line that is shown only on a terminal, and cleared when it is dropped.
pub fn line(length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("templates are constants").progress_chars("=> ");
    SCREEN.add(
        length
            .map_or_else(ProgressBar::no_length, ProgressBar::new)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear),
    )
}

/// Prints a line on standard output.
pub fn print(line: std::fmt::Arguments<'_>) -> std::io::Result<()> {
    SCREEN.suspend(|| writeln!(std::io::stdout(), "{line}"))
}

//! The command line: a file for each subcommand, and what they share.

mod analyze;
mod demo;
mod output;
mod progress;
mod summary;
mod video_writer;
mod watcher;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use video_writer::VideoWriter;

#[derive(Parser)]
#[command(version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find the rallies in a video file
    Analyze(analyze::Options),
    /// Watch a simulated match being called
    Demo(demo::Options),
}

impl Cli {
    pub fn run(self) -> ExitCode {
        progress::start_logging();
        let outcome = match self.command {
            Command::Analyze(options) => analyze::run(&options),
            Command::Demo(options) => demo::run(&options),
        };
        match outcome {
            Ok(()) => ExitCode::SUCCESS,
            // Whoever read the output, such as `head`, has seen enough.
            Err(error)
                if error
                    .downcast_ref::<std::io::Error>()
                    .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
            {
                ExitCode::SUCCESS
            }
            Err(error) => {
                log::error!("{error:#}");
                ExitCode::FAILURE
            }
        }
    }
}

use std::process::ExitCode;

use clap::Parser;
use rallybox::cli::Cli;

fn main() -> ExitCode {
    Cli::parse().run()
}

//! The command line.

mod accept;
mod bisect;
mod check;
mod default_device;
mod deqp;
mod device_arg;
mod device_names;
mod devices;
mod diff;
mod execution;
mod header;
mod history;
mod hunt;
mod init;
mod list;
mod output;
mod overwrite;
mod recorded;
mod remote_arg;
mod render;
mod report;
mod results;
mod run;
mod schema;
mod seed;
mod selection;
mod shrink;
mod status;
mod units;
mod wildcards;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use status::{CommandResult, Exit};

/// Tests an OpenCL driver's images against a reference, from declarative plans
#[derive(Debug, Parser)]
#[command(
    name = "cltest",
    version,
    after_help = "\
Examples:
  cltest devices
  cltest run builtin:1d_array --out results
  cltest report results --format html -o report.html

Exit status: 0 as expected, 1 a regression, 2 a bad plan, overlay or argument,
3 no usable device or results cannot be written, 4 no case ran, 130 interrupted."
)]
enum Subcommand {
    Run(run::RunArgs),
    Render(render::RenderArgs),
    List(list::ListArgs),
    Check(check::CheckArgs),
    Devices(devices::DevicesArgs),
    Report(report::ReportArgs),
    Accept(accept::AcceptArgs),
    Diff(diff::DiffArgs),
    History(history::HistoryArgs),
    Shrink(shrink::ShrinkArgs),
    Bisect(bisect::BisectArgs),
    Hunt(hunt::HuntArgs),
    Deqp(deqp::DeqpArgs),
    Init(init::InitArgs),
    Schema(schema::SchemaArgs),
    /// Prints a shell's completion script
    #[command(after_help = "\
Examples:
  cltest completions bash > ~/.local/share/bash-completion/completions/cltest
  cltest completions fish > ~/.config/fish/completions/cltest.fish")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    #[command(name = crate::run::worker::COMMAND, hide = true)]
    Worker,
    #[command(name = crate::run::agent::COMMAND, hide = true)]
    Agent,
    #[command(name = crate::kernel::TRIAL_COMMAND, hide = true)]
    Trial,
}

impl Subcommand {
    fn run(self) -> CommandResult {
        match self {
            Self::Run(args) => args.run(),
            Self::Render(args) => args.run(),
            Self::List(args) => args.run(),
            Self::Check(args) => args.run(),
            Self::Devices(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Accept(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::History(args) => args.run(),
            Self::Shrink(args) => args.run(),
            Self::Bisect(args) => args.run(),
            Self::Hunt(args) => args.run(),
            Self::Deqp(args) => args.run(),
            Self::Init(args) => args.run(),
            Self::Schema(args) => args.run(),
            Self::Completions { shell } => completions(shell),
            Self::Worker => serve("a worker", crate::run::worker::serve),
            Self::Agent => serve("an agent", crate::run::agent::serve),
            Self::Trial => {
                crate::kernel::serve_trial();
                Ok(Exit::AsExpected)
            }
        }
    }
}

/// Runs the `cltest` command with the process's arguments.
pub fn main() -> ExitCode {
    let mut words = Vec::from_iter(std::env::args_os());
    if cfg!(windows) {
        words = wildcards::expand(words, &Subcommand::command());
    }
    let status = match Subcommand::try_parse_from(words).map(Subcommand::run) {
        Ok(Ok(status)) => status,
        Ok(Err(refusal)) => {
            output::note(&format!("error: {}", refusal.message));
            refusal.status
        }
        Err(usage) => {
            let _ = usage.print();
            if usage.use_stderr() { Exit::BadInput } else { Exit::AsExpected }
        }
    };
    ExitCode::from(match std::env::args_os().nth(1).as_ref().and_then(|command| command.to_str()) {
        // deqp-runner takes any status but 0 and 1 for a crash of the last case.
        Some("deqp") => (status as u8).min(1),
        Some("bisect") => bisect::status_for_git(status),
        _ => status as u8,
    })
}

fn completions(shell: clap_complete::Shell) -> CommandResult {
    let all = Subcommand::command();
    let visible = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("cltest").version(env!("CARGO_PKG_VERSION"));
    command = command.subcommands(visible);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "cltest", &mut script);
    output::stream(|out| out.write_all(&script))?;
    Ok(Exit::AsExpected)
}

fn serve(role: &str, serve: fn() -> io::Result<()>) -> CommandResult {
    let alone = |error| format!("only cltest itself starts {role} ({error})");
    serve().map_err(|error| Exit::BadInput.because(alone(error)))?;
    Ok(Exit::AsExpected)
}

//! Which machine has the device.

use std::time::Duration;

use super::status::{CliError, Exit};
use super::units::duration;
use crate::run::Remote;
use crate::shell::{Shell, quoted};
use crate::text::visible;

#[derive(Clone, Debug, clap::Args)]
pub struct RemoteArg {
    /// The command that starts cltest where the device is, such as 'ssh board ./cltest'
    ///
    /// It is split into words at spaces and quotes, and no shell here expands them. The other machine
    /// needs only a build of cltest from the same source.
    #[arg(long, value_name = "COMMAND")]
    remote: Option<String>,
    /// How long to wait for a board that was lost, such as while it reboots
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    reconnect: Duration,
}

impl RemoteArg {
    pub const fn is_given(&self) -> bool {
        self.remote.is_some()
    }

    pub fn remote(&self) -> Result<Option<Remote>, CliError> {
        let Some(text) = &self.remote else { return Ok(None) };
        let why = match Shell::HERE.split(text) {
            Some(command) if !command.is_empty() => {
                return Ok(Some(Remote { command, reconnect: self.reconnect }));
            }
            Some(_) => "is empty",
            None => "has a quote that is not closed",
        };
        Err(Exit::BadInput
            .because(format!("--remote {why}; give a command such as 'ssh board ./cltest'")))
    }

    pub fn rerun_arguments(&self) -> Vec<String> {
        self.remote.iter().flat_map(|command| ["--remote".into(), command.clone()]).collect()
    }

    /// Results may come from anyone, so a command in them is never run. But the case must not quietly
    /// run on this machine in its place.
    pub fn require_if_in(&self, recorded: &Self) -> Result<(), CliError> {
        if self.is_given() || !recorded.is_given() {
            return Ok(());
        }
        Err(Exit::BadInput.because(visible(&format!(
            "these results come from a board; add {}, or --remote cltest for this machine",
            quoted(recorded.rerun_arguments())
        ))))
    }
}

//! The arguments that choose plans, overlays and cases.

use super::device_arg::DeviceArg;
use super::output;
use super::seed::Seed;
use super::status::{CliError, Exit};
use crate::device::Device;
use crate::expand::{Cases, Selection, Shard, check_tests};
use crate::plan::{
    AxisArgument, FileTexts, Globs, Parsed, Problems, Resolved, Suite, SuiteFiles, bounds,
};
use crate::shell::quoted;
use crate::text::visible;

pub const NONE_SELECTED: &str = "no case is selected";

#[derive(Clone, Debug, Default, clap::Args)]
pub struct SelectionArgs {
    /// A plan's path, or builtin:NAME
    #[arg(required = true, value_name = "PLAN")]
    pub plans: Vec<String>,
    /// Applies an overlay after the plans' own: a path, builtin:DRIVER or builtin:vendors
    #[arg(long = "overlay", value_name = "FILE")]
    pub overlays: Vec<String>,
    /// Leaves out the overlays that the plans name
    #[arg(long)]
    pub no_overlays: bool,
    /// With a case's ID, decides its sizes and data [default: 0]
    #[arg(long, value_name = "N|random")]
    pub seed: Option<Seed>,
    /// Runs each case N times with new data, and says how many failed; timeouts hold for each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=bounds::REPEAT as i64))]
    pub repeat: Option<u32>,
    /// Replaces an axis in every test that it applies to
    #[arg(long, value_name = "AXIS=V[,V]")]
    pub set: Vec<String>,
    /// Keeps the cases whose ID matches; * crosses dots
    #[arg(long = "case", value_name = "GLOB", allow_hyphen_values = true)]
    pub cases: Vec<String>,
    /// Keeps the cases that have one of these values or, with !=, none of them
    #[arg(long = "where", value_name = "AXIS[!]=V[,V]")]
    pub conditions: Vec<String>,
    /// Keeps the tests with one of these tags
    #[arg(long = "tag", value_name = "TAG[,TAG]", value_delimiter = ',')]
    pub tags: Vec<String>,
    /// Keeps part K of N equal parts, counted from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// The plans and overlays as a run had them.
    #[arg(skip)]
    pub stored: FileTexts,
}

/// The arguments of the commands that read plans and run no case.
#[derive(Debug, clap::Args)]
pub struct InspectionArgs {
    #[command(flatten)]
    pub selection: SelectionArgs,
    #[command(flatten)]
    pub device: DeviceArg,
}

impl InspectionArgs {
    /// The selected cases, at least one, and their device. Unless it `needs_device`, there is none
    /// without `--device`.
    pub fn cases(&self, needs_device: bool) -> Result<(Cases, Option<Device>), CliError> {
        let loaded = self.selection.load()?;
        let device = match needs_device {
            true => Some(self.device.describe()?),
            false => self.device.describe_if_given()?,
        };
        let cases = loaded.cases(device.as_ref())?;
        for (overlay, _) in cases.suite.unmatched_overlays.iter().filter(|(_, given)| **given) {
            let why = match device {
                Some(_) => "does not match this device and these plans",
                None => "is not applied without a --device that it matches",
            };
            output::note(&visible(&format!("note: {overlay} {why}")));
        }
        self.selection.require_some(&cases, NONE_SELECTED)?;
        Ok((cases, device))
    }
}

/// Plans, overlays and selection, checked as far as they can be without a device.
pub struct LoadedPlans {
    pub suite: Suite,
    selection: Selection,
}

impl SelectionArgs {
    pub fn seed(&self) -> u64 {
        self.seed.map_or(0, |seed| seed.number)
    }

    /// The `recorded` plans and case, with what these arguments add to them or change.
    pub fn over(self, recorded: Self) -> Self {
        Self {
            overlays: [recorded.overlays, self.overlays].concat(),
            no_overlays: self.no_overlays || recorded.no_overlays,
            seed: self.seed.or(recorded.seed),
            repeat: self.repeat.or(recorded.repeat),
            set: [recorded.set, self.set].concat(),
            plans: recorded.plans,
            cases: recorded.cases,
            stored: recorded.stored,
            ..self
        }
    }

    /// Reads the files, and refuses them for any fault that needs no device to find.
    pub fn load(&self) -> Result<LoadedPlans, CliError> {
        let mut problems = Problems::default();
        let loaded = self.load_leniently(&mut problems);
        Ok(problems.or(loaded)?)
    }

    /// Like [`Self::load`], but keeps the valid parts of faulty files, so that more errors can be
    /// found.
    pub fn load_leniently(&self, problems: &mut Problems) -> LoadedPlans {
        if let Some(Seed { number, is_random: true }) = self.seed {
            output::note(&format!("the seed is {number}"));
        }
        let (plans, overlays) = (self.plans.clone(), self.overlays.clone());
        let request = SuiteFiles {
            plans,
            overlays,
            no_overlays: self.no_overlays,
            stored: self.stored.clone(),
        };
        let suite = Suite::load(&request, problems);
        check_tests(&suite.resolve(None, problems), problems);

        let mut conditions = |flag, arguments: &[String]| {
            let parse = |argument: &String| AxisArgument::parse(flag, argument, &suite.aliases);
            arguments.iter().filter_map(|argument| problems.keep(parse(argument))).collect()
        };
        let selection = Selection {
            set: conditions("--set", &self.set),
            conditions: conditions("--where", &self.conditions),
            cases: problems
                .keep(Globs::parse("--case", &self.cases))
                .filter(|_| !self.cases.is_empty()),
            patterns: self.cases.clone(),
            tags: self.tags.clone(),
            shard: self.shard,
            repeat: self.repeat,
        };
        problems.keep(selection.check());
        LoadedPlans { suite, selection }
    }

    /// Refuses a selection of nothing with `message`, and with the likely mistake if it sees one.
    pub fn require_some(&self, cases: &Cases, message: &str) -> Result<(), CliError> {
        if cases.count_unsharded() > 0 {
            return Ok(());
        }
        let plain = self.cases.iter().find(|glob| !glob.contains('*'));
        let hint = plain.map(|part| {
            let glob = visible(&quoted([format!("*{}*", part.trim())]));
            format!("\n--case must match a whole ID; to match a part, give {glob}")
        });
        Err(Exit::NothingRan.because(message.to_owned() + &hint.unwrap_or_default()))
    }

    /// `--set`, `--case`, `--where` and `--tag` as given, a word each; empty without selection.
    pub fn selection(&self) -> Vec<String> {
        let flags = [
            ("--set", &self.set),
            ("--case", &self.cases),
            ("--where", &self.conditions),
            ("--tag", &self.tags),
        ];
        flags.into_iter().flat_map(|(flag, values)| repeated(flag, values)).collect()
    }

    /// The unquoted arguments that give any one case the same data and rules again.
    pub fn rerun_arguments(&self) -> Vec<String> {
        let mut words = Vec::from_iter(self.plans.iter().map(|plan| path_argument(plan)));
        words.extend(
            self.overlays.iter().flat_map(|path| ["--overlay".into(), path_argument(path)]),
        );
        words.extend(self.no_overlays.then(|| "--no-overlays".to_owned()));
        if self.seed() != 0 {
            words.extend(["--seed".to_owned(), self.seed().to_string()]);
        }
        words.extend(
            self.repeat.iter().flat_map(|repeat| ["--repeat".to_owned(), repeat.to_string()]),
        );
        words.extend(repeated("--set", &self.set));
        words
    }
}

/// `path`, spelled so that no command takes it for a flag.
pub fn path_argument(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.to_owned() }
}

/// Warns of the arguments that change nothing, since less is then tested than was meant.
pub fn warn_of_unused_arguments(cases: &Cases) {
    for remark in cases.unused_arguments() {
        output::note(&visible(&format!("note: {remark}")));
    }
}

fn repeated(flag: &str, values: &[String]) -> impl Iterator<Item = String> {
    values.iter().flat_map(move |value| [flag.to_owned(), value.clone()])
}

impl LoadedPlans {
    /// The selected cases on `device`; without one, over every legal format.
    pub fn cases(&self, device: Option<&Device>) -> Result<Cases, CliError> {
        let mut problems = Problems::default();
        let suite = self.suite.resolve(device, &mut problems);
        check_tests(&suite, &mut problems);
        let cases = self.select(problems.or(suite)?, device)?;
        warn_of_unused_arguments(&cases);
        Ok(cases)
    }

    /// The same without counting them, for a plan that has too many.
    pub fn uncounted(&self, device: &Device) -> Result<Cases, CliError> {
        let mut problems = Problems::default();
        let suite = self.suite.resolve(Some(device), &mut problems);
        Ok(Cases::uncounted(problems.or(suite)?, Some(device), self.selection.clone()))
    }

    pub fn select(&self, suite: Resolved, device: Option<&Device>) -> Parsed<Cases> {
        Cases::new(suite, device, self.selection.clone())
    }
}

impl From<Problems> for CliError {
    fn from(problems: Problems) -> Self {
        // `main` prints `error: ` before the message, and the first problem starts with that
        // already.
        Exit::BadInput.because(problems.to_string().trim_start_matches("error: "))
    }
}

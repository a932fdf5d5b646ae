//! A temporary folder in which cases become plans, and plans become cases again.

use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

use super::Fault;
use crate::case::{Case, to_plan};
use crate::device::Device;
use crate::expand::{Cases, PlannedCase, Selection, check_tests};
use crate::plan::value::Op;
use crate::plan::{Problems, Suite, SuiteFiles};

pub const PLAN_FILE: &str = "minimal.toml";

pub struct ScratchPlans {
    folder: TempDir,
    device: Device,
    /// The ID of the case that is being shrunk.
    origin: String,
    /// Of the shrunk plan. Each failure has its own, so that several such plans can run together.
    name: String,
    fault: Fault,
}

impl ScratchPlans {
    /// `files` are the names and texts of the test's own templates.
    pub fn new(
        (origin, seed): (&str, u64),
        fault: &Fault,
        files: &[(String, String)],
        device: &Device,
    ) -> io::Result<Self> {
        let folder = TempDir::with_prefix("cltest-shrink-")?;
        for (name, text) in files {
            let path = folder.path().join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, text)?;
        }
        let hash = xxh3_64(format!("{origin} {seed} {fault}").as_bytes());
        let (name, origin) = (format!("shrunk_{:06x}", hash >> 40), origin.into());
        Ok(Self { folder, device: device.clone(), origin, name, fault: fault.clone() })
    }

    /// The case as a plan. The plan sets `name`, so that the case's ID and data do not depend on
    /// the file's name.
    pub fn plan(&self, case: &Case) -> String {
        let test = if case.op == Op::Sequence { "steps".into() } else { self.fault.to_string() };
        self.write(case, &self.name, &test)
    }

    /// The original case as a plan with its original plan and test names, so that it gets the same
    /// data.
    pub fn original_plan(&self, case: &Case) -> String {
        let mut names = self.origin.split('.');
        self.write(case, names.next().unwrap_or_default(), names.next().unwrap_or_default())
    }

    fn write(&self, case: &Case, name: &str, test: &str) -> String {
        let description = format!("Shrunk from {}", self.origin);
        format!("name = \"{name}\"\ndescription = \"{description}\"\n\n{}", to_plan(case, test))
    }

    /// The one case of a plan; `None` if that is illegal or undefined.
    pub fn load(&self, plan: &str) -> io::Result<Option<PlannedCase>> {
        let path = self.folder.path().join(PLAN_FILE);
        fs::write(&path, plan)?;
        Ok(only_case(&path, &self.device))
    }
}

fn only_case(path: &Path, device: &Device) -> Option<PlannedCase> {
    let request =
        SuiteFiles { plans: vec![path.to_string_lossy().into()], ..SuiteFiles::default() };
    let mut problems = Problems::default();
    let suite = Suite::load(&request, &mut problems).resolve(Some(device), &mut problems);
    check_tests(&suite, &mut problems);
    let cases = Cases::new(problems.or(suite).ok()?, Some(device), Selection::default()).ok()?;
    cases.check_templates().ok()?;
    cases.iter().next().filter(|_| cases.count() == 1)
}

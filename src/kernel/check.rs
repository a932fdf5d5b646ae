//! Checks a test's own template before any case runs, so that a mistake in it neither passes nor is
//! blamed on the driver.

use std::collections::HashSet;
use std::ffi::OsString;

use minijinja::Environment;
use serde::{Deserialize, Serialize};

use super::dropped::DroppedTextCheck;
use super::environment::{own_environment, render_bundled, render_own};
use super::variables::Variables;
use super::{child_process, files, key, opencl_c};
use crate::case::Case;
use crate::device::Device;
use crate::plan::value::{Folder, OwnTemplate};
use crate::plan::{Parsed, Problems, Site};

/// How many programs one child process tries.
const BATCH: usize = 1_024;

/// What a child process is given to try.
#[derive(Serialize, Deserialize)]
enum Trial {
    Syntax(String),
    /// With its folder, and whether that is bundled. Its cases follow.
    Template(OwnTemplate, Option<(OsString, bool)>),
    Case(Box<Case>),
}

/// Does in a child process what its parent is about to do, which needs only that this returns.
pub fn serve_trial() {
    child_process::serve(|trials| match trials.next() {
        Some(Trial::Syntax(text)) => drop(parse(&Site::new("", text))),
        Some(Trial::Template(mut own, folder)) => {
            own.folder = folder.map(|(path, is_bundled)| {
                if is_bundled { Folder::Bundled(path.into()) } else { Folder::Disk(path.into()) }
            });
            let cases = trials.filter_map(|trial| match trial {
                Trial::Case(case) => Some(Case { template: Some(own.clone()), ..*case }),
                _ => None,
            });
            drop(check_batch(&own, "", cases));
        }
        _ => {}
    });
}

fn try_batch(own: &OwnTemplate, batch: &[Case]) -> Result<(), String> {
    let folder = own.folder.clone().map(|folder| match folder {
        Folder::Disk(path) => (path.into(), false),
        Folder::Bundled(path) => (path.into(), true),
    });
    let cases =
        batch.iter().map(|case| Trial::Case(Box::new(Case { template: None, ..case.clone() })));
    child_process::try_in_child([Trial::Template(own.clone(), folder)].into_iter().chain(cases))
}

pub fn check_template(case: &Case) -> Parsed<()> {
    check_cases([case.clone()])
}

/// Checks each program that `cases` make from an own template, once.
pub fn check_cases(cases: impl IntoIterator<Item = Case>) -> Parsed<()> {
    let (mut problems, mut seen, mut refused) =
        (Problems::default(), HashSet::new(), HashSet::new());
    let mut programs = cases
        .into_iter()
        .filter(|case| {
            let Some(own) = case.template.as_ref().filter(|_| case.skip.is_none()) else {
                return false;
            };
            seen.insert((
                own.identity(),
                key(case),
                case.local_size,
                opencl_c::expects_refusal(case),
            ))
        })
        .peekable();
    while let Some(first) = programs.next() {
        let mut batch = vec![first];
        let own = batch[0].template.clone().expect("the others are filtered out");
        let is_same =
            |case: &Case| case.template.as_ref().is_some_and(|it| it.identity() == own.identity());
        batch.extend(std::iter::from_fn(|| programs.next_if(is_same)).take(BATCH - 1));
        if refused.contains(&own.identity()) {
            continue;
        }
        let path = files::path(&files::entry(&own), Some(&own));
        let checked = try_batch(&own, &batch)
            .map(|()| child_process::on_large_stack(|| check_batch(&own, &path, batch)));
        match checked {
            Ok(checked) => refused.extend(problems.keep(checked).is_none().then(|| own.identity())),
            // Stop here: each such failure may take seconds.
            Err(why) => {
                problems.add(Problems::without_site(format!("{path}: {why}")));
                break;
            }
        }
    }
    problems.or(())
}

fn check_batch(own: &OwnTemplate, path: &str, cases: impl IntoIterator<Item = Case>) -> Parsed<()> {
    let (environment, dropped_text) =
        (own_environment(own, |_, text| text), DroppedTextCheck::new(own));
    for case in cases {
        let case = &case;
        let Some(variables) = Variables::of(case, Device::with_everything()) else { continue };
        let text = render_own(&environment, own, &variables)?;
        dropped_text
            .check(&variables)
            .map_err(|problem| problem.help(format!("the case is {}", case.id)))?;
        if let Err(error) = opencl_c::check(&text, &render_bundled(&variables)?, case) {
            let site = error
                .span
                .map(|span| Site::new(&format!("the kernel of {}", case.id), text).part(span));
            let problem = Problems::without_site(format!("{path}: {}", error.message));
            return Err(problem.at(site.as_ref()).help(error.help));
        }
    }
    Ok(())
}

/// Checks a template that no test uses, so only its syntax.
pub fn check_syntax(site: &Site) -> Parsed<()> {
    child_process::try_in_child([Trial::Syntax(site.text().into())])
        .map_err(|why| Problems::without_site(format!("{}: {why}", site.origin())))?;
    child_process::on_large_stack(|| parse(site))
}

fn parse(site: &Site) -> Parsed<()> {
    Environment::new().template_from_str(site.text()).map(drop).map_err(|error| {
        let detail = error.detail().unwrap_or("syntax error");
        site.part(error.range().unwrap_or_default()).problem(detail)
    })
}

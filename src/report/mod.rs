//! Reports, all made from journals.

mod bundled;
mod coverage;
mod diff;
mod error;
pub mod history;
mod html;
mod junit;
mod lists;
mod merge;
pub mod overlay;
mod remarks;
mod status;
mod text;
mod wording;

pub use diff::Diff;
pub use error::ReportError;
pub use merge::Run;
pub use status::RunStatus;
pub use text::summary;
pub use wording::TextPage;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    /// The summary, then every regression in full
    Text,
    /// One page that works offline, with several runs side by side
    Html,
    /// JUnit XML, for a CI server
    Junit,
    /// Mesa's `name,Status,seconds`
    Csv,
    /// The Khronos CTS's results
    #[value(alias = "cts_json")]
    CtsJson,
    /// Rules that accept the failures
    Overlay,
}

pub fn render(runs: &[Run], format: ReportFormat) -> Result<Vec<u8>, ReportError> {
    Ok(match format {
        ReportFormat::Text => text::report(runs).into(),
        ReportFormat::Html => html::report(runs)?.into(),
        ReportFormat::Junit => junit::report(runs)?.into(),
        ReportFormat::Csv => lists::csv(runs)?,
        ReportFormat::CtsJson => lists::cts_json(runs)?.into(),
        ReportFormat::Overlay => overlay::report(runs)?.into(),
    })
}

//! Reports, all made from journals.

mod diff;
mod error;
mod html;
mod junit;
mod lists;
mod merge;
mod overlay;
mod remarks;
mod status;
mod text;
mod wording;

pub use diff::diff;
pub use error::ReportError;
pub use merge::Run;
pub use overlay::is_unedited;
pub use status::Standing;
pub use text::summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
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

pub fn render(runs: &[Run], format: Format) -> Result<Vec<u8>, ReportError> {
    Ok(match format {
        Format::Text => text::report(runs).into(),
        Format::Html => html::report(runs)?.into(),
        Format::Junit => junit::report(runs)?.into(),
        Format::Csv => lists::csv(runs)?,
        Format::CtsJson => lists::cts_json(runs)?.into(),
        Format::Overlay => overlay::report(runs)?.into(),
    })
}

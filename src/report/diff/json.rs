//! A comparison for scripts. `docs/reports.md` describes each key.

use serde_json::{Map, Value, json};

use super::compare::{Diff, Side};
use crate::findings::Finding;

impl Diff<'_> {
    pub fn json(&self) -> String {
        let mut report = Map::new();
        for (worsening, findings) in &self.worse {
            report.insert(
                worsening.to_string(),
                findings.iter().map(|it| finding(&self.new, it)).collect(),
            );
        }
        report
            .insert("fixed".into(), self.fixes().iter().map(|it| finding(&self.old, it)).collect());
        report.extend(
            self.absences().map(|(absence, side, rows)| (absence.to_string(), ids(side, &rows))),
        );
        let others = [
            ("version", json!(1)),
            ("before", run(&self.old)),
            ("after", run(&self.new)),
            ("totals", json!(self.totals)),
            ("incomplete", json!(self.incompleteness())),
            ("is_no_worse", json!(self.is_no_worse())),
        ];
        report.extend(others.map(|(key, value)| (key.to_owned(), value)));
        format!("{:#}\n", Value::Object(report))
    }
}

fn run(Side { run, .. }: &Side) -> Value {
    let (header, device) = (run.header, &run.header.device);
    json!({
        "folders": Vec::from_iter(run.journals.iter().map(|it| it.folder.to_string_lossy())),
        "device": { "platform": device.platform, "name": device.name, "driver": device.driver },
        "label": header.label,
        "started": run.journals.iter().filter_map(|it| it.run.started.as_ref()).min(),
        "seed": header.seed,
        "incomplete": run.incompleteness(),
    })
}

fn finding(side: &Side, finding: &Finding) -> Value {
    json!({
        "cause": finding.symptom.cause,
        "title": finding.title(),
        "where": side.case_index.scope(finding).lines(),
        "example": finding.example.id,
        "rerun": finding.example.rerun,
        "cases": ids(side, &finding.rows),
    })
}

fn ids(side: &Side, rows: &[usize]) -> Value {
    side.cases(rows).map(|case| case.id.as_str()).collect()
}

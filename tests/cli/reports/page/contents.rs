//! What the page of a run says.

use std::process::Command;

use serde_json::json;

use super::fixtures::{CONTROL, add_evidence, rerun, sample};
use super::tab::{DESKTOP, Tab};
use crate::reports::results::{Desk, Results, summary_of};
use crate::running::workspace::{FILL_THEN_READ, STALE};
use crate::support::{Finish, cltest_with_fault, repo};

#[test]
fn the_scripts_are_well_typed() {
    Command::new("tsc").arg("--project").arg(repo("templates/report")).exits(0);
}

#[test]
fn the_first_screen_counts_faults_with_and_without_scripts() {
    let excused = |verdict| Results::sweep().excused("op=write", "not_written", verdict, "Old bug");
    let descriptions = (0..40).map(|plan| (format!("plan{plan}"), json!("A plan")));
    let descriptions = json!({"descriptions": serde_json::Map::from_iter(descriptions)});
    let desk = Desk::new(&[
        ("faulty", &Results::faulty().with(descriptions)),
        ("passing", &Results::sweep()),
        ("known", &excused("known")),
        ("flaky", &excused("flaky")),
        ("cut", &Results::sweep().cut_short()),
    ]);
    let incomplete = summary_of(&Results::sweep().cut_short(), 1);
    let incomplete = incomplete.lines().last().unwrap();
    let pages = [
        ("passing", json!(["OK: no regression", null, null])),
        ("known", json!(["OK: no regression", "0 new, 1 known", "◆ Known"])),
        ("flaky", json!(["OK: no regression", "0 new, 1 known", "≈ Flaky"])),
        ("cut", json!([incomplete, null, null])),
        ("faulty", json!(["FAILED: 3 faults in 37 regressions", "3 new, 0 known", "✕ Regression"])),
    ];
    let mut tab = Tab::open(&desk, "report passing", DESKTOP);
    for _ in ["with scripts", "without"] {
        for (folder, expected) in &pages {
            tab.show(&format!("report {folder}"));
            let seen = "[text('main h2'), text('.summary a'), text('.finding .tag')]";
            tab.expect(seen, expected.clone());
            tab.expect("isInView(one('main h2'))", true);
        }
        tab.block_scripts();
    }
    tab.expect("text('noscript').includes('need JavaScript')", true);

    let summary = summary_of(&Results::faulty(), 1);
    let numbered = summary.lines().filter(|line| line.starts_with(|it: char| it.is_ascii_digit()));
    let titles = Vec::from_iter(numbered.map(|line| line.split(':').next().unwrap()));
    assert_eq!(titles.len(), 3);
    tab.expect("texts('.finding h3 code')", titles);
}

#[test]
fn a_description_that_is_markup_shows_as_exactly_that_text() {
    let markup = "<script>document.body.remove()</script> & <b>bold</b>";
    let descriptions = json!({"descriptions": {"p": markup, "p.sampled": markup}});
    let desk = Desk::new(&[("a", &Results::awkward().with(descriptions))]);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    tab.click_labelled(CONTROL, "Open the example");
    let seen = "[text('.plan span'), text('.test:nth-child(2) summary > :last-child'),
        field('dialog', 'fail')[0], field('dialog', 'rerun')[0], texts('b')]";
    let reason = r#"=1+1 </script><b>"&\u{1b}[31m\u{9b}\u{202e}\n]]>\u{ffff}"#;
    let bold = ["p", "=cmd.t", "p.sampled", "p.stored"];
    tab.expect(seen, json!([markup, markup, reason, reason, bold]));
}

#[test]
fn an_example_shows_the_values_of_its_findings_cause_only() {
    let format = "op=write order=r type=float";
    let mut results =
        Results::sweep().failing(format, "border_color").failing(format, "default_channel");
    results.cases[0]["failure"]["example_of"] = "default_channel".into();
    results.cases[0]["failure"]["got"] = "(7.0, 7.0, 7.0, 7.0)".into();
    let desk = Desk::new(&[("a", &results)]);
    let id = "p.stored.write.2d.r.float";
    add_evidence(&desk, id, &[sample(1.0, 2.0), sample(1.0, 1.0), sample(1.0, 7.0)]);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    let seen = "[field('dialog', 'got'), text('.readout b'), text('dialog summary')]";

    tab.click_labelled(&format!("[data-finding='0'] {CONTROL}"), "Open the example");
    let folded = "The results hold no values for border_color here. Show those for default_channel";
    tab.expect(seen, json!([[], null, folded]));
    tab.expect("field('dialog', 'finding')[0]", "1. border_color");
    tab.expect("field('dialog', 'rerun')", json!([rerun(id)]));
    tab.back();

    tab.click_labelled(&format!("[data-finding='1'] {CONTROL}"), "Open the example");
    let (got, place) = ("(7.0, 7.0, 7.0, 7.0)", "Sample (4, 9, 0): ✕ wrong");
    tab.expect(seen, json!([[got], place, "The values for default_channel"]));
}

#[test]
fn a_failed_sequence_shows_its_steps_by_queue() {
    let desk = Desk::new(&[]);
    desk.write("p.toml", FILL_THEN_READ);
    desk.command(cltest_with_fault("intel", STALE), "run p.toml --out a").exits(1);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    tab.click_labelled(CONTROL, "Open the example");
    let rows =
        "all('dialog .timeline tr').map((row) => [...row.cells].map((it) => it.textContent))";
    let expected = json!([
        ["Step", "Host", "Queue main", "Queue second", "In the failure"],
        ["start", "first upload of a", "", "", "its texel was found instead"],
        ["1", "", "read a", "", ""],
        ["2", "", "fill a, name = filled", "", "should have supplied the texel"],
        ["3", "", "", "read a, after = filled", "saw the fault"],
    ]);
    tab.expect(rows, expected);
}

//! The HTML report, in headless Chromium.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};

use super::results::{Desk, Results};
use crate::running::workspace::{FILL_THEN_READ, STALE};
use crate::support::{Finish, cltest_with_fault, repo};

const BROWSER: &str = "--headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    --user-data-dir=profile --dump-dom";

/// What the JavaScript function body `steps` returns, once the page of `folders` has loaded.
fn visit(desk: &Desk, folders: &str, steps: &str) -> Value {
    let page = desk.cltest(&format!("report {folders} --format html")).finish().stdout;
    let visitor = include_str!("visitor.js");
    desk.write(
        "page.html",
        &format!("{page}<script>{visitor}\nvisit(async () => {{ {steps} }});</script>"),
    );

    let mut browser = desk.command(Command::new("chromium"), BROWSER);
    let is_root = desk.0.path().metadata().unwrap().uid() == 0;
    browser.args(is_root.then_some("--no-sandbox")).arg("--virtual-time-budget=5000");
    let dom = browser.arg(format!("file://{}/page.html", desk.0.path().display())).exits(0).stdout;
    let answer = dom.split_once("<pre id=\"answer\">").expect("the steps did not finish").1;
    serde_json::from_str(answer.split_once("</pre>").unwrap().0).unwrap()
}

#[test]
fn the_scripts_are_well_typed() {
    Command::new("tsc").arg("--project").arg(repo("templates/report")).exits(0);
}

#[test]
fn a_description_that_is_markup_shows_as_exactly_that_text() {
    let markup = "<script>document.body.remove()</script> & <b>bold</b>";
    let descriptions = json!({"descriptions": {"p": markup, "p.sampled": markup}});
    let desk = Desk::new(&[("a", &Results::awkward().with(descriptions))]);
    let steps = "press('.finding button');
        return [text('.plan span'), text('.test:nth-child(2) summary > :last-child'), text('dialog dd'),
                all('b').map((it) => it.textContent)];";
    let reason = r#"=1+1 </script><b>"&\u{1b}[31m\u{9b}\u{202e}\n]]>\u{ffff}"#;
    let bold = ["p", "=cmd.t", "p.sampled", "p.stored"];
    assert_eq!(visit(&desk, "a", steps), json!([markup, markup, reason, bold]));
}

#[test]
fn findings_matrices_and_search_lead_to_their_cases() {
    let desk = Desk::new(&[("a", &Results::faulty()), ("b", &Results::sweep())]);
    let steps = "await settled();
        const seen = [text('.finding h3 code'), text('#matches')];
        const note = () => seen.push(text('#matches'));
        press('.finding button:last-child'); note();
        enter('#search', 'type=float filter=nearest'); note();
        press('#filters [type=reset]'); enter('#search', 'NOT_WRITTEN'); note();
        press('#filters [type=reset]'); enter('#state', 'differs'); note();
        all('.matrix button')[0].focus(); key('ArrowDown'); key('ArrowRight');
        seen.push(document.activeElement.title, document.activeElement.textContent);
        document.activeElement.click(); note();
        return [...seen, all('.test')[0].querySelectorAll('.matrix').length];";
    let expected = json!([
        "default_channel",
        "60 of 60 cases",
        "24 of 60 cases",
        "4 of 60 cases",
        "1 of 60 cases",
        "37 of 60 cases",
        "order=r type=half_float: regression 4",
        "✕ 4",
        "4 of 60 cases",
        2,
    ]);
    assert_eq!(visit(&desk, "a b", steps), expected);
}

#[test]
fn a_failure_shows_its_pictures_kernel_and_command() {
    let desk = Desk::new(&[("a", &Results::sweep().failing("op=write order=r", "not_written"))]);
    let cell = |expected: f32, actual: f32| {
        let [expected, actual] = [expected, actual].map(|red| [red.to_bits(), 0, 0, 0]);
        json!({"expected": expected, "actual": actual, "bad": expected != actual})
    };
    let cells = [cell(0.1, 0.1), cell(0.75, 0.25), cell(-0.0, -0.0), cell(1.0, f32::NAN)];
    let id = "p.stored.write.2d.r.unorm_int8";
    let picture = json!({"width": 2, "origin": [4, 8, 0], "class": "float", "cells": cells});
    let evidence = json!({"id": id, "evidence": {"picture": picture, "kernel": "a < b"}});
    desk.write("a/evidence.jsonl", &format!("{evidence}\n"));

    let steps = "press('.finding button');
        const sample = () => [text('.readout caption'), ...all('.readout td:nth-child(2)').map((it) => it.textContent)].join(' ');
        const seen = [sample()];
        all('dialog .pictures')[0].focus(); key('ArrowDown'); seen.push(sample());
        all('dialog .samples > *')[0].dispatchEvent(new Event('pointerover', { bubbles: true }));
        enter('[type=range]', '40');
        return [...seen, sample(), all('dialog .samples')[0].offsetWidth, all('dialog .wrong').length,
                text('dialog pre'), text('dialog .command'), location.hash];";
    let expected = json!([
        "Sample (5, 8, 0): ✕ wrong 0.75 0.25 -0.5",
        "Sample (5, 9, 0): ✕ wrong 1 NaN NaN",
        "Sample (4, 8, 0): ✓ accepted 0.1 0.1 0",
        80,
        2,
        "a < b",
        format!("cltest run p.toml --case {id}"),
        format!("#case={id}"),
    ]);
    assert_eq!(visit(&desk, "a", steps), expected);
}

#[test]
fn a_failed_sequence_shows_its_steps_by_queue() {
    let desk = Desk::new(&[]);
    desk.write("p.toml", FILL_THEN_READ);
    desk.command(cltest_with_fault("intel", STALE), "run p.toml --out a").exits(1);
    let steps = "press('.finding button');
        return all('dialog .timeline tr').map((row) => [...row.cells].map((it) => it.textContent));";
    let expected = json!([
        ["Step", "Host", "Queue main", "Queue second", "In the failure"],
        ["start", "first upload of a", "", "", "its texel was found instead"],
        ["1", "", "read a", "", ""],
        ["2", "", "fill a, name = filled", "", "should have supplied the texel"],
        ["3", "", "", "read a, after = filled", "saw the fault"],
    ]);
    assert_eq!(visit(&desk, "a", steps), expected);
}

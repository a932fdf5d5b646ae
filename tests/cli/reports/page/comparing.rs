//! The page of several runs.

use serde_json::json;

use super::fixtures::{CONTROL, MATCHES};
use super::tab::{DESKTOP, Tab};
use crate::reports::results::{Desk, Results};

fn second_device(results: Results) -> Results {
    results.with(json!({"device": {"platform": "Bolt", "name": "Vise", "driver": "2.0"}}))
}

#[test]
fn a_case_opens_on_the_run_that_led_to_it() {
    let format = "op=write order=r type=float";
    let first = Results::sweep().failing(format, "not_written");
    let second = second_device(Results::sweep().failing(format, "border_color"))
        .changing(format, json!({"rerun": "on Bolt"}))
        .failing("op=write order=rg type=float", "layer_rounding");
    let desk = Desk::new(&[("a", &first), ("b", &second)]);
    let mut tab = Tab::open(&desk, "report a b", DESKTOP);
    let leading = "[field('dialog', 'cause')[0], field('dialog', 'rerun')[0], text('dialog h3')]";
    let of_second = json!(["border_color", "on Bolt", "✕ regression Run 2: Bolt 2.0"]);

    tab.click_labelled(&format!("[data-run='1'] {CONTROL}"), "Open the example");
    tab.expect(leading, of_second.clone());
    tab.reload();
    tab.expect(leading, of_second.clone());
    tab.expect("texts('dialog h3')[1]", "✕ regression Run 1: Acme 1.0");
    tab.press("Escape");
    tab.expect("location.hash", "");

    tab.click(".matrix + .matrix .regression");
    tab.click("#rows a");
    tab.expect(leading, of_second);

    tab.follow("#case=p.stored.write.2d.rg.float");
    tab.expect(
        "texts('dialog h3')",
        json!(["✕ regression Run 2: Bolt 2.0", "✓ pass Run 1: Acme 1.0"]),
    );
}

#[test]
fn differences_are_listed_by_what_they_say_about_the_drivers() {
    let shared = "op=read order=r,rg";
    let first = Results::sweep()
        .failing(shared, "default_channel")
        .failing("op=read order=rgba", "layer_normalized")
        .failing("op=write order=r type=float", "not_written");
    let second = second_device(Results::sweep())
        .excused(shared, "default_channel", "known", "Old bug")
        .excused("op=write order=rg type=float", "not_written", "known", "Old bug")
        .failing("op=write order=r type=float", "border_color")
        .without("op=write order=bgra");
    let desk = Desk::new(&[("a", &first), ("b", &second)]);
    let mut tab = Tab::open(&desk, "report a b", DESKTOP);

    tab.set("#difference", "any");
    let headings = json!([
        "1 case: fails in run 2, passes in run 1",
        "12 cases: fails in run 1, passes in run 2",
        "1 case: fails with different causes",
        "24 cases: only the overlays differ",
        "3 cases: passes in run 1, does not run in run 2",
    ]);
    tab.expect("texts('#rows th')", headings);
    let first_row = format!("[text('#rows a'), {MATCHES}]");
    tab.expect(&first_row, json!(["p.stored.write.2d.rg.float", "41 of 60 cases"]));
    tab.set("#difference", "causes");
    tab.expect(&first_row, json!(["p.stored.write.2d.r.float", "1 of 60 cases"]));

    tab.set("#difference", "");
    tab.set("#result2", "known");
    tab.expect(MATCHES, "25 of 60 cases");
    tab.set("#result1", "pass");
    tab.expect(&first_row, json!(["p.stored.write.2d.rg.float", "1 of 60 cases"]));
}

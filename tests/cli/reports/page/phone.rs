//! The page on a screen that is 390 pixels wide.

use serde_json::json;

use super::fixtures::{PICTURED, pictured};
use super::tab::{PHONE, Tab};
use crate::reports::results::{Desk, Results};

#[test]
fn a_samples_values_keep_to_their_cells() {
    let desk = pictured();
    let mut tab = Tab::open(&desk, "report a", PHONE);
    tab.follow(&format!("#case={PICTURED}"));
    tab.click("dialog [data-at='2']");
    tab.expect("text('.readout td')", "-1.1754944e-38");
    tab.expect("overflowing('dialog, .readout td, .readout th')", json!([]));
    tab.expect("all('.readout td').every(isInView)", true);
}

#[test]
fn long_names_and_several_runs_do_not_widen_the_page() {
    let long = "x".repeat(90);
    let device = json!({"platform": long, "name": long, "driver": long});
    let second = Results::sweep()
        .excused("op=write", "not_written", "known", &long)
        .changing("op=write order=r type=float", json!({"id": format!("{long}.{long}.write")}))
        .changing("op=read order=rg", json!({"outcome": "skip", "reason": long}))
        .with(json!({"device": device, "descriptions": {"p": long, "p.stored": long}}));
    let desk = Desk::new(&[("a", &Results::faulty()), ("b", &second)]);
    let mut tab = Tab::open(&desk, "report a b", PHONE);
    tab.expect("overflowing('.card, #rows td')", json!([]));
    tab.expect("isInView(one('main h2'))", true);
    tab.click_labelled("#rows a", "p.stored");
    tab.expect("[one('dialog').open, overflowing('dialog')]", json!([true, []]));
}

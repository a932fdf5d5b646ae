//! What the keyboard reaches: commands, samples and matrices.

use serde_json::{Value, json};

use super::fixtures::{CONTROL, MATCHES, OPEN_TITLE, PICTURED, pictured, rerun};
use super::tab::{DESKTOP, Tab};
use crate::reports::results::{Desk, Results};

/// The sample's title, then its red component in each picture.
const SAMPLE: &str = "[text('.readout b'), ...texts('.readout tr:nth-child(2) td')].join(' ')";

#[test]
fn the_keyboard_copies_commands_and_opens_and_closes_a_case() {
    let desk = pictured();
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    tab.tab_to(".finding .copy");
    tab.press("Enter");
    tab.expect_clipboard(&rerun(PICTURED));

    tab.press("Tab Enter");
    tab.expect(OPEN_TITLE, PICTURED);
    tab.tab_to("dialog summary");
    tab.press("Enter Tab Enter");
    tab.expect_clipboard("a < b");

    // Over plain HTTP, a browser offers no clipboard interface.
    tab.value("navigator.clipboard.writeText = undefined");
    tab.tab_to("dialog .command .copy");
    tab.press("Enter");
    tab.expect_clipboard(&rerun(PICTURED));

    tab.press("Escape");
    tab.expect(OPEN_TITLE, Value::Null);
    tab.expect("document.activeElement.textContent", "Open the example");
}

#[test]
fn a_pinned_sample_stays_in_view_and_in_the_address() {
    let desk = pictured();
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    tab.click_labelled(CONTROL, "Open the example");
    tab.expect(SAMPLE, "Sample (5, 8, 0): ✕ wrong 0.75 0.25 -0.5");
    tab.expect("all('dialog .wrong').length", 3);
    tab.point_at("dialog [data-at='0']");
    tab.expect(SAMPLE, "Sample (4, 8, 0): ✓ accepted 0.1 0.1 0");

    tab.tab_to("dialog .pictures");
    tab.press("ArrowDown ArrowRight ArrowRight Enter");
    let pinned = "Sample (5, 9, 0): ✕ wrong, pinned 1 NaN NaN";
    tab.point_at("dialog [data-at='4']");
    tab.expect(SAMPLE, pinned);
    tab.set("[type=range]", "64");
    tab.point_at("dialog [data-at='0']");
    let zoomed = "[one('dialog .samples').offsetHeight, all('.readout td').every(isInView)]";
    tab.expect(zoomed, json!([1024, true]));
    tab.reload();
    tab.expect(SAMPLE, pinned);

    tab.click("dialog [data-at='4']");
    tab.point_at("dialog [data-at='0']");
    tab.expect(SAMPLE, "Sample (4, 10, 0): ✓ accepted, pinned -0 -0 0");
    tab.click_labelled("dialog button", "Unpin");
    tab.point_at("dialog [data-at='1']");
    tab.expect(SAMPLE, "Sample (5, 8, 0): ✕ wrong 0.75 0.25 -0.5");
    tab.expect("location.hash", format!("#finding=1&case={PICTURED}"));
}

#[test]
fn a_matrix_is_one_stop_for_tab_and_the_arrows_move_in_it() {
    let desk = Desk::new(&[("a", &Results::faulty().without("order=r type=float"))]);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    let focused = "[document.activeElement.title, document.activeElement.textContent]";
    tab.tab_to(&format!(".matrix {CONTROL}"));
    tab.press("ArrowDown");
    tab.expect(focused, json!(["order=rg type=float: regression 4", "✕ 4"]));
    tab.press("End ArrowDown");
    tab.expect(focused, json!(["order=rgba type=unorm_int8: regression 2, pass 2", "✕ 2/4"]));
    tab.press("Home ArrowUp ArrowLeft Tab");
    tab.expect("document.activeElement.querySelector('b').textContent", "p.stored");
    tab.press("Tab Enter");
    tab.expect(MATCHES, "1 of 55 cases");

    // The focus has moved to the list.
    tab.press("Tab Tab ArrowDown");
    tab.expect(
        &format!("[one('#result').value, {MATCHES}]"),
        json!(["regression", "0 of 55 cases"]),
    );
}

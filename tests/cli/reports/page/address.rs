//! The address holds the page's state.

use serde_json::{Value, json};

use super::fixtures::{CONTROL, MATCHES, OPEN_TITLE, PICTURED, pictured};
use super::tab::{DESKTOP, Tab};
use crate::reports::results::{Desk, Results};

const FILTERS_AND_LIST: &str =
    "[one('#search').value, one('#test').value, text('#matches'), all('#rows tr').length]";

#[test]
fn back_and_forward_move_between_a_matrix_its_list_and_a_case() {
    let desk = Desk::new(&[("a", &Results::faulty())]);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    let cell = format!(".matrix {CONTROL}[title^='order=r type=float']");
    tab.point_at(&cell);
    let at_matrix = tab.value("scrollY");
    tab.click(&cell);
    let list = json!(["order=r type=float", "p.sampled", "4 of 60 cases", 4]);
    tab.expect(FILTERS_AND_LIST, list.clone());
    let at_list = tab.value("scrollY");
    assert_ne!(at_list, at_matrix);
    tab.click(&format!("#rows {CONTROL}"));
    let id = "p.sampled.read.2d.r.float";
    tab.expect(OPEN_TITLE, id);

    tab.back();
    tab.expect(OPEN_TITLE, Value::Null);
    tab.expect(FILTERS_AND_LIST, list.clone());
    tab.back();
    tab.expect(FILTERS_AND_LIST, json!(["", "", "60 of 60 cases", 60]));
    tab.expect("scrollY", at_matrix);
    tab.expect(&format!("document.activeElement === one({})", json!(cell)), true);
    tab.forward();
    tab.expect(FILTERS_AND_LIST, list.clone());
    tab.expect("scrollY", at_list);
    tab.forward();
    tab.expect(OPEN_TITLE, id);

    // Closing a case is a step back, so Back does not open it again.
    tab.press("Escape");
    tab.expect("location.hash.includes('case=')", false);
    tab.expect(FILTERS_AND_LIST, list);
    tab.back();
    tab.expect(MATCHES, "60 of 60 cases");
}

#[test]
fn a_filtered_list_can_be_sent_and_typing_is_one_step() {
    let desk = Desk::new(&[("a", &Results::faulty().repeated(9))]);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    tab.set("#test", "p3.sampled");
    tab.press("/");
    for text in ["r", "g", " linear"] {
        tab.enter(text);
    }
    let list = json!(["rg linear", "p3.sampled", "6 of 540 cases", 6]);
    tab.expect(FILTERS_AND_LIST, list.clone());
    let sent = tab.string("location.hash");
    tab.back();
    tab.expect(FILTERS_AND_LIST, json!(["", "p3.sampled", "48 of 540 cases", 48]));

    tab.follow(&sent);
    tab.expect(FILTERS_AND_LIST, list.clone());
    tab.expect("isInView(one('#rows a'))", true);
    tab.click_labelled("nav a", "Findings");
    tab.expect("isInView(one('.finding h3'))", true);
    tab.reload();
    tab.expect(FILTERS_AND_LIST, list);

    // Back returns to a row that was far down a long list.
    tab.click_labelled("button", "Clear");
    tab.click("#more");
    tab.point_at("#rows tr:nth-child(190) a");
    tab.edit_address("#search=bgra%20write");
    tab.expect(MATCHES, "27 of 540 cases");
    tab.back();
    tab.expect("isInView(one('#rows tr:nth-child(190) a'))", true);
}

#[test]
fn a_link_opens_its_case_however_it_is_encoded_or_says_what_is_missing() {
    let desk = Desk::new(&[("a", &Results::faulty())]);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    let id = "p.sampled.read.2d.r.float.filter=linear";
    let encoded = id.replace('=', "%3D");
    for link in [format!("#case={id}"), format!("#case={encoded}"), format!("#case%3D{encoded}")] {
        tab.follow(&link);
        tab.expect(&format!("[{OPEN_TITLE}, text('dialog .tag')]"), json!([id, "✕ regression"]));
    }
    tab.click_labelled("dialog button", "Close");
    tab.expect(&format!("[location.hash, {MATCHES}]"), json!(["", "60 of 60 cases"]));

    tab.edit_address("#case=p.stored.<b>100%");
    let unknown = json!(["p.stored.<b>100%", "This report has no case with this ID."]);
    tab.expect("[text('dialog h2'), text('dialog .notice')]", unknown);
    tab.click("dialog a");
    tab.expect(&format!("[{OPEN_TITLE}, {MATCHES}]"), json!([null, "12 of 60 cases"]));

    tab.edit_address("#finding=9&test=p.stored");
    let notice = r#"This report has no finding "9", so that filter is not applied."#;
    tab.expect(&format!("[text('.notice'), {MATCHES}]"), json!([notice, "12 of 60 cases"]));
}

#[test]
fn a_case_opens_at_its_top() {
    let desk = pictured();
    let mut tab = Tab::open(&desk, "report a", [DESKTOP[0], 300]);
    let scroll_down = "(one('dialog').scrollTop = 100, one('dialog').scrollTop > 0)";
    tab.follow(&format!("#case={PICTURED}"));
    tab.expect(scroll_down, true);
    tab.edit_address("#case=p.stored.write.2d.r.float");
    let top = format!("[{OPEN_TITLE}, one('dialog').scrollTop]");
    tab.expect(&top, json!(["p.stored.write.2d.r.float", 0]));
    tab.expect(scroll_down, true);
    tab.press("Escape");
    tab.click_labelled(CONTROL, "Open the example");
    tab.expect(&top, json!([PICTURED, 0]));
}

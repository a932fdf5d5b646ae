//! The page of `cltest history`.

use serde_json::{Value, json};

use super::fixtures::{OPEN_TITLE, rerun};
use super::tab::{DESKTOP, PHONE, Tab};
use crate::reports::results::{Desk, Results};

/// Each fault's name, then its marks.
const ROWS: &str = "all('.builds tbody tr').map((row) => row.querySelector('code').textContent
    + ' ' + [...row.querySelectorAll('a')].map((it) => it.textContent).join(''))";
const FOCUSED: &str = "document.activeElement.title";

/// A desk whose folder `nights` has these runs, each with a label and started in this order.
fn nights(runs: impl IntoIterator<Item = (impl Into<String>, Results)>) -> Desk {
    let runs = Vec::from_iter(runs.into_iter().enumerate().map(|(at, (label, results))| {
        let started = format!("2030-01-01T{:02}:{:02}:00Z", at / 60, at % 60);
        (format!("nights/{at}"), results.with(json!({"label": label.into(), "started": started})))
    }));
    Desk::new(&Vec::from_iter(runs.iter().map(|(folder, results)| (folder.as_str(), results))))
}

/// One fault comes in b2 and goes in b4, one comes in b3 and is known from b5, and one flakes.
fn five_builds() -> Desk {
    let (reads, writes) = ("op=read order=r type=float", "op=write order=r,rgba");
    let flaky = "op=write order=bgra type=float";
    let early = Results::sweep().failing(reads, "default_channel");
    nights([
        ("b1", Results::sweep()),
        ("b2", early.clone().excused(flaky, "border_color", "flaky", "A race")),
        ("b3", early.failing("op=write type=float order=r,rgba", "not_written")),
        ("b4", Results::sweep().without("op=write").cut_short()),
        ("b5", Results::sweep().excused(writes, "not_written", "known", "Old bug")),
    ])
}

#[test]
fn each_fault_has_a_row_whose_cells_open_its_cases() {
    let desk = five_builds();
    let mut tab = Tab::open(&desk, "history nights", DESKTOP);
    tab.expect("texts('.builds thead span')", json!(["b1", "b2", "b3", "⚠ b4", "b5"]));
    let rows = ["1. not_written ✓✓✕?◆", "2. border_color ✓≈✓?✓", "3. default_channel ✓✕✕✓✓"];
    tab.expect(ROWS, json!(rows));

    tab.click(".builds [title='b3: regression, 2 cases']");
    let ids = ["p.stored.write.2d.r.float", "p.stored.write.2d.rgba.float"];
    let cases = format!("[{OPEN_TITLE}, texts('.ids code'), field('dialog', 'reason')]");
    let opened = json!(["not_written, build b3", ids, ["3 of 100 samples are wrong"]]);
    tab.expect(&cases, opened.clone());
    let sent = tab.string("location.hash");
    assert_eq!(sent, "#fault=not_written&build=b3");
    tab.back();
    tab.expect(OPEN_TITLE, Value::Null);
    tab.forward();
    tab.expect(&cases, opened.clone());

    tab.follow(&sent);
    tab.expect(&cases, opened);
    tab.tab_to("dialog .command .copy");
    tab.press("Enter");
    tab.expect_clipboard(&rerun(ids[0]));
    tab.press("Tab Tab Enter");
    tab.expect_clipboard(&rerun(ids[1]));
    tab.press("Escape");
    tab.expect(&format!("[location.hash, {FOCUSED}]"), json!(["", "b3: regression, 2 cases"]));

    tab.edit_address("#fault=not_written");
    tab.expect("texts('dialog .controls h3')", json!(["Known: 6 cases"]));
    tab.edit_address("#fault=not_written&build=b4");
    tab.expect("text('dialog .tag')", "? untested");
    tab.expect("field('dialog', 'incomplete')", json!(["the run stopped after 47 of 48 cases"]));
    tab.edit_address("#fault=not_written&build=b9");
    tab.expect("text('dialog .notice')", r#"This history has no build "b9"."#);
}

#[test]
fn the_table_is_one_stop_for_tab_and_the_arrows_move_in_it() {
    let desk = five_builds();
    let mut tab = Tab::open(&desk, "history nights", DESKTOP);
    tab.tab_to(".builds a");
    tab.expect(FOCUSED, "b5: known, 6 cases");
    tab.press("ArrowUp ArrowDown ArrowDown ArrowDown Home ArrowLeft ArrowRight Enter");
    tab.expect(OPEN_TITLE, "default_channel, build b2");
    tab.press("Escape");
    tab.expect(&format!("[location.hash, {FOCUSED}]"), json!(["", "b2: regression, 4 cases"]));
    tab.press("End Enter");
    let good = "✓ good It is absent from 4 cases that showed it in the nearest bad builds.";
    tab.expect("text('dialog h3')", good);
    tab.press("Escape");
    tab.expect("location.hash", "");
    tab.press("Tab Enter");
    tab.expect_clipboard(&rerun("p.stored.write.2d.r.float"));
}

#[test]
fn the_counts_and_each_faults_builds_and_flakes_show_without_scripts() {
    let desk = five_builds();
    let mut tab = Tab::open(&desk, "history nights/0", DESKTOP);
    let headline = "[text('main h2'), one('.summary').className.split(' ').pop()]";
    tab.expect(headline, json!(["No fault present", "pass"]));
    tab.expect("text('.device')", "No case failed in any build.");

    tab.block_scripts();
    for (folders, expected) in [
        ("nights/0 nights/1 nights/2", ["2 faults present", "regression"]),
        ("nights/0 nights/3", ["No fault present; the newest build is INCOMPLETE", "known"]),
        ("nights", ["1 fault present, of which 1 known", "known"]),
    ] {
        tab.show(&format!("history {folders}"));
        tab.expect(headline, json!(expected));
    }
    let facts = "[1, 2, 3].map((at) => ['last good', 'first bad', 'flakes']
        .map((label) => field(`.fault:nth-child(${at})`, label)[0]))";
    let rate = "it showed in 1 of the 3 runs that tested it";
    tab.expect(facts, json!([["b2", "b3", "none"], ["b1", "b2", rate], ["b1", "b2", "none"]]));
}

#[test]
fn labels_stay_text_in_the_history_of_two_devices_and_in_a_report() {
    let label = "</script><b>a&b=c #1 100% +é";
    let failing = Results::sweep().failing("op=write order=r", "not_written");
    let device = json!({"device": {"platform": "<i>", "name": "x".repeat(90), "driver": "2"}});
    let other = failing.clone().without("type=float").with(device);
    let desk = nights([(label, failing), (label, other)]);
    let mut tab = Tab::open(&desk, "history nights", PHONE);
    tab.expect("all('.builds thead span').map((it) => it.textContent)", json!([label, label]));
    tab.expect("overflowing('.card')", json!([]));
    tab.click(".device:last-child .builds a");
    tab.expect(OPEN_TITLE, format!("not_written, build {label}"));
    tab.reload();
    let seen = format!("[{OPEN_TITLE}, all('.ids li').length, all('b, i'), overflowing('dialog')]");
    tab.expect(&seen, json!([format!("not_written, build {label}"), 2, [], []]));

    tab.show("report nights/0 nights/1");
    let names = [format!("Run 1: {label} (Acme 1.0)"), format!("Run 2: {label} (<i> 2)")];
    tab.expect("texts('.summary .run-name')", json!(names));
}

#[test]
fn a_year_of_builds_starts_at_the_newest_and_keeps_the_names_in_view() {
    let mut few = Results::sweep().without("order=bgra type=float,half_float");
    few.cases.iter_mut().zip(0..).for_each(|(case, at)| case["axes"]["n"] = format!("{at}").into());
    let desk = nights((0..365).map(|night| {
        let came = (0..50).filter(|fault| night > 7 * fault);
        let results = came.fold(few.clone(), |results, fault| {
            results.failing(&format!("n={fault}"), &format!("CL_ERROR_{fault}"))
        });
        (format!("b{night}"), results)
    }));
    let mut tab = Tab::open(&desk, "history nights", PHONE);
    tab.expect(
        "[text('main h2'), all('.builds a').length]",
        json!(["50 faults present", 365 * 50]),
    );
    tab.expect("overflowing('.card')", json!([]));
    let in_view = "['th', 'td', 'td:last-child'].map((it) => isInView(one(`.builds tbody ${it}`)))";
    tab.expect(in_view, json!([true, false, true]));

    tab.tab_to(".builds a");
    tab.press("Home");
    tab.expect(in_view, json!([true, true, false]));
    tab.expect(FOCUSED, "b0: good, 1 case");
}

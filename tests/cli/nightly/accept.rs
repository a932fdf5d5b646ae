//! Which rules `cltest accept` adds, removes, narrows and keeps.

use insta::assert_snapshot;
use serde_json::json;

use crate::reports::results::{Desk, Results};
use crate::running::workspace::{FILL_THEN_READ, STALE, TRANSFERS, Workspace};
use crate::support::Finish;

const MATCH: &str = "[match]\nplatform = \"Acme\"\n";

pub fn rule(keys: &str) -> String {
    format!("\n[[rule]]\n{}\nreason = \"Mine\"\n", keys.replace("; ", "\n"))
}

/// The overlay's rules after it accepts `runs`. A second time must change nothing.
#[track_caller]
fn accepted(rules: &str, runs: &[&Results]) -> String {
    let desk =
        Desk::new(&Vec::from_iter(["runs/a", "runs/b"].into_iter().zip(runs.iter().copied())));
    desk.write("known.toml", &format!("{MATCH}{rules}"));
    desk.cltest("accept runs --into known.toml").exits(0);
    desk.cltest("check known.toml").exits(0);
    let again = desk.cltest("accept runs --into known.toml").exits(0).stdout;
    assert!(again.ends_with("known.toml is up to date\n"), "{again}");
    desk.read("known.toml").strip_prefix(MATCH).unwrap().to_owned()
}

const ALPHA: &str =
    r#"where = { op = "read", order = ["r", "rg"] }; expect = "fail"; cause = "default_channel""#;

#[test]
fn a_new_file_is_for_this_device_and_later_drivers() {
    let desk = Desk::new(&[("a", &Results::faulty())]);
    let dry = desk.cltest("accept a --into ci/known.toml --dry-run").exits(0).stdout;
    assert!(!desk.0.path().join("ci").exists());
    let printed = desk.cltest("accept a --into ci/known.toml").exits(0).stdout;
    assert_eq!(dry.replace("; not written, for --dry-run", ""), printed);
    assert_snapshot!(printed + &desk.read("ci/known.toml"));
}

#[test]
fn a_rule_goes_only_if_the_runs_exercised_it() {
    let (alpha, passing) = (rule(ALPHA), Results::sweep());
    assert_eq!(accepted(&alpha, &[&passing]), "");

    let crash = json!({"outcome": "crash", "verdict": "known"});
    let quick = json!({"origin": "quick.toml:1", "expect": "skip", "causes": [], "reason": "Slow"});
    let selected = json!({"selection": ["--where", "type=float"]});
    for (why, runs) in [
        ("a selection", vec![passing.clone().with(selected)]),
        ("an incomplete run", vec![passing.clone().cut_short()]),
        ("a missing shard", vec![passing.shard(1, 2)]),
        ("other cases", vec![passing.clone().without("op=read")]),
        ("skips", vec![passing.clone().changing("op=read", json!({"outcome": "skip"}))]),
        (
            "crashes that may hide it",
            vec![passing.clone().changing("op=read type=float,half_float", crash)],
        ),
        (
            "a cause that hides it",
            vec![
                passing
                    .clone()
                    .failing("op=read", "constant_texel")
                    .changing("op=read", json!({"verdict": "known"})),
            ],
        ),
        (
            "skips by another overlay",
            vec![
                passing
                    .clone()
                    .with(json!({"rules": [quick]}))
                    .changing("op=read type=float", json!({"outcome": "skip", "rules": [0]})),
            ],
        ),
        (
            "another seed",
            vec![passing.clone(), passing.clone().failing("op=read order=r,rg", "default_channel")],
        ),
    ] {
        assert_eq!(accepted(&alpha, &Vec::from_iter(&runs)), alpha, "{why}");
    }
    for keys in [
        r#"where = { op = "read" }; expect = "flaky"; cause = "default_channel""#,
        r#"where = { op = "read" }; expect = "skip""#,
        r#"where = { op = "read" }; tolerance = { linear_weight_bits = 6 }"#,
        r#"match = { driver = "<1" }; expect = "crash""#,
        r#"match = { device = ["Anvil", "Hammer"] }; expect = "crash""#,
        r#"match = { device_type = "gpu" }; expect = "crash""#,
        r#"cases = "q.*"; expect = "crash""#,
    ] {
        assert_eq!(accepted(&rule(keys), &[&passing]), rule(keys));
    }
}

#[test]
fn a_rule_stays_until_the_plans_that_showed_its_fault_have_run() {
    let on = |plans: &[&str], results: Results| results.with(json!({"plans": plans}));
    let rules =
        accepted("", &[&on(&["p"], Results::sweep().failing("op=read", "default_channel"))]);
    assert!(rules.starts_with("\n[[rule]] # seen in p\n"), "{rules}");
    let rules = rules.replace("seen in p", "seen in hunt, p; ask Kim");
    assert_eq!(accepted(&rules, &[&on(&["p"], Results::sweep())]), rules);
    assert_eq!(accepted(&rules, &[&on(&["hunt", "p"], Results::sweep())]), "");
}

#[test]
fn a_rule_stays_until_it_has_run_on_each_of_its_devices() {
    let hammer = |results: Results| {
        results.with(json!({"device": {"platform": "Acme", "name": "Hammer", "driver": "1"}}))
    };
    let both = rule(&format!(r#"match = {{ device = ["Anvil", "Hammer"] }}; {ALPHA}"#));
    assert_eq!(
        accepted(&both, &[&Results::sweep(), &hammer(Results::sweep().without("op=read"))]),
        both
    );
    assert_eq!(accepted(&both, &[&Results::sweep(), &hammer(Results::sweep())]), "");
}

#[test]
fn the_comments_of_what_is_replaced_in_a_rule_move_above_it() {
    let crash = Results::sweep()
        .changing("op=write order=r type=float", json!({"outcome": "crash", "verdict": "known"}));
    for keys in [
        r#"cases = [; "p.stored.*", # first; # second; ]; expect = "crash""#,
        r#"# first; expect = "timeout" # second; tolerance = { linear_weight_bits = 6 }"#,
    ] {
        let rules = accepted(&rule(keys), &[&crash]);
        assert!(rules.starts_with("\n# first\n# second\n[[rule]]\n"), "{rules}");
    }
}

#[test]
fn a_selection_that_has_all_of_a_rules_cases_exercises_it() {
    let record = json!({"origin": "known.toml:4", "expect": "fail", "causes": ["default_channel"], "reason": "Mine", "has_all_cases": true});
    let results =
        Results::sweep().with(json!({"selection": ["--where", "op=read"], "rules": [record]}));
    assert_eq!(accepted(&rule(ALPHA), &[&results]), "");
}

#[test]
fn a_rule_is_narrowed_to_what_is_left_of_its_fault() {
    let alpha = Results::sweep().failing("op=read order=r", "default_channel");
    let crash = Results::sweep().changing(
        "op=write order=r type=float",
        json!({"outcome": "crash", "verdict": "regression"}),
    );
    let id = "\"p.stored.write.2d.r.float\"";
    for (before, results, after) in [
        (ALPHA.to_owned(), &alpha, ALPHA.replace(r#"["r", "rg"]"#, r#"["r"]"#)),
        // No case has the order `a`.
        (ALPHA.replace("\"rg\"", "\"a\""), &Results::sweep(), ALPHA.replace(r#""r", "rg""#, "\"a\"")),
        (
            r#"expect = "fail"; cause = ["border_color", "default_channel"]"#.into(),
            &alpha,
            r#"expect = "fail"; cause = ["default_channel"]"#.into(),
        ),
        (
            format!("{ALPHA}; tolerance = {{ linear_weight_bits = 6 }}"),
            &Results::sweep(),
            r#"where = { op = "read", order = ["r", "rg"] }; tolerance = { linear_weight_bits = 6 }"#.into(),
        ),
        (
            format!("cases = [;     \"p.stored.write.2d.rg.float\", # gone;     {id}, # stays;     \"p.stored.write.2d.bgra.float\"; ]; expect = \"crash\""),
            &crash,
            format!("cases = [;     {id}, # stays; ]; expect = \"crash\""),
        ),
        (r#"cases = "p.stored.*"; expect = "crash""#.into(), &crash, format!("cases = [;     {id},; ]; expect = \"crash\"")),
    ] {
        assert_eq!(accepted(&rule(&before), &[results]), rule(&after));
    }
}

#[test]
fn a_known_fault_gets_a_further_rule_only_where_it_has_spread() {
    let spread = Results::sweep().failing("op=read order=r,rg,bgra", "default_channel");
    let rules = accepted(&rule(ALPHA), &[&spread]);
    let added = rules.strip_prefix(&rule(ALPHA)).unwrap();
    assert!(added.contains(r#"where = { op = "read", order = "bgra" }"#), "{added}");
}

#[test]
fn what_another_overlay_knows_is_not_added() {
    let record = json!({"origin": "builtin:vendors/acme.toml:4", "expect": "fail", "causes": ["default_channel"], "reason": "Theirs"});
    let results = Results::faulty()
        .with(json!({"rules": [record]}))
        .changing("op=read order=r,rg", json!({"rules": [0]}));
    let rules = accepted("", &[&results]);
    assert!(rules.contains("layer_normalized") && !rules.contains("default_channel"), "{rules}");
}

#[test]
fn a_failure_of_only_one_seed_is_flaky_unless_it_has_a_cause() {
    let other = Results::sweep()
        .failing("op=write order=r type=float", "unexplained")
        .failing("op=read order=r", "default_channel");
    assert_snapshot!(accepted("", &[&Results::sweep(), &other.with(json!({"seed": "1"}))]));
}

#[test]
fn each_device_gets_its_own_rules_and_keeps_them_without_its_runs() {
    let on = |name: &str, results: Results| {
        results.with(
            json!({"plans": ["p"], "device": {"platform": "Acme", "name": name, "driver": "2.0"}}),
        )
    };
    let alpha = Results::sweep().failing("op=read order=r", "default_channel");
    let rules = accepted("", &[&on("Anvil", Results::sweep()), &on("Hammer", alpha)]);
    assert!(
        rules.contains(r#"match = { platform = "Acme", device = "Hammer", driver = ">=2.0" }"#),
        "{rules}"
    );
    assert_eq!(accepted(&rules, &[&on("Anvil", Results::sweep())]), rules);
    assert_eq!(accepted(&rules, &[&on("Hammer", Results::sweep())]), "");
}

#[test]
fn a_bug_in_cltest_cannot_be_accepted() {
    let panic = json!({"outcome": "crash", "verdict": "regression", "reason": "a bug in cltest, not in the driver: oops"});
    let desk =
        Desk::new(&[("a", &Results::sweep().changing("op=write order=r type=float", panic))]);
    let printed = desk.cltest("accept a --into known.toml").exits(1).stdout;
    assert!(printed.contains("1 failure that no rule in this overlay can accept"), "{printed}");
    assert!(!desk.read("known.toml").contains("[[rule]]"));
}

/// Accepts a run with `fault`, after which a strict run must pass. Returns the overlay.
#[track_caller]
fn accepted_on_driver(workspace: &Workspace, fault: &str, overlay: &str) -> String {
    workspace.write("known.toml", overlay);
    let run = |out: &str| {
        workspace.faulty(fault, &format!("run plan.toml --overlay known.toml --strict --out {out}"))
    };
    let [first, second] = ["first", "second"].map(|name| format!("{name}-{fault}"));
    run(&first).exits(1);
    workspace.cltest(&format!("accept {first} --into known.toml")).exits(0);
    run(&second).exits(0);
    workspace.read("known.toml")
}

#[test]
fn on_a_driver_each_kind_of_failure_is_accepted_and_its_rule_goes_with_the_fault() {
    for (plan, fault, line) in [
        (TRANSFERS, "crash", "expect = \"crash\""),
        (TRANSFERS, "allocation_fails", "about = "),
        (FILL_THEN_READ, STALE, "step = "),
    ] {
        let workspace = Workspace::new(plan);
        let overlay = accepted_on_driver(&workspace, fault, "");
        assert!(overlay.contains(line), "{overlay}");
        assert!(!accepted_on_driver(&workspace, "", &overlay).contains("[[rule]]"), "{fault}");
    }
}

#[test]
fn on_a_driver_a_bound_that_a_failure_is_past_is_raised() {
    let workspace =
        Workspace::new("[test.t]\nop = 'fill'\norder = 'bgra'\ntype = 'unorm_int8'\nsize = '9x7'");
    let keys = r#"expect = "fail"; cause = ["swapped_channels", "huge_not_saturated"]; at_most = { samples = "0%" } # measured"#;
    let overlay = accepted_on_driver(&workspace, "fill_swaps_red_and_blue", &rule(keys));
    assert!(!overlay.contains("\"0%\"") && overlay.contains("%\" } # measured"), "{overlay}");
    assert_eq!(overlay.matches("[[rule]]").count(), 1, "{overlay}");
}

use super::{load, plan, planned};
use crate::reference::Limits;

#[test]
fn keys_are_laid_on_in_order_defaults_before_tests() {
    let first = "[defaults]\norder='r'\ntype='half_float'\nsize=1\n[test.t]\ndata='ramp'\nimages=2";
    let second = "[defaults]\norder='rg'\n[test.t]\nimages=3";
    let cases = planned("type='unorm_int8'; data='plain'", &[first, second]);
    assert_eq!(cases[0].case.id, "p.t.read.2d.rg.unorm_int8.size=1x1.data=ramp.images=3");
}

#[test]
fn a_new_name_with_an_op_adds_a_test_and_one_without_is_reported() {
    let adding = "[defaults]\ntype='float'\n[test.more]\nop='fill'\norder='r'\n[test.idle]\nsize=1";
    let later = "[test.more]\nsize=2\n[[rule]]\ncases='o0.*'\nexpect='skip'\nreason='why'";
    let cases = load(&plan(""), &[adding, later], &[]).unwrap();
    let found = Vec::from_iter(cases.iter().map(|one| (one.case.id, one.case.skip)));
    let added = ("o0.more.fill.2d.r.float.size=2x1".into(), Some("why".into()));
    assert_eq!(found, [("p.t.read.2d.rgba.float".into(), None), added]);
    assert!(matches!(&cases.suite.unused_overrides[..], [one] if one.contains("[test.idle]")));
}

#[test]
fn a_rule_matches_by_axes_and_by_id() {
    let keys = "op='convert'; size='7x1'; mem_flags='use_host_ptr|read_write'; to.order='r'";
    for (matcher, matches) in [
        ("", true),
        ("where={op='convert', order=['r', 'rgba']}", true),
        ("where={op='convert', order='r'}", false),
        ("where={to_order='r', to_type='float', to_image='2d'}", true),
        ("where.to.order='r'", true),
        ("where.to.order='rgba'", false),
        ("where.mem_flags='use_host_ptr'", true),
        ("where.mem_flags='use_host_ptr|read_only'", false),
        ("where.mem_flags='none'", false),
        ("where.size.width=7", true),
        ("where.size='1x7'", false),
        ("where.filter='nearest'", false),
        ("cases=['x', 'P.*.to_order=r']", true),
        ("cases='p.t.convert'", false),
        ("cases='p.*'\nwhere.op='read'", false),
        ("match.plans='p'", true),
        ("match.plans='q*'", false),
        ("match.driver='>=0'", false),
    ] {
        let rule = format!("[[rule]]\n{matcher}\nexpect='fail'\nreason='why'");
        assert_eq!(!planned(keys, &[&rule])[0].rules.is_empty(), matches, "{matcher}");
    }
}

#[test]
fn rules_that_list_ids_match_only_those_and_keep_their_order_among_the_others() {
    let id = |size| format!("'P.t.read.2d.rgba.float.size={size}x1'");
    let matchers = [
        format!("cases=[{}, {}, {0}]", id(1), id(2)),
        "where.size=[2, 3]".into(),
        format!("cases=[{}, '*=3x1']", id(1)),
        format!("cases={}\nwhere.op='write'", id(3)),
        format!("cases={}", id(2)),
    ];
    let overlay =
        matchers.map(|it| format!("[[rule]]\n{it}\nexpect='fail'\nreason='why'\n")).concat();
    let rules =
        Vec::from_iter(planned("size=[1, 2, 3, 4]", &[&overlay]).into_iter().map(|it| it.rules));
    assert_eq!(rules, [&[0, 2][..], &[0, 1, 4], &[1, 2], &[]]);
}

#[test]
fn tolerances_merge_by_limit_and_causes_add_up() {
    let overlay = "rule = [
        { expect='fail', cause=['border_color', 'invalid_value'], reason='a' },
        { tolerance={ linear_codes=2, coord_bits=22 }, reason='b' },
        { expect='flaky', cause='not_written', tolerance.linear_codes=3, reason='c' },
    ]";
    let cases = load(&plan("tolerance.linear_weight_bits=9"), &[overlay], &[]).unwrap();
    let case = cases.iter().next().unwrap().case;
    let limits =
        Limits { linear_weight_bits: 9, linear_codes: 3.0, coord_bits: 22, ..Limits::default() };
    assert_eq!(case.limits, limits);
    assert_eq!(case.known_causes, ["border_color", "invalid_value", "not_written"]);
    let loosened = cases.suite.loosened.iter().map(|text| text.split(" (").next().unwrap());
    let expected = ["linear_codes = 2 in place of 1", "linear_codes = 3 in place of 1"];
    assert_eq!(Vec::from_iter(loosened), expected);
}

#[test]
fn a_later_rule_undoes_a_skip_but_a_tolerance_does_not() {
    let skip = "[[rule]]\nexpect='skip'\nreason='hangs'";
    let after = |rule| planned("", &[skip, rule]).remove(0).case.skip;
    assert_eq!(after("[[rule]]\ntolerance.coord_bits=20\nreason='r'").as_deref(), Some("hangs"));
    assert_eq!(after("[[rule]]\nexpect='timeout'\nreason='r'"), None);
}

#[test]
fn the_digest_follows_what_a_plan_means_and_not_its_layout() {
    let digest = |keys, overlay: &str| load(&plan(keys), &[overlay], &[]).unwrap().suite.digest;
    let rule = "[[rule]]\nexpect='fail'\nreason='why'";
    let base = digest("size='7x3'; at=[1, 2]", rule);
    assert_eq!(base, digest("# note\r\nat = [[1.0, 2]]\r\nsize = '7 X 3'", &format!("\n\n{rule}")));
    assert_ne!(base, digest("size='7x3'; at=[1, 3]", rule));
    assert_ne!(base, digest("size='7x3'; at=[1, 2]", &rule.replace("fail", "crash")));
}

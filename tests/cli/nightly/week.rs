//! Seven sharded nights on four releases of PoCL, with a planted fault that comes and goes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::running::workspace::Workspace;
use crate::support::{Finish, cases, cltest_with_fault, require_pocl_3_1};

const PLAN: &str = r#"
[defaults]
image = "1d_array"
order = ["r", "rgba"]
size = "9x5"

[test.reads]
op = "read"
type = ["half_float", "signed_int32"]
coords = ["int", "normalized"]

[test.host]
op = ["fill", "transfer"]
type = ["unorm_int8", "signed_int8", "float"]
"#;

const PLANTED: &str = "fill_wraps";

/// What the team writes into the overlay after the first night, each with the text that it follows.
const NOTES: [(&str, &str); 3] = [
    ("driver = \">=3.1\"\n", "\n# Ask the runtime team before you delete anything.\n"),
    ("cause = \"default_channel\"\n", "bug   =   'https://example.com/bugs/7'   # since 1.8\n"),
    (
        "anything.\n",
        "\n[[rule]]\nwhere = { op = \"transfer\", type = \"float\" }\nexpect = \"skip\"\nreason = \"Too slow\"\n\n\
         [[rule]]\nwhere.filter = 'linear'\ntolerance = { linear_weight_bits = 6 }\nreason = \"Coarse weights\"\n",
    ),
];

#[test]
fn each_night_reports_only_what_is_new_and_the_history_names_the_builds() {
    require_pocl_3_1();
    let workspace = Workspace::new(PLAN);
    workspace.write("known.toml", "");
    let first = [
        "constant_texel",
        "default_channel",
        "huge_not_saturated",
        "layer_normalized",
        "layer_rounding",
        "rounding_mode",
    ];
    // The driver, its planted fault, the causes that are new, and how many rules then go.
    let nights: [(_, _, &[&str], _); 7] = [
        ("pocl", "", &first, 0),
        ("pocl", "", &[], 0),
        ("pocl5", PLANTED, &["no_saturation"], 2),
        ("pocl5", PLANTED, &[], 0),
        ("pocl6", "", &[], 1),
        ("pocl7", PLANTED, &["no_saturation"], 1),
        ("pocl7", "", &[], 1),
    ];
    for (night, (driver, fault, new, removed)) in (1..).zip(nights) {
        // The names of the folders must not be what orders the history.
        let (folder, mut found) = (format!("nights/{}", 9 - night), BTreeSet::new());
        for shard in [1, 2] {
            let arguments = format!(
                "run plan.toml --overlay known.toml --label r{night} --shard {shard}/2 --out {folder}/{shard}"
            );
            let status =
                workspace.here(cltest_with_fault(driver, fault), &arguments).finish().status;
            let mut regressions = cases(&workspace.path(&format!("{folder}/{shard}")));
            regressions.retain(|case| case["verdict"] == "regression");
            assert_eq!(status, Some(i32::from(!regressions.is_empty())));
            let causes =
                regressions.iter().flat_map(|case| case["failure"]["causes"].as_array().unwrap());
            found.extend(causes.map(|cause| cause.as_str().unwrap().to_owned()));
        }
        assert_eq!(Vec::from_iter(found), new, "night {night}");
        workspace.cltest(&format!("report {folder}")).exits(i32::from(!new.is_empty()));

        let printed =
            workspace.cltest(&format!("accept {folder} --into known.toml")).exits(0).stdout;
        let rules = |kind| printed.lines().filter(|line| line.starts_with(kind)).count();
        assert_eq!(
            [rules("added"), rules("removed")],
            [new.len(), removed],
            "night {night}:\n{printed}"
        );
        let mut overlay = workspace.read("known.toml");
        for (place, note) in NOTES {
            if night == 1 {
                overlay = overlay.replace(place, &format!("{place}{note}"));
            }
            assert!(overlay.contains(note), "night {night}:\n{overlay}");
        }
        workspace.write("known.toml", &overlay);
    }

    workspace.cltest("diff nights/5 nights/4").exits(0);
    workspace.cltest("diff nights/4 nights/3").exits(1);
    let history: Value =
        serde_json::from_str(&workspace.cltest("history nights --format json").exits(0).stdout)
            .unwrap();
    let [device] = &history["devices"].as_array().unwrap()[..] else { panic!("{history}") };
    let story = |name: &str| {
        let fault = device["faults"]
            .as_array()
            .unwrap()
            .iter()
            .find(|fault| fault["name"] == name)
            .expect(name);
        json!(
            ["state", "last_good", "first_bad", "gone_in", "earlier_periods"]
                .map(|key| &fault[key])
        )
    };
    let earlier =
        json!([{"last_good": "r2", "first_bad": "r3", "last_bad": "r4", "gone_in": "r5"}]);
    assert_eq!(story("no_saturation"), json!(["gone", "r5", "r6", "r7", earlier]));
    assert_eq!(story("layer_rounding"), json!(["gone", null, "r1", "r3", []]));
    assert_eq!(story("constant_texel"), json!(["gone", null, "r1", "r6", []]));
    assert_eq!(story("default_channel"), json!(["present", null, "r1", null, []]));
}

//! The bundled plans against drivers that the layers of `tests/layers` make wrong.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{
    Finish, NO_VECTORIZER, cases, cltest_on, cltest_with_fault, layer, repo, require_pocl_3_1,
    require_version,
};

/// The names of the catalogues' entries that have this `value` for `key`.
fn catalogued(key: &str, value: &str) -> BTreeSet<String> {
    let read = |name| fs::read_to_string(repo(&format!("tests/layers/{name}.toml"))).unwrap();
    let catalogue = ["faults", "interface_faults", "sequence_faults", "blind_faults"].map(read);
    let catalogue = catalogue.concat();
    let catalogue: toml::Table = catalogue.parse().unwrap();
    let entries = catalogue["fault"].as_array().unwrap().iter();
    let wanted = entries.filter(|entry| entry[key].as_str() == Some(value));
    wanted.map(|entry| entry["name"].as_str().unwrap().to_owned()).collect()
}

/// `scripts/score` on this build, with one seed.
fn score() -> Command {
    let mut command = Command::new(repo("scripts/score"));
    command.args(["--seeds=0", "--cltest", env!("CARGO_BIN_EXE_cltest"), "--layers"]);
    command.arg(layer("fault").parent().unwrap()).envs([NO_VECTORIZER]);
    command
}

/// The cases of a `cltest run` that ends with `status`.
#[track_caller]
fn run(mut cltest: Command, arguments: &str, status: i32) -> Vec<Value> {
    let out = TempDir::new().unwrap();
    cltest.arg("run").args(arguments.split_whitespace()).arg("--out").arg(out.path()).exits(status);
    cases(out.path())
}

/// `cltest` on a driver that has mipmaps, with the mip layer's `fault` unless that is empty.
fn cltest_with_mips(fault: &str) -> Command {
    let mut command = cltest_on("intel");
    command.env("OPENCL_LAYERS", layer("mip")).env("MIP_LAYER_FAULT", fault).envs([NO_VECTORIZER]);
    command
}

/// The strings that `cases` have at a JSON `pointer`, alone or in arrays.
fn gathered<'a>(cases: &'a [Value], pointer: &str) -> BTreeSet<&'a str> {
    let values = cases.iter().filter_map(|case| case.pointer(pointer));
    let items = |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), |all| all);
    values.flat_map(items).filter_map(Value::as_str).collect()
}

#[test]
fn the_full_plan_catches_every_fault_and_passes_every_legal_variation() {
    let table = score().exits(0).stdout;

    let rows = table.lines().take_while(|line| !line.is_empty());
    let scored: BTreeSet<_> = rows.map(|row| row.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(scored, &catalogued("layer", "fault") | &catalogued("layer", "mip"));
}

#[test]
fn the_catalogue_has_every_fault_of_the_fault_layer() {
    let definitions = fs::read_to_string(repo("tests/layers/fault/faults.def")).unwrap();
    let name = |line: &str| {
        let (_group, name) = line.strip_prefix("FAULT(")?.split_once(", ")?;
        Some(name.split_once(')')?.0.to_owned())
    };
    let mut defined: BTreeSet<_> = definitions.lines().filter_map(name).collect();
    // These serve single tests, and have nothing to score.
    for name in [
        "no_image_support",
        "leaks_memory",
        "gpu",
        "gpu_is_exclusive",
        "gpu_blocking_read_wrong",
        "gpu_read_to_pinned_wrong",
        "kills_parent",
        "crash_now_and_then",
        "dropped_wait_sometimes_holds",
        "gates_wait_for_early_commands",
    ] {
        assert!(defined.remove(name));
    }
    assert_eq!(defined, catalogued("layer", "fault"));
}

#[test]
fn the_score_counts_only_the_failure_that_an_entry_describes() {
    const FILL: &str = "host.commands.fill.2d.rgba.signed_int8";
    const TRANSFER: &str = "host.transferred.transfer.2d.rgba.signed_int16";
    const REFUSED: &str = "negative.host_access.map.*";
    let rows = [
        ("fill_wraps", "fault", FILL, "cause = 'no_saturation'", "caught"),
        ("fill_wraps", "fault", TRANSFER, "", "ESCAPED"),
        ("fill_wraps", "fault", "host.absent.*", "", "ERROR: the selection runs no case"),
        ("fill_wraps", "legal", "mips.levels.fill.*", "", "ERROR: the selection runs no case"),
        ("fill_wraps", "fault", FILL, "cause = 'rounding_mode'", "WRONG CAUSE"),
        ("fill_wraps", "fault", FILL, "", "WRONG CAUSE"),
        ("fill_wraps", "fault", FILL, "may_name = ['no_saturation']", "caught"),
        ("fill_wraps", "fault", FILL, "may_name = ['rounding_mode']", "WRONG CAUSE"),
        ("fill_wraps", "legal", FILL, "", "FALSE ALARM"),
        ("fill_wraps", "disputed", FILL, "", "FALSE ALARM"),
        ("fill_wraps", "fault", REFUSED, "", "FAILS WITHOUT THE FAULT"),
        ("crash", "fault", TRANSFER, "", "WRONG OUTCOME"),
        ("no_such_fault", "fault", FILL, "", "ERROR"),
    ];
    let entries = rows.map(|(name, kind, case, more, _)| {
        format!(
            "[[fault]]\nname = '{name}'\nlayer = 'fault'\nkind = '{kind}'\nabout = ''\nrule = ''\n\
             select = ['--no-overlays', '--case', '{case}']\n{more}\n"
        )
    });
    let folder = TempDir::new().unwrap();
    let catalogue = folder.path().join("faults.toml");
    fs::write(&catalogue, entries.concat()).unwrap();

    let table = score().arg("--catalogue").arg(&catalogue).exits(1).stdout;

    for (index, (.., verdict)) in rows.into_iter().enumerate() {
        let row = table.lines().nth(index).unwrap();
        assert!(row.contains(&format!("  {verdict}")), "row {index} lacks {verdict}:\n{table}");
    }
    assert!(table.contains("2 of 10 caught"), "{table}");
}

/// Scores `fault` on each selection of `--where` filters, whose runs without it are one batch, and
/// checks that its row has the verdict.
#[track_caller]
fn score_filtered(mut score: Command, fault: &str, rows: &[(&str, &str)]) {
    let entries = rows.iter().map(|(filters, _)| {
        let select = Vec::from_iter(filters.split(' ').flat_map(|filter| ["--where", filter]));
        format!(
            "[[fault]]\nname = '{fault}'\nlayer = 'fault'\nkind = 'fault'\nabout = ''\nrule = ''\n\
             select = {select:?}\n"
        )
    });
    let folder = TempDir::new().unwrap();
    let catalogue = folder.path().join("faults.toml");
    fs::write(&catalogue, String::from_iter(entries)).unwrap();

    let table = score.arg("--catalogue").arg(&catalogue).exits(1).stdout;
    for (index, (_, verdict)) in rows.iter().enumerate() {
        let row = table.lines().nth(index).unwrap();
        assert!(row.contains(&format!("  {verdict}")), "row {index} lacks {verdict}:\n{table}");
    }
}

#[test]
fn the_score_does_not_count_a_failure_with_only_a_cause_that_the_driver_has() {
    // Intel's fills have `huge_not_saturated`, which the fault gives to writes too.
    let rows = [
        ("op=write,fill image=2d order=rgba type=unorm_int8", "WRONG CAUSE: only the driver's own"),
        ("op=write image=2d order=rgba type=unorm_int8", "WRONG CAUSE: huge_not_saturated, not"),
    ];
    score_filtered(score(), "unorm_write_huge_overflows", &rows);
}

#[test]
fn the_score_judges_each_selection_of_a_batch_by_its_own_cases() {
    let folder = TempDir::new().unwrap();
    let plan = folder.path().join("plan.toml");
    let tests = "[defaults]\norder = 'rgba'\ntype = 'unorm_int8'\n\
                 [test.passes]\nop = 'map'\n\
                 [test.skipped]\nop = 'fill'\nrequires = ['cl_acme']\n\
                 [test.fails]\nop = 'create'\nexpect_error = 'invalid_value'\n";
    fs::write(&plan, tests).unwrap();
    let rows = [
        ("op=map", "caught"),
        ("op=fill", "ERROR: the selection runs no case"),
        ("op=copy", "ERROR: the selection runs no case"),
        ("op=paint", "ERROR: status 2"),
        ("op=map,create", "FAILS WITHOUT THE FAULT"),
    ];
    // Without the last row, the batch's run passes.
    for rows in [&rows[..4], &rows] {
        let mut command = score();
        command.arg("--plan").arg(&plan);
        score_filtered(command, "map_last_pixel_wrong", rows);
    }
}

#[test]
fn the_score_refuses_an_unknown_name() {
    let message = score().arg("fill_warps").exits(2).stderr;
    assert!(message.contains("no fault is named fill_warps"), "{message}");
}

const ARRAY_MIPS: &str = "builtin:1d_array --where mips=full,random --where order=rgba";

#[test]
fn the_mip_cases_of_1d_arrays_pass_with_mipmaps_and_skip_without() {
    let with = run(cltest_with_mips(""), ARRAY_MIPS, 0);
    assert_eq!(gathered(&with, "/outcome"), ["pass"].into());
    assert_eq!(gathered(&with, "/axes/op"), ["read", "transfer", "write"].into());

    let without = run(cltest_on("intel"), ARRAY_MIPS, 4);
    assert_eq!(gathered(&without, "/outcome"), ["skip"].into());
    assert_eq!(gathered(&without, "/id"), gathered(&with, "/id"));
}

#[test]
fn the_1d_array_plan_catches_each_mip_fault() {
    let faults = &catalogued("layer", "mip") & &catalogued("kind", "fault");
    assert_eq!(faults.len(), 6);
    for fault in faults {
        let arguments = format!("{ARRAY_MIPS} --where type=float --fail-fast");
        let cases = run(cltest_with_mips(&fault), &arguments, 1);
        let causes = gathered(&cases, "/failure/causes");
        assert!(!causes.is_empty() && !causes.contains("build_failed"), "{fault}: {causes:?}");
    }
}

#[test]
fn the_mips_plan_runs_every_operation_on_every_image_type_that_has_levels() {
    let cases =
        run(cltest_with_mips(""), "builtin:mips --where order=rgba --where type=unorm_int8", 0);

    // Fills and copies meet the driver's own faults, which its overlay names.
    let (passed, others): (Vec<_>, _) =
        cases.into_iter().partition(|case| case["outcome"] == "pass");
    assert!(gathered(&others, "/verdict").is_subset(&["known"].into()), "{others:#?}");
    assert!(gathered(&others, "/axes/op").is_subset(&["copy", "fill"].into()), "{others:#?}");
    assert_eq!(gathered(&passed, "/axes/image"), ["1d", "1d_array", "2d", "2d_array", "3d"].into());
    let operations = ["convert", "copy", "create", "map", "query", "read", "transfer", "write"];
    assert_eq!(gathered(&passed, "/axes/op"), operations.into());

    let fills = run(cltest_with_mips(""), "builtin:mips --case *.fill.*.rgba.signed_int16.*", 0);
    assert_eq!(gathered(&fills, "/outcome"), ["pass"].into());
}

#[test]
fn a_known_fault_of_pocl_hides_no_planted_one() {
    const READS: &str =
        "builtin:1d_array --case 1d_array.sampled.* --where order=r --where type=unsigned_int16";

    let clean = run(cltest_with_fault("pocl", ""), READS, 0);
    assert_eq!(gathered(&clean, "/verdict"), ["known"].into());
    require_pocl_3_1();
    let known = ["border_color", "default_channel", "layer_normalized", "layer_rounding"];
    assert_eq!(gathered(&clean, "/failure/causes"), known.into());

    // One in the values, as `default_channel` is, and one in the layers, as `layer_rounding` is.
    for fault in ["unsigned_read_sign_extended", "last_layer_unreachable"] {
        let cases = run(cltest_with_fault("pocl", fault), &format!("{READS} --fail-fast"), 1);
        let causes = gathered(&cases, "/failure/causes");
        assert!(causes.contains("unexplained") || causes.contains("wrong_texel"), "{causes:?}");
    }
}

/// The cases of a plan with one RGBA test, whose `keys` stand between semicolons.
#[track_caller]
fn run_keys(mut cltest: Command, keys: &str, arguments: &str, status: i32) -> Vec<Value> {
    let folder = TempDir::new().unwrap();
    let plan = format!("[test.it]\norder = 'rgba'\n{}", keys.replace("; ", "\n"));
    fs::write(folder.path().join("plan.toml"), plan).unwrap();
    cltest.current_dir(folder.path());
    run(cltest, &format!("plan.toml {arguments}"), status)
}

/// Tests that show a cause on rusticl 22.3, each with a planted fault that is something else.
const REPLAYED: [(&str, &str, &str); 6] = [
    ("texels_as_bytes", "op='transfer'; image='1d_buffer'", "host_read_skips_last_byte"),
    ("texels_as_bytes", "op='copy'; image='1d_buffer'", "copy_one_column_more"),
    ("texels_as_bytes", "op='copy'; image='1d_buffer'; to='buffer'", "from_buffer_aligns_offset"),
    ("texels_as_bytes", "op='fill'; image='1d_buffer'", "fill_wraps"),
    ("map_empty", "op='map'; image='1d_buffer'", "map_last_pixel_wrong"),
    (
        "map_layers",
        "op='map'; image='1d_array'; mem_flags='use_host_ptr'; pitch='padded'; repeat=9",
        "map_ignores_x",
    ),
];

#[test]
fn a_replayed_host_command_explains_all_that_rusticl_does() {
    require_version("rusticl", "22.3");
    for (cause, keys, _) in REPLAYED {
        let keys = format!("{keys}; type=['signed_int8', 'float']");
        let overlay = format!("--overlay {}", repo("plans/vendors/rusticl.toml").display());
        for case in run_keys(cltest_on("rusticl"), &keys, &overlay, 0) {
            assert!(gathered(&[case], "/failure/causes").contains(cause), "{keys}");
        }
    }
}

#[test]
fn a_replayed_host_command_explains_no_other_fault() {
    for (cause, keys, fault) in REPLAYED {
        let keys = format!("{keys}; type='signed_int8'");
        let cases = run_keys(cltest_with_fault("intel", fault), &keys, "", 1);
        assert!(!gathered(&cases, "/failure/causes").contains(cause), "{fault}");
    }
}

#[test]
fn a_wrong_origin_of_a_map_fails_no_transfer() {
    for (op, status) in [("map", 1), ("transfer", 0)] {
        let keys = format!("op='{op}'; type='float'");
        run_keys(cltest_with_fault("intel", "map_ignores_x"), &keys, "", status);
    }
}

#[test]
fn a_copy_from_a_buffer_that_skips_pinned_texels_fails() {
    let keys = "op='copy'; to='buffer'; image='1d_array'; type='unsigned_int8'; size='1x2'; \
        region='whole'; texels=[[1, 2, 3, 4], [5, 6, 7, 8]]";
    run_keys(cltest_on("intel"), keys, "", 0);
    let cases = run_keys(cltest_with_fault("intel", "from_buffer_skips_last_layer"), keys, "", 1);
    assert_eq!(gathered(&cases, "/failure/causes"), ["not_written"].into());
}

#[test]
fn a_mapped_pitch_that_is_too_large_is_not_followed_from_a_wrong_place() {
    let keys = "op='map'; image=['2d', '2d_buffer']; type='float'; size='8x8'; \
        mem_flags='use_host_ptr'; region={origin=[1, 2], size=[3, 4]}";
    let cases = run_keys(cltest_with_fault("intel", "map_row_pitch_too_large"), keys, "", 1);
    assert_eq!(gathered(&cases, "/outcome"), ["fail"].into());
    assert_eq!(gathered(&cases, "/failure/causes"), ["map_layout"].into());
}

#[test]
fn a_lone_size_is_run_with_both_alignments_of_host_memory() {
    let keys = "op='create'; type='all'; size='3x2'; mem_flags='use_host_ptr'";
    for fault in ["aligned_host_ptr_flips_bit", "unaligned_host_ptr_flips_bit"] {
        let cases = run_keys(cltest_with_fault("intel", fault), keys, "", 1);
        assert!(cases.len() >= 10);
        assert_eq!(gathered(&cases, "/outcome"), ["fail"].into(), "{fault}");
    }
}

#[test]
fn the_error_of_an_illegal_image_is_not_that_of_a_command() {
    for (illegal, error) in [
        ("size={width='max+1'}", "invalid_image_size"),
        ("mem_flags='read_only | write_only'", "invalid_value"),
    ] {
        let keys = |op| format!("op={op}; type='float'; {illegal}; expect_error='{error}'");
        run_keys(cltest_on("intel"), &keys("['create', 'query']"), "", 0);
        let cases =
            run_keys(cltest_on("intel"), &keys("['transfer', 'copy', 'fill', 'map']"), "", 1);
        assert_eq!(gathered(&cases, "/outcome"), ["fail"].into());
        assert_eq!(gathered(&cases, "/failure/causes"), [error].into());
    }
}

#[test]
fn a_lost_context_costs_only_the_case_that_lost_it() {
    let keys = "op='transfer'; type='all'; size='9x7'";
    for jobs in ["--jobs 1", "--jobs 4 --workers 1"] {
        let cases = run_keys(cltest_with_fault("intel", "context_lost"), keys, jobs, 1);
        let (passed, others): (Vec<_>, _) =
            cases.into_iter().partition(|case| case["outcome"] == "pass");
        assert!(passed.len() >= 10);
        assert_eq!(gathered(&others, "/axes/type"), ["signed_int16"].into(), "{jobs}");
        assert_eq!(gathered(&others, "/failure/causes"), ["out_of_resources"].into());
    }
}

#[test]
fn sequences_pass_with_all_their_legal_variations_at_once() {
    let catalogue = fs::read_to_string(repo("tests/layers/sequence_faults.toml")).unwrap();
    let is_of_sequences = |name: &String| catalogue.contains(&format!("name = \"{name}\""));
    let legal = Vec::from_iter(catalogued("kind", "legal").into_iter().filter(is_of_sequences));
    assert_eq!(legal.len(), 10);
    let cases =
        run(cltest_with_fault("intel", &legal.join(",")), "builtin:sequences --shard 1/8", 0);
    assert!(cases.iter().filter(|case| case["outcome"] == "pass").count() > 500);
}

#[test]
fn the_score_of_a_budget_counts_the_faults_that_its_cases_catch() {
    let folder = TempDir::new().unwrap();
    let plan = folder.path().join("plan.toml");
    let text = "overlays = ['builtin:intel']\n[test.t]\nop = 'fill'\norder = 'rgba'\ntype = ['unorm_int8', 'signed_int8']";
    fs::write(&plan, text).unwrap();
    let mut score = score();
    score.args(["--budget=1m", "fill_wraps", "fill_swaps_red_and_blue", "--plan"]).arg(plan);
    let table = score.exits(0).stdout;
    assert!(table.contains("fill_swaps_red_and_blue  missed\n"), "{table}");
    assert!(table.ends_with("seed 0: 2 cases catch at least 1 of 2 faults, 50%\n"), "{table}");
}

//! `cltest shrink`: its plan fails again, and its program tells a faulty driver from a sound one.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Finish, Finished, NO_VECTORIZER, cases, layer, repo, with_driver};

const CLTEST: &str = env!("CARGO_BIN_EXE_cltest");

/// A real driver, with layers or without.
#[derive(Clone, Default)]
struct Driver {
    name: &'static str,
    environment: Vec<(&'static str, PathBuf)>,
}

impl Driver {
    fn real(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    fn faulty(fault: &str) -> Self {
        let environment =
            vec![("OPENCL_LAYERS", layer("fault")), ("FAULT_LAYER_FAULT", fault.into())];
        Self { name: "intel", environment }
    }

    fn with_mips(fault: &str) -> Self {
        let environment = vec![("OPENCL_LAYERS", layer("mip")), ("MIP_LAYER_FAULT", fault.into())];
        Self { name: "intel", environment }
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = with_driver(self.name, program);
        command.envs(self.environment.clone());
        command.envs((!self.environment.is_empty()).then_some(NO_VECTORIZER));
        command
    }

    /// `cltest shrink` on `plan.toml` in `folder`, into `out` there.
    fn shrink(&self, folder: &Path) -> Command {
        let mut command = self.command(CLTEST);
        command.current_dir(folder).args(["shrink", "plan.toml", "--out", "out"]);
        command
    }
}

/// A folder with a plan whose one test has these lines, which `;` also separates.
fn plan(lines: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let text = format!("[test.found]\n{}\n", lines.replace("; ", "\n"));
    fs::write(folder.path().join("plan.toml"), text).unwrap();
    folder
}

/// What `shrink` wrote, with its program compiled.
struct Shrunk {
    folder: TempDir,
    test: toml::Table,
    source: String,
}

impl Shrunk {
    #[track_caller]
    fn new(folder: TempDir) -> Self {
        let out = folder.path().join("out");
        let strict = ["-Wall", "-Wextra", "-Werror", "repro.c", "-lOpenCL", "-o", "repro"];
        Command::new("cc").current_dir(&out).args(strict).exits(0);
        let read = |name| fs::read_to_string(out.join(name)).unwrap();
        let plan: toml::Table = read("minimal.toml").parse().unwrap();
        let test = plan["test"].as_table().unwrap().values().next().unwrap();
        Self { folder, test: test.as_table().unwrap().clone(), source: read("repro.c") }
    }

    /// Shrinks the one case of a test on `driver`.
    #[track_caller]
    fn from(driver: &Driver, lines: &str) -> Self {
        let folder = plan(lines);
        // On a busy machine, the default limit ends the search of a kernel with many arguments.
        driver.shrink(folder.path()).args(["--time-limit", "600"]).exits(0);
        Self::new(folder)
    }

    fn program(&self, driver: &Driver) -> Command {
        driver.command(self.folder.path().join("out/repro"))
    }

    fn texels(&self) -> usize {
        let size = self.test["size"].as_str().unwrap();
        size.split('x').map(|length| length.parse::<usize>().unwrap()).product()
    }

    /// Runs the plan under another file name, and returns its one result.
    #[track_caller]
    fn rerun(&self, driver: &Driver, status: i32) -> serde_json::Value {
        let (out, results) = (self.folder.path().join("out"), TempDir::new().unwrap());
        fs::copy(out.join("minimal.toml"), out.join("moved.toml")).unwrap();
        let mut run = driver.command(CLTEST);
        run.arg("run").arg(out.join("moved.toml")).arg("--out").arg(results.path()).exits(status);
        let [case] = &cases(results.path())[..] else { panic!("the plan has one case") };
        case.clone()
    }

    #[track_caller]
    fn tells(&self, faulty: &Driver, sound: &Driver) -> Finished {
        self.program(sound).exits(0);
        self.program(faulty).exits(1)
    }
}

/// Shrinks a case with a planted fault, and sees its program tell that fault from none.
#[track_caller]
fn planted(fault: &str, lines: &str) -> Shrunk {
    let driver = Driver::faulty(fault);
    let shrunk = Shrunk::from(&driver, lines);
    shrunk.tells(&driver, &Driver::real("intel"));
    shrunk
}

const RGBA8: &str = "order = 'rgba'; type = 'unorm_int8'";

#[test]
fn each_fault_of_pocl_3_1_shrinks_to_a_few_texels() {
    let normalized = "sampled.read.1d_array.r.unsigned_int8.addressing=repeat.coords=normalized";
    let (pocl, intel) = (Driver::real("pocl"), Driver::real("intel"));
    for (cause, id) in [
        ("default_channel", "sampled_at_limits.read.1d_array.r.signed_int8.size=max"),
        ("layer_rounding", "sampled.read.1d_array.rgba.signed_int16"),
        ("layer_normalized", normalized),
        ("not_written", "texels.write.1d_array.r.half_float"),
    ] {
        let (folder, id) = (TempDir::new().unwrap(), format!("1d_array.{id}"));
        let mut shrink = pocl.command(CLTEST);
        shrink.arg("shrink").arg(repo("plans/1d_array.toml")).current_dir(&folder);
        shrink.args(["--case", &id, "--cause", cause, "--out", "out"]).exits(0);

        let shrunk = Shrunk::new(folder);
        assert!(shrunk.texels() <= 16, "{}", shrunk.test);
        assert_eq!(shrunk.test["at"].as_array().unwrap().len(), 1);
        assert_eq!(shrunk.rerun(&pocl, 1)["failure"]["causes"], serde_json::json!([cause]));
        shrunk.tells(&pocl, &intel);
    }
}

#[test]
fn a_fault_in_any_operation_shrinks_and_reproduces() {
    for (fault, lines) in [
        ("half_texel_shift", "op = 'read'; filter = 'linear'; addressing = 'repeat'; repeat = 3"),
        ("linear_weights_6_bits", "op = 'read'; filter = 'linear'; coords = 'normalized'"),
        ("last_texel_write_dropped", "op = 'write'; mem_flags = 'copy_host_ptr'; pitch = 'padded'"),
        ("write_swaps_red_and_blue", "op = 'convert'"),
        ("host_read_touches_padding", "op = 'transfer'; image = '3d'; pitch = 'padded'"),
        ("copy_uses_source_x_twice", "op = 'copy'; blocking = false"),
        ("fill_one_row_more", "op = 'fill'; data = 'plain'"),
        ("map_ignores_x", "op = 'map'; mem_flags = 'use_host_ptr'"),
        ("query_height_not_zero", "op = 'query'; image = '1d_array'"),
        ("alloc_and_copy_flips_bit", "op = 'create'; mem_flags = 'alloc_host_ptr | copy_host_ptr'"),
        ("command_takes_a_minute", "op = 'transfer'; profile = true"),
    ] {
        let order = match fault {
            "write_swaps_red_and_blue" => "order = 'bgra'; type = 'unorm_int8'",
            // Eight bits of colour show a weight's seventh bit in only a few samples.
            "linear_weights_6_bits" => "order = 'rgba'; type = 'unorm_int16'",
            _ => RGBA8,
        };
        let shrunk = planted(fault, &format!("{lines}; {order}"));
        assert!(shrunk.texels() <= 16, "{fault}: {}", shrunk.test);
        assert!(!shrunk.test.contains_key("repeat") && !shrunk.test.contains_key("blocking"));
    }
    planted("too_few_samplers", &format!("op = 'formats'; {RGBA8}"));
}

#[test]
fn a_fault_that_needs_one_value_has_it_pinned() {
    let format = "order = 'rgba'; type = 'unorm_int16'; data = 'ramp'";
    for (fault, op, key) in [
        ("unorm16_read_one_code_wrong", "op = 'read'; sampler = 'none'", "texels"),
        ("unorm16_write_one_code_wrong", "op = 'write'", "colors"),
    ] {
        let shrunk = planted(fault, &format!("{op}; {format}"));
        assert!(shrunk.texels() == 1 && shrunk.test.contains_key(key), "{}", shrunk.test);
    }
}

#[test]
fn a_fault_that_needs_a_large_image_gives_a_small_program() {
    let shrunk = planted(
        "row_wraps_at_8192",
        &format!("op = 'read'; size = 'max'; coords = 'int'; {RGBA8}"),
    );
    assert_eq!(shrunk.test["size"].as_str(), Some("1x8193"));
    assert!(shrunk.source.len() < 20_000, "{}", shrunk.source);
}

#[test]
fn a_mip_fault_keeps_two_levels_and_cannot_run_without_the_extension() {
    let driver = Driver::with_mips("read_ignores_lod");
    let shrunk = Shrunk::from(&driver, &format!("op = 'read'; mips = 'full'; {RGBA8}"));
    assert_eq!((shrunk.texels(), shrunk.test["mips"].as_integer()), (2, Some(2)));
    shrunk.tells(&driver, &Driver::with_mips(""));
    let said = shrunk.program(&Driver::real("intel")).exits(2).stdout;
    assert!(said.contains("missing: cl_khr_mipmap_image"), "{said}");
}

#[test]
fn a_crash_a_hang_and_a_failed_call_shrink_to_one_texel() {
    for (fault, lines) in [
        ("crash", "op = 'transfer'; size = 'edges'"),
        ("hang", "op = 'create'; timeout = 2"),
        ("allocation_fails", "op = 'map'"),
        ("build_log_hostile", "op = 'write'"),
    ] {
        let shrunk = planted(fault, &format!("{lines}; order = 'rgba'; type = 'signed_int16'"));
        assert_eq!(shrunk.texels(), 1, "{fault}");
    }
}

#[test]
fn an_illegal_call_stays_illegal() {
    let oversize = "op = 'create'; size = 'max+1x1'; expect_error = 'INVALID_IMAGE_SIZE'";
    let overrun = "op = 'transfer'; size = '8x8'; region = { origin = [1, 0], size = [8, 8] }; \
                   expect_error = 'INVALID_VALUE'";
    for (fault, lines) in [("oversize_accepted", oversize), ("transfer_overrun_accepted", overrun)]
    {
        let shrunk = planted(fault, &format!("{lines}; {RGBA8}"));
        assert_eq!(shrunk.rerun(&Driver::real("intel"), 0)["outcome"], "pass");
    }
}

#[test]
fn an_illegal_call_that_crashed_is_still_a_bug_where_it_succeeds() {
    let lines = "op = 'create'; order = 'rgba'; type = 'signed_int16'; size = 'max+1x1'; \
                 expect_error = 'INVALID_IMAGE_SIZE'";
    planted("crash", lines).program(&Driver::faulty("oversize_accepted")).exits(1);
}

#[test]
fn the_expected_error_is_a_bug_where_it_comes_from_a_commands_image() {
    let lines = "op = 'transfer'; order = 'rgba'; type = 'signed_int16'; size = '4x4'; \
                 region = { origin = [1, 0], size = [4, 4] }; \
                 expect_error = ['INVALID_VALUE', 'MEM_OBJECT_ALLOCATION_FAILURE']";
    planted("allocation_fails", lines);
    let shrunk = planted("transfer_overrun_accepted", lines);
    shrunk.program(&Driver::faulty("allocation_fails")).exits(2);
}

#[test]
fn a_note_shrinks_in_a_pedantic_test() {
    let lines = "op = 'read'; order = 'rgba'; type = 'half_float'; pedantic = true";
    let shrunk = planted("half_read_subnormal_flushed", lines);
    assert_eq!((shrunk.texels(), shrunk.test["pedantic"].as_bool()), (1, Some(true)));
}

#[test]
fn an_alias_a_tolerance_and_a_template_survive_and_their_text_stays_text() {
    let folder = plan(
        "op = 'write'; order = 'acme'; type = 'unorm_int8'; template = 'own/signed.cl.j2'; \
         build_options = '-DX=*/??/%n'; tolerance = { write_codes = 0.55 }; \
         [alias]; ACME = { enum = 0x10B5, like = 'BGRA' }",
    );
    fs::create_dir(folder.path().join("own")).unwrap();
    let template =
        "{% extends 'write.cl.j2' %}{% block helpers %}{% include 'own/more.cl' %}{% endblock %}";
    fs::write(folder.path().join("own/signed.cl.j2"), template).unwrap();
    let helper = "/* \"é\\n ??/ %s */\nvoid f(write_only image2d_t i) { write_imagei(i, (int2)0, (int4)0); }\n";
    fs::write(folder.path().join("own/more.cl"), helper).unwrap();

    let driver = Driver::faulty("build_fails");
    driver.shrink(folder.path()).exits(0);
    fs::remove_dir_all(folder.path().join("own")).unwrap();
    let shrunk = Shrunk::new(folder);
    assert_eq!((shrunk.texels(), shrunk.test["order"].as_str()), (1, Some("bgra_10b5")));
    assert_eq!(shrunk.test["tolerance"]["write_codes"].as_float(), Some(0.55));
    assert_eq!(shrunk.rerun(&driver, 1)["failure"]["causes"][0], "build_failed");
    shrunk.tells(&driver, &Driver::real("intel"));
}

#[test]
fn the_program_picks_its_device_as_cltest_does_and_shows_both_values() {
    let driver = Driver::faulty("missing_alpha_zero");
    let shrunk = Shrunk::from(&driver, "op = 'read'; order = 'r'; type = 'signed_int8'");
    let said = shrunk.program(&driver).arg("INTEL").exits(1).stdout;
    assert!(said.contains("got      (1, 0, 0, 0)\nexpected (1, 0, 0, 1)\n"), "{said}");

    shrunk.program(&driver).arg("0").env("CL_DEVICE_TYPE", "gpu").exits(1);
    shrunk.program(&driver).env("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_CPU").exits(1);
    for (variable, value) in
        [("CL_DEVICE_TYPE", "gpu"), ("CL_PLATFORM_INDEX", "1"), ("CL_DEVICE_INDEX", "1")]
    {
        shrunk.program(&driver).env(variable, value).exits(2);
    }
    for argument in ["1", "no such device"] {
        shrunk.program(&driver).arg(argument).exits(2);
    }
}

#[test]
fn out_of_time_the_case_is_written_as_it_was_with_its_seed() {
    let (driver, folder) = (
        Driver::faulty("fill_one_row_more"),
        plan(&format!("op = 'fill'; data = 'plain'; {RGBA8}")),
    );
    let said = driver.shrink(folder.path()).args(["--time-limit", "1e-9", "--seed", "7"]).exits(0);
    assert!(said.stderr.contains("the time limit has passed") && said.stdout.contains("--seed=7"));
    let shrunk = Shrunk::new(folder);
    assert!(!shrunk.test.contains_key("size"));
    shrunk.tells(&driver, &Driver::real("intel"));
}

#[test]
fn what_cannot_be_shrunk_is_refused_and_nothing_is_overwritten() {
    let (sound, faulty) = (Driver::real("intel"), Driver::faulty("fill_one_row_more"));
    let folder =
        plan(&format!("op = ['fill', 'map']; data = 'plain'; mips = ['none', 'full']; {RGBA8}"));
    let refusal = |driver: &Driver, arguments: &[&str], status| {
        driver.shrink(folder.path()).args(arguments).exits(status).stderr
    };
    let fill = "plan.found.fill.2d.rgba.unorm_int8.data=plain";
    let mut said = [
        refusal(&sound, &[], 2),
        refusal(&sound, &["--case", "nothing"], 4),
        refusal(&sound, &["--case", fill], 4),
        refusal(&sound, &["--case", "*.fill.*=full*"], 4),
        refusal(&faulty, &["--case", fill, "--cause", "no_saturation"], 2),
    ]
    .concat();
    assert!(!folder.path().join("out").exists());

    let own = folder.path().join("out/repro.c");
    fs::create_dir(folder.path().join("out")).unwrap();
    fs::write(&own, "mine").unwrap();
    said += &refusal(&faulty, &["--case", fill], 2);
    assert_eq!(fs::read_to_string(own).unwrap(), "mine");
    insta::assert_snapshot!(said);
}

#[test]
fn a_failure_that_does_not_recur_is_refused() {
    let folder = plan("op = 'transfer'; order = 'rgba'; type = 'signed_int16'");
    let mut shrink = Driver::faulty("wrong_once").shrink(folder.path());
    shrink.env("FAULT_LAYER_MARKER", folder.path().join("marker"));
    insta::assert_snapshot!(shrink.exits(4).stderr.lines().last().unwrap());
    assert!(!folder.path().join("out/minimal.toml").exists());
}

#[test]
fn a_failure_that_no_single_value_shows_gets_a_plan_but_no_program() {
    let keys =
        "op = 'transfer'; image = '1d_array'; size = '3x3'; pitch.slice = 1; pedantic = true";
    let folder = plan(&format!("{keys}; {RGBA8}"));
    let refusal = Driver::real("intel").shrink(folder.path()).exits(3).stderr;
    insta::assert_snapshot!(refusal.lines().last().unwrap());
    assert!(folder.path().join("out/minimal.toml").exists());
}

#[test]
fn a_new_fault_beside_a_known_error_is_the_one_that_is_shrunk() {
    let folder = plan(&format!("op = 'read'; image = '2d_array'; size = 'edges'; {RGBA8}"));
    let known = "[[rule]]\nexpect = 'fail'\ncause = 'invalid_image_descriptor'\nreason = 'r'";
    fs::write(folder.path().join("known.toml"), known).unwrap();
    let mut shrink = Driver::faulty("single_layer_refused,layer_truncated").shrink(folder.path());
    shrink.args(["--overlay", "known.toml"]).exits(0);
    let shrunk = Shrunk::new(folder);
    shrunk.tells(&Driver::faulty("layer_truncated"), &Driver::faulty("single_layer_refused"));
}

#[test]
fn a_fault_in_the_kernels_interface_keeps_only_the_axis_that_it_needs() {
    let all =
        "program = 'linked'; parameters = 'last'; creation = 'properties'; upload_from = 'file'";
    for (fault, keys, kept, in_program) in [
        ("sampler_slots_wrap_at_8", format!("samplers = 'max'; {all}"), "samplers", "sampler8"),
        (
            "replaced_image_alone_ignored",
            "relaunch = 'image'; program = 'binary'".into(),
            "relaunch",
            "clSetKernelArg",
        ),
        (
            "spirv_sampler_clamp_as_edge",
            "program = 'spirv'; sampler = 'kernel'; addressing = 'clamp'".into(),
            "program",
            "clCreateProgramWithIL",
        ),
    ] {
        let shrunk = planted(fault, &format!("op = 'read'; size = '5x3'; {RGBA8}; {keys}"));
        let axes = ["program", "parameters", "creation", "upload_from", "samplers", "relaunch"];
        let left = Vec::from_iter(axes.into_iter().filter(|&axis| shrunk.test.contains_key(axis)));
        assert_eq!(left, [kept], "{}", shrunk.test);
        assert!(shrunk.source.contains(in_program), "{fault}");
    }
}

#[test]
fn the_program_looks_at_a_wrong_sample_where_two_causes_offset_each_other() {
    let folder = TempDir::new().unwrap();
    let driver = Driver::faulty("clone_loses_samplers");
    let case = "interface.relaunched_with_other_modes.*relaunch=clone*";
    let mut shrink = driver.command(CLTEST);
    shrink.current_dir(&folder).args(["shrink", "builtin:interface", "--case", case]);
    shrink.args(["--time-limit", "1e-9", "--out", "out"]).exits(0);
    Shrunk::new(folder).tells(&driver, &Driver::real("intel"));
}

#[test]
fn the_program_pins_the_memory_that_the_run_did() {
    let (faulty, folder) = (
        Driver::faulty("gpu_read_to_pinned_wrong"),
        plan(&format!("op = 'fill'; data = 'plain'; {RGBA8}")),
    );
    faulty.shrink(folder.path()).exits(0);
    let shrunk = Shrunk::new(folder);
    shrunk.tells(&faulty, &Driver::real("intel"));
    shrunk.rerun(&faulty, 1);
}

//! The search box takes what people type.

use serde_json::json;

use super::fixtures::{CONTROL, MATCHES};
use super::tab::{DESKTOP, Tab};
use crate::reports::results::{Desk, Results};

#[test]
fn each_way_to_name_cases_finds_exactly_them() {
    let skip = json!({"outcome": "skip", "reason": "the device lacks a cl_khr_fp16 read"});
    let mut results = Results::faulty()
        .changing("op=write order=rg type=half_float,unorm_int8", skip)
        .excused("op=write order=bgra", "border_color", "known", "Bug 4711");
    results.cases[0]["axes"]["mem_flags"] = "read_only-use_host_ptr".into();
    let desk = Desk::new(&[("a", &results)]);
    let mut tab = Tab::open(&desk, "report a", DESKTOP);
    for (query, cases) in [
        ("r float", 5),
        ("{CL_R, CL_HALF_FLOAT}", 5),
        ("r/half-float", 5),
        ("CL_RGBA", 15),
        ("a", 0),
        ("regression", 37),
        ("skip", 2),
        ("known", 3),
        ("failed write", 4),
        ("passed", 18),
        ("CLK_FILTER_LINEAR rg", 6),
        ("CL_MEM_USE_HOST_PTR", 1),
        ("type=float filter=nearest", 8),
        (r#"order = "RG" coords=float"#, 6),
        ("order=r,CL_RG stored", 6),
        ("filter=near", 0),
        ("NOT_WRITTEN", 1),
        ("cl_khr_fp16", 2),
        ("lacks a cl_khr_fp16", 2),
        ("4711", 3),
        ("p.sampled.read.2d.r.float", 1),
        ("p.sampled.read.2d.r.", 12),
        ("*.stored.*.float", 4),
    ] {
        tab.search(query);
        let expected = json!([query, format!("{cases} of 60 cases")]);
        tab.expect(&format!("[one('#search').value, {MATCHES}]"), expected);
    }
    tab.click_labelled(CONTROL, "List the cases");
    tab.expect(&format!("[one('#search').value, {MATCHES}]"), json!(["", "24 of 60 cases"]));
}

//! `cltest report -o` replaces only what cltest wrote.

use super::results::{Desk, Results};
use crate::support::Finish;

#[test]
fn an_overlay_is_replaced_only_while_it_is_as_cltest_wrote_it() {
    let other = Results::sweep().failing("order=r", "border_color");
    let desk = Desk::new(&[("a", &Results::faulty()), ("b", &other)]);
    desk.cltest("report a --format overlay -o known.toml").exits(1);
    let written = desk.read("known.toml");

    for edited in [
        written.replacen("reason = ", "bug = 'https://example.com/1'\nreason = ", 1),
        format!("{written}[[rule]]\nexpect = 'skip'\nreason = 'slow'\n"),
        format!("# Mine.\n{written}"),
    ] {
        desk.write("known.toml", &edited);
        let refusal = desk.cltest("report b --format overlay -o known.toml").exits(2).stderr;
        assert!(refusal.contains("an overlay that differs from what cltest wrote"), "{refusal}");
        assert_eq!(desk.read("known.toml"), edited);
    }
    for unedited in [written.clone(), format!("\u{feff}{}", written.replace('\n', "\r\n"))] {
        desk.write("known.toml", &unedited);
        desk.cltest("report b --format csv -o known.toml").exits(2);
        desk.cltest("report b --format overlay -o known.toml").exits(1);
        assert!(desk.read("known.toml").contains("border_color"));
    }
}

#[test]
fn no_report_replaces_a_plan_or_a_template_whatever_its_name() {
    let desk = Desk::new(&[("a", &Results::sweep())]);
    for (name, text) in [
        ("plan.toml", "[test.t]\nop = 'read'"),
        ("unfinished.toml", "include = "),
        ("plan", "include = 'builtin:smoke'"),
        ("plan.txt", "[ test.t ]\nop = "),
        ("own.cl.j2", "kernel void test() {}"),
        ("own", "{% extends 'read.cl.j2' %}"),
        ("fragment.inc", "color = color + 0.0f;"),
    ] {
        desk.write(name, text);
        for format in ["text", "html", "overlay"] {
            desk.cltest(&format!("report a --format {format} -o {name}")).exits(2);
        }
        desk.cltest(&format!("deqp builtin:smoke --deqp-log-filename {name}")).exits(1);
        assert_eq!(desk.read(name), text);
    }
}

#[test]
fn a_report_replaces_an_earlier_one() {
    let kernel = serde_json::json!({"log": "{{ read_imagef }}\n[[rule]]"});
    let desk = Desk::new(&[("a", &Results::faulty().changing("order=r", kernel))]);
    for format in ["text", "html", "junit", "csv", "cts-json", "text"] {
        desk.cltest(&format!("report a --format {format} -o report")).exits(1);
    }
    assert_eq!(desk.read("report"), desk.cltest("report a").exits(1).stdout);
}

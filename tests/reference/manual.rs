//! The page of rules is whole.

use crate::support::*;

#[test]
fn the_rules_have_a_row_for_every_cause_note_and_limit() {
    let page = include_str!("../../docs/rules.md");
    let limits = serde_json::to_value(Limits::default()).unwrap();
    let limits = limits.as_object().unwrap();
    let causes = Cause::ALL.iter().map(|cause| cause.name());
    for name in causes.chain(Note::ALL.iter().map(|note| note.name())) {
        assert!(page.contains(&format!("\n| `{name}` |")), "docs/rules.md lacks {name}");
    }
    for (name, default) in limits {
        let default = default.to_string().trim_end_matches(".0").replace('"', "`");
        assert!(page.contains(&format!("\n| `{name}` | {default} |")), "{name} is {default}");
    }
}

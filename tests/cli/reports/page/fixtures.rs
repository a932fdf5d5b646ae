//! Results and selectors that several tests of the pages use.

use serde_json::{Value, json};

use crate::reports::results::{Desk, Results};

/// Matches what a reader can follow.
pub const CONTROL: &str = ":is(a, button)";
/// The ID in the dialog, or null if it is closed.
pub const OPEN_TITLE: &str = "text('dialog h2')";
pub const MATCHES: &str = "text('#matches')";

/// The example of the only finding of [`pictured`].
pub const PICTURED: &str = "p.stored.write.2d.r.unorm_int8";

pub fn rerun(id: &str) -> String {
    format!("cltest run p.toml --case {id}")
}

/// A sample whose components all have these values.
pub fn sample(expected: f32, actual: f32) -> Value {
    let [expected, actual] = [expected, actual].map(|value| [value.to_bits(); 4]);
    json!({"expected": expected, "actual": actual, "bad": expected != actual})
}

/// Gives the case `id` of the folder `a` a kernel and a picture that is two samples wide.
pub fn add_evidence(desk: &Desk, id: &str, cells: &[Value]) {
    let picture = json!({"width": 2, "origin": [4, 8, 0], "class": "float", "cells": cells});
    let evidence = json!({"id": id, "evidence": {"picture": picture, "kernel": "a < b"}});
    desk.write("a/evidence.jsonl", &format!("{evidence}\n"));
}

/// The folder `a`, in which [`PICTURED`] has a picture of 2 by 16 samples.
pub fn pictured() -> Desk {
    let desk = Desk::new(&[("a", &Results::sweep().failing("op=write order=r", "not_written"))]);
    let mut cells = vec![
        sample(0.1, 0.1),
        sample(0.75, 0.25),
        sample(-f32::MIN_POSITIVE, f32::MIN),
        sample(1.0, f32::NAN),
    ];
    cells.resize(32, sample(-0.0, -0.0));
    add_evidence(&desk, PICTURED, &cells);
    desk
}

impl Results {
    /// Adds `cause` to the cases that meet `conditions`, with a rule's `verdict` and `reason`.
    pub fn excused(self, conditions: &str, cause: &str, verdict: &str, reason: &str) -> Self {
        let excuse = json!({"verdict": verdict, "known": [reason]});
        self.failing(conditions, cause).changing(conditions, excuse)
    }

    /// Has each case in `times` tests.
    pub fn repeated(mut self, times: usize) -> Self {
        let copies = (0..times).flat_map(|copy| {
            self.cases.iter().cloned().map(move |mut case| {
                case["id"] = format!("p{copy}{}", &case["id"].as_str().unwrap()[1..]).into();
                case
            })
        });
        self.cases = copies.collect();
        let cases = self.cases.len();
        self.with(json!({"cases": cases}))
    }
}

//! Results that a test makes up, since a report needs no device.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Finish, cltest};

/// Markup, a terminal escape, a formula, a line break and a character that XML forbids.
pub const AWKWARD: &str = "=1+1 </script><b>\"&\u{1b}[31m\u{9b}\u{202e}\n]]>\u{ffff}";

#[derive(Clone)]
pub struct Results {
    pub header: Value,
    pub cases: Vec<Value>,
    pub is_finished: bool,
}

/// Sets the keys of `changes` in `record`.
pub fn set(record: &mut Value, changes: Value) {
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
}

/// Whether the case has all of `conditions`, such as `order=r,rg filter=linear`.
pub fn is(case: &Value, conditions: &str) -> bool {
    conditions.split_whitespace().all(|condition| {
        let (axis, values) = condition.split_once('=').unwrap();
        values.split(',').any(|value| case["axes"][axis] == value)
    })
}

fn passing(id: String, axes: Value) -> Value {
    json!({
        "kind": "case", "id": id, "axes": axes,
        "outcome": "pass", "verdict": "ok", "samples": 100, "seconds": 0.25,
    })
}

impl Results {
    /// 48 reads and 12 writes, which all pass.
    pub fn sweep() -> Self {
        let mut cases = Vec::new();
        for order in ["r", "rg", "rgba", "bgra"] {
            for kind in ["float", "half_float", "unorm_int8"] {
                let mut axes = json!({"op": "write", "image": "2d", "order": order, "type": kind});
                cases.push(passing(format!("p.stored.write.2d.{order}.{kind}"), axes.clone()));
                for (filter, linear) in [("nearest", ""), ("linear", ".filter=linear")] {
                    for (coords, int) in [("float", ""), ("normalized", ".coords=normalized")] {
                        set(&mut axes, json!({"op": "read", "filter": filter, "coords": coords}));
                        let id = format!("p.sampled.read.2d.{order}.{kind}{linear}{int}");
                        cases.push(passing(id, axes.clone()));
                    }
                }
            }
        }
        let header = json!({
            "kind": "run", "version": 1, "seed": "0",
            "device": {"platform": "Acme", "name": "Anvil", "driver": "1.0"},
            "plans": ["p.toml"], "overlays": [], "unmatched_overlays": {}, "cases": cases.len(),
            "shard": null, "selection": [], "max_memory": 1 << 30, "strict": false,
            "pedantic": false, "digest": "0", "descriptions": {}, "loosened": [], "rules": [],
            "unused_overrides": [],
        });
        Self { header, cases, is_finished: true }
    }

    /// Three faults, of which two share some cases.
    pub fn faulty() -> Self {
        Self::sweep()
            .failing("op=read order=r,rg", "default_channel")
            .failing("coords=normalized", "layer_normalized")
            .failing("op=write order=r type=half_float", "not_written")
    }

    /// A failure, a skip and a known failure, with [`AWKWARD`] wherever text comes from outside.
    pub fn awkward() -> Self {
        Self::sweep()
            .failing("op=write order=r", "unexplained")
            .changing(
                "op=write order=r",
                json!({"reason": AWKWARD, "log": AWKWARD, "rerun": AWKWARD}),
            )
            .changing("op=write order=rg", json!({"outcome": "skip", "reason": AWKWARD}))
            .failing("op=write order=bgra", "not_written")
            .changing("op=write order=bgra", json!({"verdict": "known", "known": [AWKWARD]}))
            .changing("op=write order=rgba type=float", json!({"id": "=cmd.t.write.2d.rgba.float"}))
            .with(json!({
                "device": {"platform": AWKWARD, "name": AWKWARD, "driver": AWKWARD},
                "plans": [AWKWARD], "descriptions": {"p": AWKWARD, "p.stored": AWKWARD},
            }))
    }

    pub fn with(mut self, header: Value) -> Self {
        set(&mut self.header, header);
        self
    }

    pub fn changing(mut self, conditions: &str, changes: Value) -> Self {
        let cases = self.cases.iter_mut().filter(|case| is(case, conditions));
        cases.for_each(|case| set(case, changes.clone()));
        self
    }

    /// Adds `cause` to the cases that meet `conditions`.
    pub fn failing(mut self, conditions: &str, cause: &str) -> Self {
        for case in self.cases.iter_mut().filter(|case| is(case, conditions)) {
            let mut causes = case["failure"]["causes"].as_array().cloned().unwrap_or_default();
            causes.push(cause.into());
            let explanations = match causes.contains(&"default_channel".into()) {
                true => json!({"default_channel": "alpha is 0, not 1"}),
                false => json!({}),
            };
            let changes = json!({
                "outcome": "fail", "verdict": "regression", "reason": "3 of 100 samples are wrong",
                "rerun": format!("cltest run p.toml --case {}", case["id"].as_str().unwrap()),
                "failure": {
                    "causes": causes, "explanations": explanations, "bad": 3,
                    "size": "7x3", "coordinate": "(0.5, 2.5)", "got": "(7, 0, 0, 0)",
                    "accepted": ["(7, 0, 0, 1)"], "rule": "a read returns the texel",
                },
            });
            set(case, changes);
        }
        self
    }

    pub fn without(mut self, conditions: &str) -> Self {
        self.cases.retain(|case| !is(case, conditions));
        let cases = self.cases.len();
        self.with(json!({"cases": cases}))
    }

    pub fn shard(&self, k: usize, n: usize) -> Self {
        let cases: Vec<_> = self.cases.iter().skip(k - 1).step_by(n).cloned().collect();
        let header = json!({"shard": [k, n], "cases": cases.len()});
        Self { cases, ..self.clone() }.with(header)
    }

    pub fn cut_short(mut self) -> Self {
        self.cases.pop();
        Self { is_finished: false, ..self }
    }
}

/// A folder to work in, so that reports show short, steady paths.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn new(folders: &[(&str, &Results)]) -> Self {
        let desk = Self(TempDir::new().unwrap());
        for (name, results) in folders {
            let shards = results.header["shard"][1].as_f64().unwrap_or(1.0);
            let end = results.is_finished.then(|| json!({"kind": "end", "seconds": 6.0 / shards}));
            let records = [&results.header].into_iter().chain(&results.cases).chain(&end);
            fs::create_dir_all(desk.0.path().join(name)).unwrap();
            let lines: String = records.map(|record| format!("{record}\n")).collect();
            desk.write(&format!("{name}/results.jsonl"), &lines);
        }
        desk
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// `program` at this desk, with `arguments` split at spaces.
    pub fn command(&self, mut program: Command, arguments: &str) -> Command {
        program.current_dir(self.0.path()).args(arguments.split_whitespace());
        program
    }

    pub fn cltest(&self, arguments: &str) -> Command {
        self.command(cltest(), arguments)
    }
}

/// The text report of `results` as far as its last word, if it exits with `status`.
#[track_caller]
pub fn summary_of(results: &Results, status: i32) -> String {
    let text = Desk::new(&[("a", results)]).cltest("report a").exits(status).stdout;
    text.split("\n\np.").next().unwrap().to_owned()
}

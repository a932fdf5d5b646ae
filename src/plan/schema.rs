//! JSON Schemas of plans and overlays, for editors. They are made from the parser's own tables.

use serde_json::{Map, Value, json};

use super::axis::PlanAxis;
use super::bounds;
use super::matcher::Property;
use super::rule::{Expect, nameable_causes};
use super::sequence::{KernelObject, OBJECT_AXES, OBJECT_KEYS, StepKey, StepKind};
use super::spelling::PREFIXES;
use super::test::{self, Key};
use super::tolerance::{HALF_ROUNDING, LIMITS};
use crate::device::ErrorCode;
use crate::reference::{Axis, HalfRounding};

pub fn plan() -> Value {
    let paths = || sweep(text());
    document(
        "cltest plan",
        [
            (
                "name",
                about("The first part of its cases' IDs. The default is the file's stem.", text()),
            ),
            ("include", about("Other plans: paths, globs or builtin:NAME.", paths())),
            ("overlays", about("Overlays for this plan and those that it includes.", paths())),
        ],
    )
}

pub fn overlay() -> Value {
    let expectations = words(Expect::ALL.iter().map(|expect| expect.name()));
    let error = json!({ "type": "number", "minimum": 0 });
    let share = json!({ "type": "string", "pattern": "% *$" });
    let at_most = table([
        ("error", about("How far outside the accepted values, in the built-in's units.", error)),
        ("samples", about("The share of a case's samples that may be wrong: \"10%\".", share)),
    ]);
    let mut rule = table([
        ("match", about("Narrows the overlay's [match] for this rule.", matcher())),
        ("where", about("The values that a case must have.", reference("conditions"))),
        ("cases", about("Globs, one of which a case's ID must match.", sweep(text()))),
        ("expect", about("What is expected in place of a pass.", expectations)),
        ("tolerance", tolerance()),
        (
            "cause",
            about("Only failures with these causes are known.", sweep(words(nameable_causes()))),
        ),
        ("about", about("The calls or questions in which the causes are known.", sweep(text()))),
        ("at_most", about("Past this bound, a failure is a regression.", at_most)),
        ("reason", about("Why the rule exists.", text())),
        ("bug", about("Where the bug is tracked.", text())),
    ]);
    rule["required"] = json!(["reason"]);
    document(
        "cltest overlay",
        [
            ("match", about("The devices and plans that the overlay applies to.", matcher())),
            ("rule", about("What is expected of some cases.", sweep(rule))),
        ],
    )
}

fn document<const N: usize>(title: &str, own: [(&str, Value); N]) -> Value {
    let standard = PlanAxis::Order.row().named.iter().chain(&PlanAxis::Type.row().named);
    let mut alias = table([
        (
            "enum",
            about("The value that the driver lists.", json!({ "type": ["integer", "string"] })),
        ),
        ("like", about("What it is judged as.", words(standard.map(|choice| &*choice.word)))),
    ]);
    alias["required"] = json!(["enum", "like"]);
    let shared = [
        ("version", about("The version of the file format.", json!({ "const": 1 }))),
        ("description", about("Shown in reports.", text())),
        ("alias", about("Names for a vendor's own orders and types.", named(alias))),
        ("defaults", about("Inherited by every test that a key applies to.", reference("test"))),
        ("test", about("Tests, by name.", named(reference("test")))),
    ];
    let by_name = |axis: PlanAxis| (axis.name(), about(axis.row().about, reference(axis.name())));
    let keys = Key::ALL.iter().map(|&own| (own.name(), key(own)));
    let definitions = PlanAxis::ALL.iter().map(|&own| (own.name(), axis(own))).chain([
        ("test", table(test::axes().map(by_name).chain(keys))),
        ("conditions", table(PlanAxis::ALL.iter().copied().map(by_name))),
        ("sequence_step", sequence_step()),
        ("numbers", json!({ "type": ["number", "array"], "items": reference("numbers") })),
    ]);

    let mut schema = table(shared.into_iter().chain(own));
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = title.into();
    schema["definitions"] = object(definitions);
    schema
}

fn axis(axis: PlanAxis) -> Value {
    let count =
        |low: usize, high: usize| json!({ "type": "integer", "minimum": low, "maximum": high });
    let number = || json!({ "type": "number" });
    // Text with a digit, as in sizes and IDs, is left to `cltest check`.
    let numeric = || json!({ "type": "string", "pattern": "[0-9]|[Mm][Aa][Xx]" });
    let length = || json!({ "anyOf": [count(0, bounds::LENGTH), { "enum": ["max", "max-1", "max+1"] }, numeric()] });
    let point = || json!({ "anyOf": [sweep(count(0, bounds::LENGTH)), numeric()] });
    let pair =
        |keys: [&'static str; 2], each: Value| table(keys.map(|key| (key, sweep(each.clone()))));
    let forms = match axis {
        // Aliases, flags joined by `|`, and options are free text.
        _ if axis.is_format() => vec![text(), count(0, u32::MAX as usize)],
        PlanAxis::Length => vec![numeric(), count(1, bounds::STEPS)],
        PlanAxis::MemFlags | PlanAxis::Using | PlanAxis::Step => {
            vec![json!({ "type": "string", "pattern": "[|-]" })]
        }
        PlanAxis::BuildOptions => return sweep(text()),
        PlanAxis::Profile | PlanAxis::Blocking | PlanAxis::Jitter => {
            return sweep(
                json!({ "anyOf": [{ "type": "boolean" }, words(["true", "false", "all"])] }),
            );
        }
        PlanAxis::Size | PlanAxis::ToSize => {
            let lengths = Axis::ALL.iter().map(|own| (own.name(), sweep(length())));
            vec![count(0, bounds::LENGTH), numeric(), table(lengths)]
        }
        PlanAxis::Pitch => vec![numeric(), pair(["row", "slice"], count(0, bounds::PADDING))],
        PlanAxis::Mips => vec![numeric(), count(1, bounds::LEVELS)],
        PlanAxis::Level => vec![numeric(), count(0, bounds::LEVELS - 1)],
        PlanAxis::Images | PlanAxis::Samplers => vec![numeric(), count(1, bounds::ARGUMENTS)],
        PlanAxis::LocalSize => vec![numeric(), count(1, bounds::PADDING)],
        PlanAxis::Lod => vec![numeric(), number()],
        PlanAxis::LodClamp => vec![numeric(), pair(["min", "max"], number())],
        PlanAxis::Region => vec![numeric(), pair(["origin", "size"], point())],
        PlanAxis::ToOrigin => vec![point()],
        PlanAxis::To => {
            let part =
                |part: PlanAxis| (part.key(), about(part.row().about, reference(part.name())));
            vec![table(PlanAxis::TO_PARTS.map(part))]
        }
        _ => Vec::new(),
    };
    let named = words(axis.row().named.iter().map(|choice| &*choice.word).chain(["all"]));
    sweep(json!({ "anyOf": Vec::from_iter([named].into_iter().chain(forms)) }))
}

fn key(key: Key) -> Value {
    let numbers = || reference("numbers");
    let errors = words(ErrorCode::NAMES.iter().map(|(_, name)| *name));
    let errors = json!({ "anyOf": [errors, { "type": "integer", "maximum": -1 }] });
    let repeat = json!({ "type": "integer", "minimum": 1, "maximum": bounds::REPEAT });
    let timeout =
        json!({ "type": "number", "exclusiveMinimum": 0, "maximum": bounds::TIMEOUT_SECONDS });
    match key {
        Key::Texels => about("Stored channel values: x fastest, level after level.", numbers()),
        Key::At => about("The coordinates to read or write, one array each.", numbers()),
        Key::Colors => about("RGBA values to write or fill.", numbers()),
        Key::Expect => about(
            "The RGBA read at each of `at`, or the texel stored for each of `colors`.",
            numbers(),
        ),
        Key::ExpectError => {
            about("The errors of which the operation must return one.", sweep(errors))
        }
        Key::Template => about("The test's own minijinja template, beside the plan.", text()),
        Key::Vars => about(
            "Values that the template sees as vars.NAME. A list is a sweep.",
            json!({ "type": "object" }),
        ),
        Key::Requires => about("Extensions without which the cases skip.", sweep(text())),
        Key::Exclude => about("Combinations to leave out.", sweep(reference("conditions"))),
        Key::Tolerance => tolerance(),
        Key::Pedantic => about("Whether a note fails the case.", json!({ "type": "boolean" })),
        Key::Repeat => about("Runs each case this many times, with new data.", repeat),
        Key::Description => about("Shown in reports.", text()),
        Key::Tags => about("Names for --tag.", sweep(text())),
        Key::Timeout => about("Seconds after which a case counts as hung.", timeout),
        Key::Objects => about(
            "The buffers, images and aliases of a sequence, by name.",
            named(sequence_object()),
        ),
        Key::Queues => about(
            "The kind of each queue of a sequence.",
            named(sweep(words(["in_order", "out_of_order"]))),
        ),
        Key::Steps => {
            let steps = json!({ "anyOf": [words(["random"]), sweep(reference("sequence_step"))] });
            about("The steps of a sequence, or \"random\" to generate them.", steps)
        }
    }
}

fn sequence_object() -> Value {
    let bytes = || json!({ "anyOf": [{ "type": "integer", "minimum": 0 }, text()] });
    let own = [sweep(bytes()), sweep(text()), sweep(bytes()), sweep(words(["known", "none"]))];
    table(
        OBJECT_KEYS
            .into_iter()
            .zip(own)
            .chain(OBJECT_AXES.map(|it| (it.name(), reference(it.name())))),
    )
}

fn sequence_step() -> Value {
    let mut step = table(StepKey::ALL.iter().map(|&own| {
        let value = match (own, own.axis(), own.name().parse()) {
            (StepKey::Do, ..) => sweep(words(StepKind::ALL.iter().map(|kind| kind.name()))),
            (StepKey::Kernel, ..) => sweep(words(KernelObject::ALL.iter().map(|it| it.name()))),
            _ if let Some(two) = own.two_words() => sweep(words(two)),
            (StepKey::Hold | StepKey::Invalidate | StepKey::Discard, ..) => reference("blocking"),
            (StepKey::ToLevel, ..) => reference("level"),
            (_, Some(axis), _) => reference(axis.name()),
            (_, _, Ok(of_test)) => key(of_test),
            _ => sweep(text()),
        };
        (own.name(), value)
    }));
    step["required"] = json!(["do"]);
    step
}

/// A table with any keys.
fn named(each: Value) -> Value {
    json!({ "type": "object", "additionalProperties": each })
}

fn tolerance() -> Value {
    let numbers = LIMITS.map(|limit| {
        let (kind, [low, high]) = (if limit.whole { "integer" } else { "number" }, limit.range());
        (limit.name, about(limit.about, json!({ "type": kind, "minimum": low, "maximum": high })))
    });
    let modes = words(HalfRounding::ALL.iter().map(|mode| mode.name()));
    let rounding = (HALF_ROUNDING, about("How a write may round to half.", modes));
    about("Changes to the limits of acceptance.", table(numbers.into_iter().chain([rounding])))
}

fn matcher() -> Value {
    let globs = |what: &str| about(&format!("Globs for {what}."), sweep(text()));
    let properties = Property::ALL.iter().map(|own| (own.name(), globs(own.about())));
    table(properties.chain([
        (
            "driver",
            about("Driver versions: \">=3.1, <8\".", json!({ "type": ["string", "number"] })),
        ),
        ("extension", about("Extensions that the device must have.", sweep(text()))),
        ("plans", globs("the names of plans")),
    ]))
}

/// The words for completion, and a pattern for their other spellings.
fn words<'a>(words: impl IntoIterator<Item = &'a str>) -> Value {
    let any_of = |words: &[&str]| {
        let spell = |letter: char| match letter {
            'a'..='z' => format!("[{letter}{}]", letter.to_ascii_uppercase()),
            '_' => "[-_ ]".into(),
            _ => letter.into(),
        };
        Vec::from_iter(words.iter().map(|word| word.chars().map(spell).collect::<String>()))
            .join("|")
    };
    let words = Vec::from_iter(words);
    let pattern = format!("^ *({})?({}) *$", any_of(PREFIXES), any_of(&words));
    json!({ "anyOf": [{ "enum": words }, { "type": "string", "pattern": pattern }] })
}

fn text() -> Value {
    json!({ "type": "string" })
}

fn sweep(one: Value) -> Value {
    json!({ "anyOf": [one, { "type": "array", "items": one }] })
}

fn reference(name: &str) -> Value {
    json!({ "allOf": [{ "$ref": format!("#/definitions/{name}") }] })
}

fn about(description: &str, mut schema: Value) -> Value {
    schema["description"] = description.into();
    schema
}

fn table<'a>(properties: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    json!({ "type": "object", "properties": object(properties), "additionalProperties": false })
}

fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Map::from_iter(entries.into_iter().map(|(key, value)| (key.to_owned(), value))).into()
}

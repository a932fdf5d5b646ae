//! Reads `objects` and `queues`.

use super::keys::{OBJECT_AXES, OBJECT_KEYS};
use super::model::{Name, ObjectSpec, Offset};
use super::variants::{Values, Variant, name, read_name};
use crate::plan::alias::Aliases;
use crate::plan::axis::PlanAxis;
use crate::plan::node::{Entry, Node};
use crate::plan::problem::{Parsed, Site, gather};
use crate::plan::{bounds, spelling};

/// The sweep of one object or queue.
#[derive(Clone, Debug)]
pub struct Named<T> {
    pub name: Name,
    pub site: Site,
    pub variants: Vec<Variant<T>>,
}

fn read_table<T>(
    node: &Node,
    (most, what): (usize, &str),
    read: impl Fn(&Name, &Node) -> Parsed<Vec<Variant<T>>>,
) -> Parsed<Vec<Named<T>>> {
    let entries = node.entries()?;
    if let Some(entry) = entries.get(most) {
        return Err(entry.site.problem(format!("a sequence has at most {most} {what}")));
    }
    gather(entries.iter().enumerate().map(|(position, Entry { name: text, site, value })| {
        let name = name(text, value)?;
        if entries[..position].iter().any(|it| spelling::normalize(&it.name) == *name) {
            return Err(site.problem(format!("`{text}` is set twice")));
        }
        Ok(Named { variants: read(&name, value)?, name, site: site.clone() })
    }))
}

/// Each variant says whether the queue is out of order.
pub fn read_queues(node: &Node) -> Parsed<Vec<Named<bool>>> {
    const KINDS: [&str; 2] = ["in_order", "out_of_order"];
    read_table(node, (bounds::QUEUES, "queues"), |name, node| {
        let kind =
            |node: &Node| node.word("kind of queue", vec![(KINDS[0], false), (KINDS[1], true)]);
        let mut variants = vec![Variant { item: false, id: String::new() }];
        let kinds = Values::read(node, kind, |&kind| KINDS[usize::from(kind)].into())?;
        kinds.multiply(
            &mut variants,
            (node, &format!("queues_{name}")),
            |_| true,
            |it, &kind| *it = kind,
        )?;
        Ok(variants)
    })
}

pub fn read_objects(node: &Node, aliases: &Aliases) -> Parsed<Vec<Named<ObjectSpec>>> {
    read_table(node, (bounds::OBJECTS, "objects"), |name, node| read_object(name, node, aliases))
}

fn read_object(name: &Name, node: &Node, aliases: &Aliases) -> Parsed<Vec<Variant<ObjectSpec>>> {
    let keys = Vec::from_iter(OBJECT_KEYS.into_iter().chain(OBJECT_AXES.map(PlanAxis::name)));
    let fields = node.only(&keys)?;
    let (is_buffer, is_alias) = (fields.get("bytes").is_some(), fields.get("over").is_some());
    let item = ObjectSpec { name: name.clone(), ..ObjectSpec::default() };
    let variants = &mut vec![Variant { item, id: String::new() }];
    gather(keys.iter().filter_map(|&key| Some((key, fields.get(key)?))).map(|(key, node)| {
        let (at, all) = ((node, &*format!("{name}_{key}")), |_: &ObjectSpec| true);
        let refuse = |why: &str| Err(node.site.problem(format!("`{key}` {why}")));
        match (key, key.parse()) {
            ("bytes", _) => Values::read(
                node,
                |it| it.whole(1..=bounds::LENGTH),
                usize::to_string,
            )?
            .multiply(variants, at, all, |it, &bytes| it.bytes = Some(bytes)),
            ("over", _) => Values::read(node, read_name, Name::to_string)?.multiply(
                variants,
                at,
                all,
                |it, over| it.over = Some(over.clone()),
            ),
            ("offset", _) if !is_buffer || !is_alias => {
                refuse("is for a sub-buffer, which has `bytes` and `over`")
            }
            ("offset", _) => Values::read(node, offset, offset_word)?.multiply(
                variants,
                at,
                all,
                |it, &offset| it.offset = offset,
            ),
            ("initial", _) if is_alias => refuse("is for the object that this one is `over`"),
            (_, Err(_)) => {
                let read =
                    |it: &Node| it.word("`initial` value", vec![("known", false), ("none", true)]);
                Values::read(node, read, |&it| if it { "none" } else { "known" }.into())?.multiply(
                    variants,
                    at,
                    all,
                    |it, &is_undefined| it.is_undefined = is_undefined,
                )
            }
            (_, Ok(axis)) if is_buffer && axis != PlanAxis::MemFlags => {
                refuse("is for an image, and `bytes` makes this a buffer")
            }
            (_, Ok(axis)) => {
                Values::of_axis(axis, node, aliases)?.multiply(variants, at, all, |it, value| {
                    _ = it.axes.insert(axis, value.clone())
                })
            }
        }
    }))?;
    Ok(std::mem::take(variants))
}

fn offset(node: &Node) -> Parsed<Offset> {
    match node.whole(0..=bounds::LENGTH) {
        Ok(0) => Ok(Offset::Zero),
        Ok(bytes) => Ok(Offset::Bytes(bytes)),
        Err(_) if node.scalar().is_some_and(|it| spelling::normalize(it) == "aligned") => {
            Ok(Offset::Aligned)
        }
        Err(_) => Err(node.expected("a number of bytes, or \"aligned\"")),
    }
}

fn offset_word(offset: &Offset) -> String {
    match offset {
        Offset::Zero => "0".into(),
        Offset::Bytes(bytes) => bytes.to_string(),
        Offset::Aligned => "aligned".into(),
    }
}

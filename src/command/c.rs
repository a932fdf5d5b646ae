//! Text and numbers as C.

use crate::program::{Array, Element};
use crate::reference::Class;

/// MSVC takes 16,380 bytes in one literal, and an escape makes four of one.
const LITERAL_BYTES: usize = 4000;

/// Adjacent string literals that hold exactly `text`. There is one, unless it is very long.
pub fn string(text: impl AsRef<[u8]>) -> String {
    let pieces = Vec::from_iter(text.as_ref().chunks(LITERAL_BYTES).map(escaped));
    format!("\"{}\"", pieces.join("\" \""))
}

fn escaped(text: &[u8]) -> String {
    let escaped = text.iter().map(|&byte| match byte {
        b'\n' | b'\t' | b'"' | b'\\' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    // Two question marks may start a trigraph.
    escaped.collect::<String>().replace("??", "?\\?").replace("??", "?\\?")
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

/// An initializer, which may not be empty before C23.
pub fn braced(items: impl IntoIterator<Item = String>) -> String {
    let items = list(items);
    format!("{{{}}}", if items.is_empty() { "0" } else { &items })
}

/// An array's elements as bits, and a type that has a literal for each of them.
pub fn elements(array: &Array) -> (Element, Vec<u32>) {
    let is_whole = array.bytes.len().is_multiple_of(array.element.bytes);
    let mut element = if is_whole { array.element } else { Element { bytes: 1, class: None } };
    let value = |bytes: &[u8]| bytes.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
    let values = Vec::from_iter(array.bytes.chunks_exact(element.bytes).map(value));
    let is_special = |&bits: &u32| !f32::from_bits(bits).is_finite();
    element.class.take_if(|class| *class == Class::Float && values.iter().any(is_special));
    (element, values)
}

pub fn type_name(element: Element) -> String {
    let integer = ["char", "short", "int"][element.bytes / 2];
    match element.class {
        Some(Class::Float) => "cl_float".into(),
        Some(Class::Int) => format!("cl_{integer}"),
        Some(Class::Uint) | None => format!("cl_u{integer}"),
    }
}

pub fn initializer(element: Element, values: &[u32]) -> String {
    let unused = 32 - 8 * element.bytes;
    let literal = |&bits: &u32| match element.class {
        Some(Class::Float) => format!("{:?}f", f32::from_bits(bits)),
        // MSVC takes 2147483648 as unsigned, and warns of its negation.
        Some(Class::Int) if bits == 1 << 31 => "CL_INT_MIN".into(),
        Some(Class::Int) => ((bits << unused).cast_signed() >> unused).to_string(),
        Some(Class::Uint) => bits.to_string(),
        None => format!("0x{bits:00$X}", 2 * element.bytes),
    };
    braced(values.iter().map(literal))
}

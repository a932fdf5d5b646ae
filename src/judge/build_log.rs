//! A driver's build log, with the generated lines that it speaks of.

/// Follows each message that names a `FILE:LINE:` with that line of `source`, unless the log
/// quotes it itself.
pub fn annotate(log: &str, source: &str) -> String {
    let generated = |message: &str| {
        let number: usize = message.split(':').skip(1).find_map(|part| part.parse().ok())?;
        let line = source.lines().nth(number.checked_sub(1)?)?;
        (!log.contains(line.trim())).then(|| format!("\n{number:>5} | {line}"))
    };
    let messages = log
        .trim()
        .lines()
        .map(|message| message.to_owned() + &generated(message).unwrap_or_default());
    messages.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::annotate;

    #[test]
    fn only_a_message_with_a_line_of_the_source_gains_it() {
        let log = "<source>:2:5: error: no\nBuild failed: 1 error\nx.h:900:1: note: here\n";
        assert_eq!(
            annotate(log, "first\nsecond\n"),
            "<source>:2:5: error: no\n    2 | second\nBuild failed: 1 error\nx.h:900:1: note: here"
        );
    }
}

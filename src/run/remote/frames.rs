//! Messages on a stream that others may print to as well.
//!
//! A message is JSON, cut into frames. A frame ends a line: the mark, its number, `+` if more follow
//! or else `.`, its part of the message, and a checksum. All other text on the stream is chatter.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

const MARK: &[u8] = b"@cltest ";
/// A pipe keeps a write of up to 4,096 bytes in one piece, whoever else writes to it.
const PART_BYTES: usize = 4000;
/// Of a frame's number, and of its checksum, in hexadecimal.
const DIGITS: usize = 8;

fn hexadecimal(number: u64) -> Vec<u8> {
    format!("{:0DIGITS$x}", number as u32).into()
}

pub struct FrameWriter<W> {
    output: W,
    frames: u64,
}

impl<W: Write> FrameWriter<W> {
    pub const fn new(output: W) -> Self {
        Self { output, frames: 0 }
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let json = serde_json::to_vec(message)?;
        let mut parts = json.chunks(PART_BYTES).peekable();
        while let Some(part) = parts.next() {
            let more = if parts.peek().is_some() { b"+" } else { b"." };
            let body = [&hexadecimal(self.frames), &more[..], part].concat();
            self.output.write_all(&[MARK, &body, &hexadecimal(xxh3_64(&body)), b"\n"].concat())?;
            self.frames += 1;
        }
        self.output.flush()
    }
}

/// A frame is missing, so nothing after it can be trusted.
#[derive(Debug, PartialEq)]
pub struct Damaged;

/// The messages in a stream's `lines`.
pub fn receive<T: DeserializeOwned>(
    lines: impl Iterator<Item = Vec<u8>>,
    mut on_chatter: impl FnMut(&[u8]),
) -> impl Iterator<Item = Result<T, Damaged>> {
    let (mut frames, mut json) = (0, Vec::new());
    lines.filter_map(move |line| {
        let Some((chatter, body)) = split(&line) else {
            on_chatter(&line);
            return None;
        };
        if !chatter.is_empty() {
            on_chatter(chatter);
        }
        let Some([more, part @ ..]) = body.strip_prefix(&hexadecimal(frames)[..]) else {
            return Some(Err(Damaged));
        };
        frames += 1;
        json.extend(part);
        (*more == b'.').then(|| serde_json::from_slice(&std::mem::take(&mut json)).or(Err(Damaged)))
    })
}

/// What comes before a line's frame, and what the frame's checksum covers.
fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (rest, checksum) = line.split_last_chunk::<DIGITS>()?;
    (0..rest.len()).find_map(|start| {
        let body = rest[start..].strip_prefix(MARK)?;
        (hexadecimal(xxh3_64(body)) == checksum).then_some((&rest[..start], body))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::driver_log::lines;

    fn stream(messages: &[String]) -> Vec<u8> {
        let mut writer = FrameWriter::new(Vec::new());
        messages.iter().for_each(|message| writer.send(message).unwrap());
        writer.output
    }

    fn messages() -> Vec<String> {
        vec!["@cltest \n".into(), "é ".repeat(PART_BYTES), String::new()]
    }

    #[test]
    fn chatter_between_frames_and_a_terminals_line_endings_do_no_harm() {
        let noisy = lines(&stream(&messages())[..])
            .flat_map(|line| [b"banner\n\xFF@cltest no ending", &line[..], b"\r\n"].concat())
            .collect::<Vec<_>>();
        let mut chatter = 0;
        let received: Result<Vec<String>, _> =
            receive(lines(&noisy[..]), |_| chatter += 1).collect();
        assert_eq!((received, chatter), (Ok(messages()), 12));
    }

    #[test]
    fn a_changed_byte_never_gives_another_message() {
        let (messages, whole) = (messages(), stream(&messages()));
        for position in (0..80).chain((80..whole.len() - 40).step_by(97)) {
            let mut changed = whole.clone();
            changed[position] ^= 1;
            let received = Vec::from_iter(receive::<String>(lines(&changed[..]), |_| ()));
            let intact = Vec::from_iter(received.iter().map_while(|it| it.as_ref().ok().cloned()));
            assert!(
                received.contains(&Err(Damaged)) && messages.starts_with(&intact),
                "{position}"
            );
        }
    }
}

//! Standard output and standard error, without `println!`'s panic on a closed pipe.

use std::io::{self, BufWriter, ErrorKind, Write};

use super::status::{CliError, Exit};

/// Lets `write` fill standard output. A reader that leaves early, like `head`, is no error.
pub fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), CliError> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Exit::Unusable.because(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn print(text: &str) -> Result<(), CliError> {
    stream(|out| out.write_all(text.as_bytes()))
}

/// Writes a line to standard error.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", line.trim_end());
}

//! A run through `--remote` against the same run natively.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::Fallible;
use crate::harness::Harness;

/// Before a command, this makes the benchmark a slow pipe to it.
pub const RELAY: &str = "--relay";
/// In each direction.
const DELAY: Duration = Duration::from_millis(20);
const PLAN: &str = "builtin:1d_array";
const ROUNDS: usize = 3;

pub fn compare(harness: &Harness) -> Fallible {
    let Ok(config) = env::var("LOOPBACK_SSH_CONFIG") else {
        println!("{PLAN} through ssh: run the benchmark under scripts/with-sshd");
        return Ok(());
    };
    let (own, cltest) = (env::current_exe()?.display().to_string(), harness.cltest.canonicalize()?);
    let delayed = [&own, RELAY, "ssh", "-F", &config, "board", &cltest.to_string_lossy()];
    let remotes = [shlex::try_join(delayed[2..].to_vec())?, shlex::try_join(delayed)?];
    let runs =
        [vec![PLAN], vec![PLAN, "--remote", &remotes[0]], vec![PLAN, "--remote", &remotes[1]]];
    let mut least = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        for (least, arguments) in least.iter_mut().zip(&runs) {
            *least = least.min(harness.run(arguments)?.usage.seconds);
        }
    }
    let [native, ssh, delayed] = least;
    println!("{PLAN}, the fastest of {ROUNDS} runs\n  natively     {native:.1} s");
    println!("  through ssh  {ssh:.1} s, {:.2} times as long", ssh / native);
    println!("  with {DELAY:?} each way  {delayed:.1} s, {:.2} times as long", delayed / native);
    Ok(())
}

pub fn relay(program: &str, arguments: &[String]) -> Fallible {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or("no pipes")?;
    thread::spawn(|| copy_late(io::stdin(), input));
    Ok(copy_late(output, io::stdout())?)
}

/// Delays each byte, without limiting how many are on their way.
fn copy_late(mut from: impl Read + Send + 'static, mut to: impl Write) -> io::Result<()> {
    let (sender, pieces) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + DELAY, buffer[..length].to_vec()));
        }
    });
    pieces.iter().try_for_each(|(due, bytes)| {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        to.write_all(&bytes).and_then(|()| to.flush())
    })
}

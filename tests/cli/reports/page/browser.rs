//! Talks to headless Chromium over the DevTools protocol.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

/// The longest wait for anything. Only a failing test waits so long, so it allows for a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Chromium reads commands from descriptor 3, and answers on 4.
const LAUNCH: &str = r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --disable-smooth-scrolling --no-startup-window --user-data-dir=profile";
const NO_NETWORK: &str = "--host-resolver-rules=MAP * ~NOTFOUND";

/// A browser with one tab.
pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    last_id: u64,
    session: Option<Value>,
    /// Holds the profile and the temporary files.
    _folder: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        let mut command = Command::new("sh");
        command.args(["-c", LAUNCH, "sh", NO_NETWORK]).args(FLAGS.split_whitespace());
        command.args(is_root.then_some("--no-sandbox"));
        command.current_dir(&folder).env("TMPDIR", folder.path()).process_group(0);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();

        let (sender, messages) = channel();
        let answers = BufReader::new(process.stdout.take().unwrap()).split(0);
        thread::spawn(move || {
            let mut answers = answers.map_while(|it| serde_json::from_slice(&it.ok()?).ok());
            answers.try_for_each(|answer| sender.send(answer))
        });

        let mut browser = Self { process, messages, last_id: 0, session: None, _folder: folder };
        let mut target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        target["flatten"] = true.into();
        browser.session = Some(browser.call("Target.attachToTarget", target)["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.try_call(method, parameters).unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    /// Also fails the test if the page's scripts have thrown an exception.
    #[track_caller]
    pub fn try_call(&mut self, method: &str, parameters: Value) -> Result<Value, Value> {
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{command}\0").expect("chromium has ended");
        loop {
            let mut message = self.messages.recv_timeout(PATIENCE).expect("chromium is silent");
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message:#}");
            if message["id"] == self.last_id {
                return message.get("result").cloned().ok_or(message["error"].take());
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // SAFETY: `kill` takes no pointer. The group is the one that `start` made for this browser.
        unsafe { libc::kill(-(self.process.id() as libc::pid_t), libc::SIGKILL) };
        self.process.wait().unwrap();
    }
}

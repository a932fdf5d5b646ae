//! What a reader does with a page. Keys, clicks, Back and Forward go through the browser.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::browser::{Browser, PATIENCE};
use crate::reports::results::Desk;
use crate::support::Finish;

pub const DESKTOP: [u32; 2] = [1280, 800];
pub const PHONE: [u32; 2] = [390, 844];

/// The keys that tests press, with their virtual key codes and the text that they enter.
const KEYS: [(&str, u32, &str); 10] = [
    ("Tab", 9, ""),
    ("Enter", 13, "\r"),
    ("Escape", 27, ""),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, ""),
    ("ArrowUp", 38, ""),
    ("ArrowRight", 39, ""),
    ("ArrowDown", 40, ""),
    ("/", 191, "/"),
];

pub struct Tab<'a> {
    browser: Browser,
    desk: &'a Desk,
    /// Of the page, without a fragment.
    url: String,
    pages: usize,
}

impl<'a> Tab<'a> {
    /// Opens the page that `cltest ARGUMENTS --format html` writes.
    pub fn open(desk: &'a Desk, arguments: &str, screen: [u32; 2]) -> Self {
        let mut tab = Self { browser: Browser::start(), desk, url: String::new(), pages: 0 };
        let [width, height] = screen;
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        tab.browser.call("Emulation.setDeviceMetricsOverride", metrics);
        tab.show(arguments);
        tab
    }

    /// Goes on to another page, which saves starting another browser.
    pub fn show(&mut self, arguments: &str) {
        let written = self.desk.cltest(&format!("{arguments} --format html")).finish();
        assert!(written.stdout.starts_with("<!DOCTYPE html>"), "{}", written.stderr);
        self.pages += 1;
        let name = format!("page{}.html", self.pages);
        self.desk.write(&name, &written.stdout);
        self.url = format!("file://{}/{name}", self.desk.0.path().display());
        self.follow("");
    }

    /// Loads the page afresh, as from a link that someone sent.
    pub fn follow(&mut self, fragment: &str) {
        // With only another fragment, the browser would keep the document.
        self.pages += 1;
        let url = format!("{}?{}{fragment}", self.url, self.pages);
        self.load("Page.navigate", json!({"url": url}));
    }

    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    fn load(&mut self, method: &str, parameters: Value) {
        self.value("window.isOld = true");
        self.browser.call(method, parameters);
        self.expect("!window.isOld && document.readyState", "complete");
    }

    /// Edits the fragment in the address bar.
    pub fn edit_address(&mut self, fragment: &str) {
        let url = self.string("location.href.split('#')[0]") + fragment;
        self.browser.call("Page.navigate", json!({"url": url}));
    }

    /// For pages that are loaded from now on.
    pub fn block_scripts(&mut self) {
        self.browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    }

    pub fn back(&mut self) {
        self.traverse(-1);
    }

    pub fn forward(&mut self) {
        self.traverse(1);
    }

    fn traverse(&mut self, step: i64) {
        let history = self.browser.call("Page.getNavigationHistory", json!({}));
        let entry =
            &history["entries"][(history["currentIndex"].as_i64().unwrap() + step) as usize];
        self.browser.call("Page.navigateToHistoryEntry", json!({"entryId": entry["id"]}));
        self.expect("location.href", entry["url"].clone());
    }

    /// The value of a JavaScript expression, which may use `visitor.js`.
    fn evaluate(&mut self, expression: &str) -> Result<Value, Value> {
        let code = format!("(() => {{ {}; return ({expression}) }})()", include_str!("visitor.js"));
        let parameters = json!({"expression": code, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.browser.try_call("Runtime.evaluate", parameters)?;
        match answer.get("exceptionDetails") {
            Some(_) => Err(answer["result"]["description"].take()),
            None => Ok(answer["result"]["value"].take()),
        }
    }

    /// Evaluates `expression` until it gives a value that is wanted, or for too long.
    fn wait(
        &mut self,
        expression: &str,
        is_wanted: impl Fn(&Value) -> bool,
    ) -> Result<Value, Value> {
        let start = Instant::now();
        loop {
            let result = self.evaluate(expression);
            if result.as_ref().is_ok_and(&is_wanted) || start.elapsed() > PATIENCE {
                return result;
            }
            sleep(Duration::from_millis(20));
        }
    }

    #[track_caller]
    pub fn value(&mut self, expression: &str) -> Value {
        self.wait(expression, |_| true).expect(expression)
    }

    #[track_caller]
    pub fn string(&mut self, expression: &str) -> String {
        self.value(expression).as_str().expect(expression).to_owned()
    }

    /// Fails the test unless `expression` comes to have this value.
    #[track_caller]
    pub fn expect(&mut self, expression: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        assert_eq!(self.wait(expression, |it| *it == expected), Ok(expected), "{expression}");
    }

    /// Moves the pointer to the element that `expression` gives, and says where that is.
    #[track_caller]
    fn point(&mut self, expression: &str) -> Value {
        let mut event = self.value(&format!("aim({expression})"));
        event["type"] = "mouseMoved".into();
        self.browser.call("Input.dispatchMouseEvent", event.clone());
        event
    }

    #[track_caller]
    pub fn point_at(&mut self, selector: &str) {
        self.point(&format!("one({})", json!(selector)));
    }

    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.click_labelled(selector, "");
    }

    /// Clicks the first match of `selector` whose text holds `label`.
    #[track_caller]
    pub fn click_labelled(&mut self, selector: &str, label: &str) {
        let [selector, label] = [selector, label].map(Value::from);
        let mut event =
            self.point(&format!("all({selector}).find((it) => it.textContent.includes({label}))"));
        (event["button"], event["clickCount"]) = ("left".into(), 1.into());
        for kind in ["mousePressed", "mouseReleased"] {
            event["type"] = kind.into();
            self.browser.call("Input.dispatchMouseEvent", event.clone());
        }
    }

    /// Presses each of the `KEYS` that `names` lists, such as `Tab Enter`.
    pub fn press(&mut self, names: &str) {
        for name in names.split(' ') {
            let (key, code, text) = KEYS.into_iter().find(|key| key.0 == name).expect(name);
            for kind in ["keyDown", "keyUp"] {
                let event =
                    json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
                self.browser.call("Input.dispatchKeyEvent", event);
            }
        }
    }

    /// Presses Tab until the focus is on a match of `selector`.
    #[track_caller]
    pub fn tab_to(&mut self, selector: &str) {
        let has_focus = format!("document.activeElement.matches({})", json!(selector));
        let is_reached = (0..60).any(|_| {
            self.press("Tab");
            self.value(&has_focus) == true
        });
        assert!(is_reached, "Tab does not reach {selector}");
    }

    /// Enters text where the focus is.
    pub fn enter(&mut self, text: &str) {
        self.browser.call("Input.insertText", json!({"text": text}));
    }

    /// Replaces what is in the search box.
    pub fn search(&mut self, query: &str) {
        self.value("(one('#search').focus(), one('#search').select())");
        self.enter(query);
    }

    /// Sets a menu or a slider. The protocol cannot reach into an open menu.
    #[track_caller]
    pub fn set(&mut self, selector: &str, value: &str) {
        let control = format!("one({})", json!(selector));
        self.expect(&format!("({control}.value = {}, {control}.value)", json!(value)), value);
        self.value(&format!(
            "['input', 'change'].map((it) => {control}.dispatchEvent(new Event(it, {{ bubbles: true }})))"
        ));
    }

    /// Fails the test unless the clipboard comes to hold `text`.
    #[track_caller]
    pub fn expect_clipboard(&mut self, text: &str) {
        let permission = json!({"permission": {"name": "clipboard-read"}, "setting": "granted"});
        self.browser.call("Browser.setPermission", permission);
        self.expect("navigator.clipboard.readText()", text);
    }
}

//! The protocols through which IDEs drive a debugger.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::scene::{Scene, assert_holds, place};
use crate::session::{debuggers, is_lldb};

struct Pipe {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Pipe {
    fn open(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn write(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn line(&mut self, starts: &str) -> String {
        let mut lines =
            self.output.by_ref().split(b'\n').map(|line| String::from_utf8_lossy(&line.unwrap()).into_owned());
        lines.find(|line| line.starts_with(starts)).unwrap_or_else(|| panic!("the debugger ended before `{starts}`"))
    }

    /// Sends a GDB/MI command, and gives the first record that `starts` so.
    fn mi(&mut self, command: &str, starts: &str) -> String {
        self.write(&format!("{command}\n"));
        self.line(starts)
    }

    fn send(&mut self, command: &str, arguments: Value) {
        let message = json!({"seq": 1, "type": "request", "command": command, "arguments": arguments}).to_string();
        self.write(&format!("Content-Length: {}\r\n\r\n{message}", message.len()));
    }

    /// The body of the next Debug Adapter Protocol message that has this value for `key`.
    fn receive(&mut self, key: &str, value: &str) -> Value {
        loop {
            let length: usize = self.line("Content-Length:").split(' ').nth(1).unwrap().trim().parse().unwrap();
            let mut bytes = vec![0; "\r\n".len() + length];
            self.output.read_exact(&mut bytes).unwrap();
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            assert_ne!(message["success"], false, "{message}");
            if message[key] == value {
                return message["body"].clone();
            }
        }
    }

    fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.send(command, arguments);
        self.receive("command", command)
    }
}

impl Drop for Pipe {
    /// Waiting closes the debugger's input, at which it ends the program and itself.
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

#[test]
fn gdb_mi_works_as_eclipse_drives_it() {
    let scene = Scene::new("together", 8, 4);
    for debugger in debuggers().into_iter().filter(|debugger| !is_lldb(debugger)) {
        let mut command = scene.command(debugger);
        let mut gdb = Pipe::open(command.args(["-nx", "-i=mi2", "--args"]).arg(&scene.program).args(&scene.arguments));
        let at = |tag| format!("line=\"{}\"", place(tag).1);
        let file = scene.folder().join("kernels.cl");
        gdb.mi(&format!(r#"-break-insert -f -c "mine == 57" "{}:{}""#, file.display(), place("barrier").1), "^done");
        assert_holds(&gdb.mi("-exec-run", "*stopped"), &at("barrier"));
        gdb.mi("-break-delete 1", "^done");
        assert_holds(&gdb.mi("-thread-info", "^"), r#"name="item 7""#);
        assert_holds(&gdb.mi("-exec-next", "*stopped"), &at("after barrier"));
        assert_holds(&gdb.mi("-stack-list-frames 0 0", "^"), &format!("fullname=\"{}\"", file.display()));
        assert_holds(&gdb.mi("-stack-list-locals 1", "^"), r#"{name="mine",value="57"}"#);
        assert_holds(&gdb.mi("-var-create watched * shared", "^"), r#"numchild="4""#);
        assert_holds(&gdb.mi("-var-list-children --all-values watched", "^"), r#"value="77""#);
        assert_holds(&gdb.mi("-exec-continue", "*stopped"), "exited-normally");
    }
}

#[test]
fn the_debug_adapter_protocol_works_as_vs_code_drives_it() {
    let scene = Scene::new("together", 8, 4);
    let mut adapter = Pipe::open(&mut scene.command("lldb-dap-19"));
    let file = scene.folder().join("kernels.cl");
    adapter.request("initialize", json!({"adapterID": "lldb-dap", "linesStartAt1": true, "pathFormat": "path"}));
    adapter.send("launch", json!({"program": scene.program, "args": scene.arguments, "cwd": scene.folder()}));
    adapter.receive("event", "initialized");
    let breakpoints = json!([{"line": place("barrier").1, "condition": "mine == 57"}]);
    adapter.request("setBreakpoints", json!({"source": {"path": file}, "breakpoints": breakpoints}));
    adapter.send("configurationDone", json!({}));
    let thread = json!({"threadId": adapter.receive("event", "stopped")["threadId"]});
    assert_holds(&adapter.request("threads", json!({})).to_string(), "item 7");
    adapter.send("next", thread.clone());
    adapter.receive("event", "stopped");

    let frame = adapter.request("stackTrace", thread)["stackFrames"][0].clone();
    assert_eq!((&frame["line"], &frame["source"]["path"]), (&json!(place("after barrier").1), &json!(file)));
    let locals = adapter.request("scopes", json!({"frameId": frame["id"]}))["scopes"][0]["variablesReference"].clone();
    let locals = adapter.request("variables", json!({"variablesReference": locals}));
    let mine = locals["variables"].as_array().unwrap().iter().find(|variable| variable["name"] == "mine").unwrap();
    assert_eq!(mine["value"], "57");
    let watch = json!({"expression": "shared[3]", "frameId": frame["id"], "context": "watch"});
    assert_eq!(adapter.request("evaluate", watch)["result"], "77");
    adapter.request("disconnect", json!({"terminateDebuggee": true}));
}

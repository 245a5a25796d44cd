//! A client of `memlane mcp` that can send any bytes, and sees replies as they were written.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::run::Folder;

pub struct Client {
    pub server: Child,
    replies: BufReader<ChildStdout>,
}

pub fn request(id: usize, method: &str, params: impl Display) -> String {
    // The id comes last, as the TypeScript client writes it.
    format!(r#"{{"method":"{method}","params":{params},"jsonrpc":"2.0","id":{id}}}"#)
}

pub fn call(id: usize, tool: &str, arguments: impl Display) -> String {
    request(id, "tools/call", format_args!(r#"{{"name":"{tool}","arguments":{arguments}}}"#))
}

pub fn hello(version: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    json!({"protocolVersion": version, "capabilities": {}, "clientInfo": client})
}

/// The ids of a list of records, joined by spaces.
#[track_caller]
pub fn ids(records: &Value) -> String {
    Vec::from_iter(records.as_array().unwrap().iter().map(|own| own["id"].as_str().unwrap()))
        .join(" ")
}

impl Client {
    /// A server without a model, after the handshake.
    pub fn start(folder: &Folder) -> Self {
        Self::start_with(folder.command("--embedder none mcp"))
    }

    pub fn start_with(command: Command) -> Self {
        let mut client = Self::spawn(command);
        client.ask(request(0, "initialize", hello("2025-11-25")));
        client.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        client
    }

    pub fn spawn(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = command.spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server }
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        (&mut self.replies).lines().next().expect("the server ended").unwrap().parse().unwrap()
    }

    #[track_caller]
    pub fn ask(&mut self, line: impl AsRef<[u8]>) -> Value {
        self.send(line);
        self.receive()
    }

    #[track_caller]
    fn outcome(&mut self, tool: &str, arguments: impl Display, fails: bool) -> String {
        let reply = self.ask(call(1, tool, &arguments));
        assert_eq!(reply["result"]["isError"], fails, "{tool} {arguments}: {reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().into()
    }

    /// The text of a call that must succeed, in which no number is rounded.
    #[track_caller]
    pub fn text(&mut self, tool: &str, arguments: impl Display) -> String {
        self.outcome(tool, arguments, false)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: impl Display) -> Value {
        self.text(tool, arguments).parse().unwrap()
    }

    /// The message of a call that must fail.
    #[track_caller]
    pub fn fail(&mut self, tool: &str, arguments: impl Display) -> String {
        self.outcome(tool, arguments, true)
    }

    #[track_caller]
    pub fn listed(&mut self, arguments: impl Display) -> String {
        ids(&self.call("list", arguments)["records"])
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.ask(request(1, "tools/list", "{}"))["result"]["tools"].as_array().unwrap().clone()
    }

    /// Closes the server's stdin, and returns its remaining replies and its stderr.
    #[track_caller]
    pub fn end(mut self) -> (Vec<Value>, String) {
        drop(self.server.stdin.take());
        let replies = self.replies.lines().map(|line| line.unwrap().parse().unwrap()).collect();
        let output = self.server.wait_with_output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{said}");
        (replies, said)
    }
}

//! What a command printed, and assertions on it that show the whole output when they fail.

use std::fmt;
use std::ops::Deref;
use std::process::{Command, Output};

use serde_json::Value;

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let compact = serde_json::from_str::<Value>(&self.stdout).map(|json| json.to_string());
        write!(formatter, "{}\n{}", compact.as_ref().unwrap_or(&self.stdout), self.stderr)
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// On either stream, however the lines are wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let unwrapped = self.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(unwrapped.contains(words), "no {words:?} in {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Report {
        Report::parse(&self.stdout)
    }

    /// Checks the exit code too.
    #[track_caller]
    pub fn verdict(self, verdict: &str) -> Report {
        let codes = [("pass", 0), ("leak", 1), ("inconclusive", 3), ("failed", 4)];
        let (_, code) = codes.into_iter().find(|(name, _)| *name == verdict).unwrap();
        let report = self.exits(code).json();
        assert_eq!(report["verdict"], verdict, "{report}");
        report
    }

    /// For faults that may fairly end in any other verdict.
    #[track_caller]
    pub fn is_no_pass(&self) -> Report {
        assert!(matches!(self.code, Some(1 | 3 | 4)), "exit code {:?}: {self}", self.code);
        self.json()
    }
}

/// The JSON report. Its methods read the first setup.
pub struct Report(Value);

impl Deref for Report {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Report {
    #[track_caller]
    pub fn parse(json: &str) -> Self {
        Self(serde_json::from_str(json).unwrap_or_else(|error| panic!("{error}: {json}")))
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self["setups"][0][name].as_array().unwrap()
    }

    #[track_caller]
    pub fn entry(&self, list: &str, key: &str, value: &str) -> &Value {
        let Some(entry) = self.list(list).iter().find(|entry| entry[key] == value) else {
            panic!("none of the {list} has the {key} {value:?}: {self}")
        };
        entry
    }

    #[track_caller]
    pub fn judge(&self, name: &str) -> &Value {
        self.entry("judges", "name", name)
    }

    #[track_caller]
    pub fn has_reason(&self, id: &str) -> &str {
        self.entry("reasons", "id", id)["message"].as_str().unwrap()
    }

    #[track_caller]
    pub fn has_warning(&self, id: &str) -> &str {
        self.entry("warnings", "id", id)["message"].as_str().unwrap()
    }

    #[track_caller]
    pub fn calls(&self, role: &str) -> usize {
        self.entry("usage", "role", role)["calls"].as_u64().unwrap() as usize
    }

    /// One of the headline figures.
    #[track_caller]
    pub fn figure(&self, name: &str) -> f64 {
        self[name].as_f64().unwrap()
    }
}

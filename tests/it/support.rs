//! A [`Project`] is a scratch folder to run `gradebox` in. A [`Run`] is how one command went.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// Passes when the output is the item's `want`.
pub(crate) const SAME: &str = r#"{"type": "string_check", "name": "same", "operation": "eq",
    "input": "{{ sample.output_text }}", "reference": "{{ item.want }}"}"#;

pub(crate) struct Project(TempDir);

impl Project {
    /// A folder that holds `files`, each a name and its text.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `gradebox` in this folder, with `args` split at spaces.
    pub(crate) fn command(&self, args: &str) -> Command {
        gradebox(self.0.path(), args)
    }

    pub(crate) fn run(&self, args: &str) -> Run {
        Run::of(&mut self.command(args))
    }
}

pub(crate) fn gradebox(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gradebox"));
    // With no key, no test can reach a real model server.
    command.current_dir(folder).args(args.split_whitespace()).env_remove("OPENAI_API_KEY");
    command
}

/// Grades JSON Lines `rows` with a grader saved as `name`.
pub(crate) fn grade(name: &str, grader: &str, rows: &str) -> Run {
    Project::with(&[(name, grader), ("rows.jsonl", rows)]).run(&format!("run {name} rows.jsonl --out -"))
}

#[derive(Debug)]
pub(crate) struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }

    /// The results that `--out -` printed.
    pub(crate) fn results(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks each row's score, or its kind of error, and the exit status that follows from them.
    #[track_caller]
    pub(crate) fn assert_outcomes(&self, expected: &Value) {
        let outcome = |result: &Value| result["error"].get("kind").unwrap_or(&result["score"]).clone();
        let as_float = |value: &Value| value.as_f64().map_or_else(|| value.clone(), |score| json!(score));
        let expected: Vec<_> = expected.as_array().unwrap().iter().map(as_float).collect();
        assert_eq!(self.results().iter().map(outcome).collect::<Vec<_>>(), expected, "{self:#?}");
        assert_eq!(self.code, Some(if expected.iter().any(Value::is_string) { 3 } else { 0 }), "{self:#?}");
    }

    /// Checks that the command was refused with `message`.
    #[track_caller]
    pub(crate) fn assert_refused(&self, message: &str) {
        assert!(self.code == Some(2) && self.stderr.contains(message), "wanted {message:?} from {self:#?}");
    }
}

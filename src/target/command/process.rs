//! One running copy of a command. Dropping it ends the copy and whatever it started.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::call::Fault;
use crate::call::Program;

/// How long a process that closed its output gets to exit and say why.
const LAST_WORDS: Duration = Duration::from_secs(1);
/// A longer line of stderr is left out whole, since a cut could split a secret before it is masked.
const LONGEST_COMPLAINT: usize = 16 << 10;

pub(super) struct Process {
    pub id: u64,
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    complaint: JoinHandle<String>,
    _warden: Option<Child>,
}

impl Process {
    pub fn start(program: &Program) -> Result<Self, Fault> {
        let mut command = program.command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Python would otherwise hold its answer back, and read us in the locale's encoding.
        command.env("PYTHONUNBUFFERED", "1").env("PYTHONIOENCODING", "utf-8");
        let warden = warden(&mut command);
        let mut child = command.spawn().map_err(|error| program.cannot_start(&error))?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(input), Some(output), Some(errors)) = pipes else {
            return Err(Fault::fatal("cannot connect to the command's input and output"));
        };
        Ok(Self {
            id: fastrand::u64(..),
            child,
            input,
            output: BufReader::new(output),
            complaint: tokio::spawn(complaint(errors)),
            _warden: warden,
        })
    }

    /// Sends a line, and gives the next one that opens a JSON object: libraries print banners.
    /// None if the process closed its output first.
    pub async fn exchange(&mut self, line: &str, cap: usize) -> Result<Option<Vec<u8>>, Fault> {
        let Self { input, output, .. } = self;
        // Side by side, or a process that prints while it reads could fill both pipes.
        let write = async {
            // A process that has gone is noticed by the reader.
            let _ = input.write_all(line.as_bytes()).await;
            let _ = input.flush().await;
            Ok(())
        };
        let read = async {
            let mut output = output.take(cap as u64 + 1);
            loop {
                let mut line = Vec::new();
                let length = output.read_until(b'\n', &mut line).await.unwrap_or(0);
                let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
                if output.limit() == 0 {
                    return Err(Fault::transient(format!(
                        "the command printed more than {cap} bytes for one question; raise \
                         `max_reply_bytes` if that is normal"
                    )));
                } else if length == 0 {
                    return Ok(None);
                } else if line.trim_ascii_start().starts_with(b"{") {
                    return Ok(Some(line.to_vec()));
                }
            }
        };
        tokio::try_join!(write, read).map(|((), line)| line)
    }

    /// Whether it ended well, and a fault that says how it ended.
    pub async fn ending(&mut self) -> (bool, Fault) {
        let status = timeout(LAST_WORDS, self.child.wait()).await.ok().and_then(Result::ok);
        let mut message = match status {
            Some(status) => format!("the command ended without an answer ({status})"),
            None => "the command closed its output without an answer".to_owned(),
        };
        let complaint = timeout(LAST_WORDS, &mut self.complaint).await.ok().and_then(Result::ok);
        if let Some(complaint) = complaint.filter(|line| !line.is_empty()) {
            message += &format!(": {complaint}");
        }
        (status.is_some_and(|status| status.success()), Fault::transient(message))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.complaint.abort();
    }
}

/// Puts `command` in a process group whose leader ends the group when our end of its pipe closes.
/// That reaches the children of a wrapper script, and works even if leakgauge is killed.
#[cfg(unix)]
fn warden(command: &mut Command) -> Option<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "read -r line; kill -s KILL 0"]).process_group(0);
    let warden =
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    command.process_group(warden.id()?.try_into().ok()?);
    Some(warden)
}

#[cfg(not(unix))]
fn warden(_: &mut Command) -> Option<Child> {
    None
}

/// Drains stderr, and gives the line that best says what went wrong: the last that names an
/// error, or else the last.
async fn complaint(errors: ChildStderr) -> String {
    let mut errors = BufReader::new(errors);
    let (mut best, mut names_error, mut overlong) = (String::new(), false, false);
    loop {
        let mut line = Vec::new();
        let mut bounded = (&mut errors).take(LONGEST_COMPLAINT as u64);
        if bounded.read_until(b'\n', &mut line).await.unwrap_or(0) == 0 {
            return best;
        }
        let is_tail =
            std::mem::replace(&mut overlong, bounded.limit() == 0 && !line.ends_with(b"\n"));
        let line = String::from_utf8_lossy(line.trim_ascii());
        let is_error = line.contains("Error") || line.contains("Exception");
        if !is_tail && !overlong && !line.is_empty() && (is_error || !names_error) {
            (best, names_error) = (line.into_owned(), is_error);
        }
    }
}

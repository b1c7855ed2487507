//! Servers on loopback that never outlive the test that started them.

use std::fs::{self, File};

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

/// Runs its arguments until its input closes, which happens even if the test is killed.
const WATCHDOG: &str = r#"
trap '' INT TERM
exec 3<&0
"$@" </dev/null & server=$!
{ read -r _ <&3; kill -9 $server; } & reader=$!
wait $server
kill -9 $reader 2>/dev/null
"#;

/// A running server, which is killed when this value is dropped.
pub struct Daemon {
    watchdog: Child,
    log: PathBuf,
}

impl Daemon {
    pub fn start(command: &Command, log: &Path) -> Result<Self> {
        let output = File::create(log)?;
        let watchdog = Command::new("sh")
            .args(["-c", WATCHDOG, "sh"])
            .arg(command.get_program())
            .args(command.get_args())
            .stdin(Stdio::piped())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        Ok(Daemon {
            watchdog,
            log: log.to_owned(),
        })
    }

    pub fn wait_until_ready(&mut self, mut probe: impl FnMut() -> Result<bool>) -> Result<()> {
        let mut has_exited = false;
        let waited = wait_until("a server to start", || {
            has_exited = self.watchdog.try_wait()?.is_some();
            Ok(has_exited || probe()?)
        });
        let outcome = if has_exited {
            Err(anyhow!("a server has exited"))
        } else {
            waited
        };
        outcome.with_context(|| {
            let log = fs::read_to_string(&self.log).unwrap_or_default();
            let lines: Vec<&str> = log.lines().collect();
            format!(
                "{} ends with:\n{}",
                self.log.display(),
                lines[lines.len().saturating_sub(10)..].join("\n")
            )
        })
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Waiting closes the watchdog's input first.
        let _ = self.watchdog.wait();
    }
}

/// Polls until `probe` says yes. An error counts as "not yet". The bound only ends a hung test.
pub fn wait_until(what: &str, mut probe: impl FnMut() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(240);
    let mut pause = Duration::from_millis(20);
    loop {
        match probe() {
            Ok(true) => return Ok(()),
            Ok(false) if Instant::now() > deadline => bail!("gave up waiting for {what}"),
            Err(error) if Instant::now() > deadline => {
                return Err(error.context(format!("gave up waiting for {what}")));
            }
            _ => std::thread::sleep(pause),
        }
        pause = (pause * 2).min(Duration::from_millis(500));
    }
}

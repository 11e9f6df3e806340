//! What arh knows of each coding agent's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::briefing::{AGENTS_FILE, PROGRAM_FILE, TASK_FILE};

/// A `try` of a slow codec outlasts the clients' own limits.
const MCP_TIMEOUT_S: u64 = 1800;
const CLAUDE_TOOLS: &str = "Bash,Read,Edit,Write,Glob,Grep,WebFetch,WebSearch,mcp__arh";

/// Each is named as its program is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Preset {
    Codex,
    Claude,
    Gemini,
    Opencode,
    Aider,
}

/// Where a CLI keeps its sign-in and its sessions.
pub enum State {
    /// Made if it is missing, since a confined CLI could not make it.
    Folder(PathBuf),
    File(PathBuf),
}

impl Preset {
    /// The words after the program's name. It then works unasked and without its own sandbox, which cannot mount
    /// inside a Landlock domain. `arh` is the turn's own command.
    pub(super) fn arguments(self, arh: &Path) -> Vec<OsString> {
        let arh = arh.to_string_lossy();
        let words = |words: &[&str]| words.iter().map(OsString::from).collect();
        match self {
            Self::Codex => {
                let command = toml::Value::from(&*arh);
                let server = format!(
                    "mcp_servers.arh={{command={command},args=['mcp'],tool_timeout_sec={MCP_TIMEOUT_S}}}"
                );
                let unasked = "--dangerously-bypass-approvals-and-sandbox";
                // A login shell would set PATH anew.
                let same_path = "allow_login_shell=false";
                words(&["exec", "--json", unasked, "--skip-git-repo-check", "-c", same_path, "-c", &server])
            }
            // It refuses to bypass its permissions as root, so the tools are allowed by name.
            Self::Claude => words(&[
                "--print",
                "--verbose",
                "--output-format=stream-json",
                "--permission-mode=acceptEdits",
                &format!("--allowedTools={CLAUDE_TOOLS}"),
                &format!("--settings={}", json!({"sandbox": {"enabled": false}})),
                &format!(
                    "--mcp-config={}",
                    json!({"mcpServers": {"arh": {"command": arh, "args": ["mcp"]}}})
                ),
            ]),
            Self::Gemini => words(&["--approval-mode=yolo", "--skip-trust", "--output-format=stream-json"]),
            Self::Opencode => words(&["run", "--format=json", &format!("Do the task in {TASK_FILE}.")]),
            // It runs no shell command unasked, but for its test.
            Self::Aider => words(&[
                "--yes-always",
                "--no-pretty",
                "--no-check-update",
                "--no-auto-commits",
                "--no-auto-lint",
                "--auto-test",
                "--test-cmd=arh try",
                &format!("--read={AGENTS_FILE}"),
                &format!("--read={PROGRAM_FILE}"),
                &format!("--message-file={TASK_FILE}"),
            ]),
        }
    }

    pub(super) fn environment(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Gemini => &[("GEMINI_SANDBOX", "false")],
            Self::Opencode => &[("OPENCODE_PERMISSION", r#"{"*":"allow"}"#)],
            Self::Codex | Self::Claude | Self::Aider => &[],
        }
    }

    pub(super) fn state(self) -> Vec<State> {
        let home = std::env::home_dir().unwrap_or_default();
        let folder = |variable: &str, usual: &str| {
            let named = std::env::var_os(variable).filter(|path| !path.is_empty());
            named.map_or_else(|| home.join(usual), PathBuf::from)
        };
        match self {
            Self::Codex => vec![State::Folder(folder("CODEX_HOME", ".codex"))],
            Self::Claude => {
                vec![
                    State::Folder(folder("CLAUDE_CONFIG_DIR", ".claude")),
                    State::File(home.join(".claude.json")),
                ]
            }
            Self::Gemini => vec![State::Folder(folder("GEMINI_CLI_HOME", "").join(".gemini"))],
            Self::Opencode => {
                let bases = [
                    ("XDG_DATA_HOME", ".local/share"),
                    ("XDG_STATE_HOME", ".local/state"),
                    ("XDG_CONFIG_HOME", ".config"),
                ];
                bases.map(|(variable, usual)| State::Folder(folder(variable, usual).join("opencode"))).into()
            }
            Self::Aider => vec![State::Folder(home.join(".aider"))],
        }
    }
}

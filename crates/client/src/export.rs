//! A winner as files that need no arh, and the line of incumbents as a git repository.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use arh_api::{Client, EntryId, Error, KeptFile, Result, Summary};
use arh_contract::digest::sha256_of_reader;
use arh_contract::text::commas;
use arh_contract::tree::FOLDER;
use arh_contract::{OrHost, Watch};
use arh_engine::Challenge;
use arh_grader::write_atomically;
use arh_harness::{Variant, rebuild_script};
use arh_sandbox::Blob;

use crate::files::kept_file;

const README: &str = "\
| File | What it is |
|---|---|
| `compress`, `decompress` | Static programs for x86-64-v3 Linux: `./compress < FILE > PACKED`, `./decompress < PACKED > FILE` |
| `archive` | The scored archive; `./decompress < archive` writes the corpus. For a folder it is a tar with one archive for each file |
| `src/` | The sources |
| `rebuild.sh` | Builds `src/` again and checks that the programs are the same, byte for byte |
| `result.json`, `audit.json`, `entry.json` | The score, the audit that the gate saw, and the entry |
| `SHA256SUMS` | For `sha256sum -c SHA256SUMS` |
";

/// Writes entry `id` to `folder`, which must be new or empty.
pub fn export(
    client: &dyn Client,
    challenge: &Challenge,
    id: EntryId,
    folder: &Path,
    watch: &dyn Watch,
) -> Result<()> {
    let entry = client.show(id)?;
    let archive = kept_file(client, id, KeptFile::Archive)?;
    let decompressor = kept_file(client, id, KeptFile::Decompress)?;
    let tree = client.sources(Some(id))?.tree;
    let programs = challenge.build(&tree, &Variant::default(), watch)?;
    if programs.decompress.sha256().or_host("hash a program")?
        != decompressor.sha256().or_host("hash a program")?
    {
        return Err(Error::Conflict(format!(
            "entry {id} was built under other rules than this arh's, so it cannot be built again"
        )));
    }
    let name = &challenge.config.project.name;
    let score = entry.summary.score.map(|score| format!(": {} {}", commas(score), entry.metric.unit()));
    let texts = [
        ("README.md", format!("# Entry {id} of {name}{}\n\n{README}", score.unwrap_or_default())),
        ("result.json", format!("{:#}\n", serde_json::json!(entry.result))),
        ("audit.json", format!("{:#}\n", serde_json::json!(entry.audit))),
        ("entry.json", format!("{:#}\n", serde_json::json!(entry.summary))),
        ("rebuild.sh", rebuild_script(&tree)?),
    ];
    fill_new(folder, |staging| {
        tree.write(&staging.join(FOLDER))?;
        let mut files = BTreeMap::from([
            ("archive", archive),
            ("compress", programs.compress),
            ("decompress", decompressor),
        ]);
        for (name, text) in &texts {
            files.insert(name, Blob::from_bytes(text.as_bytes())?);
        }
        for (name, file) in &files {
            let runs = name.ends_with("compress") || name.ends_with(".sh");
            write_atomically(&staging.join(name), file.open()?, if runs { 0o777 } else { 0o666 })?;
        }
        let paths = files
            .keys()
            .map(|name| name.to_string())
            .chain(tree.files().keys().map(|path| format!("{FOLDER}/{path}")));
        let line = |path: String| {
            Ok(format!("{}  {path}\n", sha256_of_reader(fs::File::open(staging.join(&path))?)?))
        };
        fs::write(staging.join("SHA256SUMS"), paths.map(line).collect::<io::Result<String>>()?)
    })
}

/// Writes one commit for each incumbent, up to `last`. Gives how many.
pub fn export_git(client: &dyn Client, last: EntryId, folder: &Path) -> Result<usize> {
    let mut line = client.incumbents()?;
    let Some(place) = line.iter().position(|entry| entry.id == last) else {
        return Err(Error::Conflict(format!("entry {last} is not in the line of incumbents")));
    };
    line.truncate(place + 1);
    fill_new(folder, |staging| {
        let git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            command
                .arg("--git-dir=.git")
                .args(arguments)
                .current_dir(staging)
                .env("GIT_WORK_TREE", ".")
                .env_remove("GIT_INDEX_FILE");
            command.stdin(Stdio::piped()).spawn().map_err(|error| io::Error::other(format!("git: {error}")))
        };
        let finish = |mut git: std::process::Child| {
            git.wait()?.success().then_some(()).ok_or_else(|| io::Error::other("git failed"))
        };
        finish(git(&["init", "--quiet", "--initial-branch=main"])?)?;
        let mut import = git(&["fast-import", "--quiet"])?;
        let mut stream = io::BufWriter::new(import.stdin.take().expect("it was piped"));
        line.iter().try_for_each(|entry| write_commit(client, entry, &mut stream))?;
        drop(stream.into_inner()?);
        finish(import)?;
        finish(git(&["reset", "--quiet", "--hard"])?)
    })?;
    Ok(line.len())
}

/// In git's fast-import format, which counts the bytes of all free text.
fn write_commit(client: &dyn Client, entry: &Summary, stream: &mut impl Write) -> io::Result<()> {
    let note = if entry.note.is_empty() { format!("Entry {}", entry.id) } else { entry.note.clone() };
    let mut message =
        format!("{note}\n\nEntry: {}\nTotal-bytes: {}\n", entry.id, entry.total_bytes.unwrap_or_default());
    if entry.score != entry.total_bytes {
        message += &format!("Score: {}\n", entry.score.unwrap_or_default());
    }
    let author = entry.author.replace(['<', '>', '\n'], "");
    write!(
        stream,
        "commit refs/heads/main\ncommitter {author} <> {} +0000\n",
        entry.submitted_at.as_second()
    )?;
    write!(stream, "data {}\n{message}\ndeleteall\n", message.len())?;
    for (path, content) in client.sources(Some(entry.id)).map_err(io::Error::other)?.tree.files() {
        write!(stream, "M 100644 inline {FOLDER}/{path}\ndata {}\n", content.len())?;
        stream.write_all(content)?;
        writeln!(stream)?;
    }
    Ok(())
}

/// A failure leaves the folder empty, so that no half of an export can be taken for the whole.
fn fill_new(folder: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let writing = format!("write to {}", folder.display());
    fs::create_dir_all(folder).or_host(&writing)?;
    if fs::read_dir(folder).or_host(&writing)?.next().is_some() {
        return Err(Error::Usage(format!("{} is not empty; name a new folder", folder.display())));
    }
    let filled = fill(folder);
    if filled.is_err() {
        let _ = fs::remove_dir_all(folder).and_then(|()| fs::create_dir(folder));
    }
    Ok(filled.or_host(writing)?)
}

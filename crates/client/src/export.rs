//! A winner as files that need no arh, and the line of incumbents as a git repository.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use arh_api::{Client, EntryId, EntryView, Error, KeptFile, Result, Status, Summary};
use arh_contract::digest::sha256;
use arh_contract::text::commas;
use arh_contract::tree::FOLDER;
use arh_contract::{OrHost, Watch};
use arh_grader::write_atomically;
use arh_harness::{MODEL_FILE, rebuild_script};
use arh_pack::{Bundle, DECOMPRESSORS_FOLDER, Direction};
use arh_sandbox::Blob;

use crate::codec::EntryCodec;
use crate::files::{kept_decompressor, kept_file};
use crate::session::Session;

const README: &str = "\
| File | What it is |
|---|---|
| `compress`, `decompress` | Use them like zstd: `./compress FILE`, `./decompress FILE.arh`, or in a pipe. They check every block. They need x86-64-v3 Linux 5.13 with Landlock, and nothing else |
| `decompressors/` | Every incumbent's, for archives made with `--thin` |
| `scored/compress`, `scored/decompress` | The bare programs that were scored. They check nothing and are not confined, so do not trust data to them |
| `scored/archive` | The scored archive; `scored/decompress < scored/archive` writes the corpus. For a folder it is a tar with one archive for each file |
| `src/` | The sources |
| `rebuild.sh` | Builds `src/` again and checks that the programs are those in `scored/`, byte for byte |
| `result.json`, `audit.json`, `entry.json` | The score, the audit that the gate saw, and the entry |
| `SHA256SUMS` | For `sha256sum -c SHA256SUMS` |
";

/// Writes `entry` to `folder`, which must be new or empty. `tool` is the executable of `arh_pack::tool`.
///
/// Gives what a user must know before relying on it.
pub fn export(
    session: &Session,
    entry: &EntryView,
    folder: &Path,
    tool: &[u8],
    watch: &dyn Watch,
) -> Result<Vec<String>> {
    let client = &*session.client;
    let id = entry.summary.id;
    let archive = kept_file(client, id, KeptFile::Archive)?;
    let built = session.codec(entry, watch)?;
    let warnings = warnings(entry, &built);
    let EntryCodec { codec, tree, model } = built;

    let mut programs = BTreeMap::from([
        ("scored/compress".to_owned(), codec.compressor().clone()),
        ("scored/decompress".to_owned(), codec.decompressor().clone()),
        ("rebuild.sh".to_owned(), hold(rebuild_script(&tree, session.challenge.config.metric.format)?)?),
    ]);
    for (name, direction) in [("compress", Direction::Pack), ("decompress", Direction::Unpack)] {
        let bundle = Bundle { codec: codec.clone(), direction };
        programs.insert(name.into(), bundle.append_to(tool).or_host("make the export's programs")?);
    }

    let mut notes = String::new();
    if codec.writes_gzip() {
        programs.remove("scored/decompress");
        notes += "This codec writes gzip. `./compress FILE` makes an ordinary FILE.gz, and `gzip -d` stands for `scored/decompress`.\n\n";
    }
    let name = &session.challenge.config.project.name;
    let score = entry.summary.score.map(|score| format!(": {} {}", commas(score), entry.metric.unit()));
    let title = format!("Entry {id} of {name}{}", score.unwrap_or_default());
    notes.extend(warnings.iter().map(|warning| format!("Warning: {warning}.\n\n")));
    let mut files = BTreeMap::from([
        ("scored/archive".to_owned(), archive),
        ("README.md".to_owned(), hold(format!("# {title}\n\n{notes}{README}"))?),
        ("result.json".to_owned(), hold(format!("{:#}\n", serde_json::json!(entry.result)))?),
        ("audit.json".to_owned(), hold(format!("{:#}\n", serde_json::json!(entry.audit)))?),
        ("entry.json".to_owned(), hold(format!("{:#}\n", serde_json::json!(entry.summary)))?),
    ]);
    files.extend(model.map(|model| (MODEL_FILE.to_owned(), model)));
    let decompressors = client.decompressors()?;

    fill_new(folder, |staging| {
        let mut sums = BTreeMap::new();
        let mut write = |path: &str, file: &Blob, mode| {
            sums.insert(path.to_owned(), file.sha256()?);
            let path = staging.join(path);
            fs::create_dir_all(path.with_file_name(""))?;
            write_atomically(&path, file.open()?, mode)
        };
        programs.iter().try_for_each(|(path, program)| write(path, program, 0o777))?;
        files.iter().try_for_each(|(path, file)| write(path, file, 0o666))?;
        for sha256 in &decompressors {
            let decompressor = kept_decompressor(client, sha256).map_err(io::Error::other)?;
            // Named by our own hash of it, so that a server chooses no path.
            write(&format!("{DECOMPRESSORS_FOLDER}/{}", decompressor.sha256()?), &decompressor, 0o666)?;
        }
        tree.write(&staging.join(FOLDER))?;
        sums.extend(tree.files().iter().map(|(path, content)| (format!("{FOLDER}/{path}"), sha256(content))));
        let lines: String = sums.iter().map(|(path, sha256)| format!("{sha256}  {path}\n")).collect();
        fs::write(staging.join("SHA256SUMS"), lines)
    })?;
    Ok(warnings)
}

fn hold(text: String) -> Result<Blob> {
    Ok(Blob::from_bytes(text.as_bytes()).or_host("hold a file")?)
}

fn warnings(entry: &EntryView, built: &EntryCodec) -> Vec<String> {
    let Summary { id, status, .. } = entry.summary;
    let mut warnings = Vec::new();
    if status != Status::Accepted {
        warnings.push(format!("entry {id} is not accepted; it is {status}"));
    }
    warnings.extend(built.codec.profile.why_unused());
    if built.model.is_some() {
        warnings.push(format!(
            "the programs and {MODEL_FILE} hold a trained model, and so pieces of the public files"
        ));
    }
    warnings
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

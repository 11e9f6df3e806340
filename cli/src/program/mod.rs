//! A challenge's PROGRAM.md. The repository's own is enwik8's, and the template of all others: the sections that
//! depend on the rules are written anew, and the rest are copied.

mod aims;
mod rules;

use std::fs;

use arh_contract::config::Format;
use arh_contract::digest::sha256;
use arh_contract::{Config, HostError, OrHost};
use arh_engine::Challenge;
use arh_engine::peers::FirstLook;
use arh_grader::write_atomically;

const TEMPLATE: &str = include_str!("../../templates/PROGRAM.md");
const FILE_NAME: &str = "PROGRAM.md";
/// The hash of the page as arh wrote it, which tells whether the owner has edited it.
const HASH_PATH: &str = ".arh/program.sha256";
const BEFORE_HEADING: &str = "\n## ";

/// For a challenge that has no PROGRAM.md.
pub fn without_peers(config: &Config) -> String {
    page(config, None)
}

/// Writes the page, unless the one that is there is the owner's.
pub fn renew(challenge: &Challenge, peers: Option<&FirstLook>) -> Result<(), HostError> {
    let path = challenge.root.join(FILE_NAME);
    let hash_path = challenge.root.join(HASH_PATH);
    if let Ok(there) = fs::read(&path)
        && fs::read_to_string(&hash_path).ok() != Some(sha256(&there))
    {
        return Ok(());
    }
    let text = page(&challenge.config, peers);
    write_atomically(&path, text.as_bytes(), 0o666).or_host(format_args!("write {}", path.display()))?;
    // A participant's copy has no `.arh/`. Without the hash, the page is only never renewed.
    let _ = fs::write(hash_path, sha256(text.as_bytes()));
    Ok(())
}

fn page(config: &Config, peers: Option<&FirstLook>) -> String {
    let mut page = rules::task(config);
    for section in TEMPLATE.split(BEFORE_HEADING).skip(1) {
        let (heading, copied) = section.split_once("\n\n").expect("a section has a body");
        let body = match heading {
            "Sizes to aim at" => aims::sizes(config, peers),
            "The caps" => rules::caps(config),
            "The gate" => rules::gate(config),
            "The two programs" if config.metric.format == Format::Gzip => {
                page += &format!("{BEFORE_HEADING}The program\n\n{}", rules::gzip_program(copied));
                continue;
            }
            _ => copied.into(),
        };
        page += &format!("{BEFORE_HEADING}{heading}\n\n{body}");
    }
    page
}

//! Files that a trained codec has not seen. On those that it has, the setting that learns most by heart would win.

use arh_contract::config::CorpusPin;
use arh_contract::{HostError, OrHost};
use arh_engine::Challenge;
use arh_grader::{Dataset, write_new};
use arh_harness::scratch::Scratch;
use arh_sandbox::reopen;

const ONE_FILE_IN: usize = 5;
const COPYING: &str = "copy the public files to the temporary folder";

/// The public files, in two parts.
pub struct Unseen {
    /// The same rules, with only the other public files to train on.
    pub challenge: Challenge,
    pub files: Dataset,
    _copies: Scratch,
}

impl Unseen {
    /// Sets every fifth file aside, or the last of fewer. `None` for a single file.
    pub fn split(challenge: &Challenge, public: &Dataset) -> Result<Option<Self>, HostError> {
        let count = public.items().len();
        if count < 2 {
            return Ok(None);
        }
        let copies = Scratch::new().or_host(COPYING)?;
        let folder = copies.path().join("seen");
        let mut unseen = Vec::new();
        for (number, item) in (1usize..).zip(public.items()) {
            if number.is_multiple_of(ONE_FILE_IN.min(count)) {
                unseen.push(item.clone());
            } else {
                let content = reopen(item.open()?.file()).or_host(COPYING)?;
                write_new(&folder.join(item.name()), content).or_host(COPYING)?;
            }
        }
        let seen = Dataset::open(&folder)?;
        let mut challenge = challenge.clone();
        let pin = &mut challenge.config.corpus;
        *pin =
            CorpusPin { path: Some(folder), bytes: seen.size(), sha256: seen.sha256().into(), ..pin.clone() };
        Ok(Some(Self { challenge, files: Dataset::of_items(public.name(), unseen), _copies: copies }))
    }
}

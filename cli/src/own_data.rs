//! The data that `init` pins a challenge to, in place of enwik8.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use arh_contract::speed::{Floor, figure, highest_measurable};
use arh_contract::{OrHost, Side};
use arh_engine::private::{HELD_OUT_PATH, REST_PATH, record_origins};
use arh_grader::{Corpus, Dataset};

use crate::exit::Stop;
use crate::intake::{Intake, check_apart, set_aside};

/// It reads from the [`Intake`]'s copies, so that must outlive it.
pub struct OwnData {
    pub public: Dataset,
    pub held_out: Option<Dataset>,
    /// The file of which `public` is only the start.
    pub sliced: Option<Corpus>,
    /// The user's own paths that hold more than is public.
    origins: Vec<PathBuf>,
}

impl From<Dataset> for OwnData {
    fn from(public: Dataset) -> Self {
        Self { public, held_out: None, sliced: None, origins: Vec::new() }
    }
}

impl OwnData {
    /// Without `held_out`, a fifth of a folder is set aside.
    pub fn take(
        intake: &Intake,
        corpus: &Path,
        held_out: Option<&Path>,
        slice: Option<u64>,
    ) -> Result<Self, Stop> {
        if slice.is_some() && corpus.is_dir() {
            return Err(Stop::usage(
                "--slice takes the start of one file; of a folder, use a part of its files",
            ));
        }
        let mut data = Self::from(intake.take(corpus, "public")?);
        if let (Some(bytes), Some(whole)) = (slice, data.public.single_file()?)
            && bytes < whole.size()
        {
            data.public = whole.prefix(bytes)?.into();
            data.sliced = Some(whole);
            data.origins.push(corpus.into());
        }
        check_not_empty(&data.public, corpus)?;
        if let Some(path) = held_out {
            let named = intake.take(path, "held-out")?;
            check_not_empty(&named, path)?;
            check_apart(&data.public, &named)?;
            data.held_out = Some(named);
            data.origins.push(path.into());
        } else if data.public.is_folder() {
            let (public, fifth) = set_aside(&data.public, intake.ui)?;
            data.public = public;
            data.held_out = Some(fifth);
            data.origins.push(corpus.into());
        }
        Ok(data)
    }

    /// Refuses a floor at which the work on a set would be lost in the noise of its launches.
    pub fn check_measurable(&self, floors: &[(Side, Floor)]) -> Result<(), Stop> {
        let sets = [&self.public].into_iter().chain(&self.held_out);
        let highest =
            sets.map(|set| highest_measurable(set.size(), set.items().len())).fold(f64::MAX, f64::min);
        match floors.iter().find(|(_, floor)| f64::from(*floor) > highest) {
            Some((side, _)) => Err(Stop::usage(format!(
                "these files are too small to measure a speed over {} MB/s; lower --min-{side}-mb-s, or use larger files",
                figure(highest)
            ))),
            None => Ok(()),
        }
    }

    /// From the challenge's folder.
    pub fn public_path(&self) -> PathBuf {
        Path::new("data").join(self.public.name())
    }

    /// Copies it into the challenge in `root`, where a log cannot grow.
    pub fn store(&self, root: &Path) -> Result<(), Stop> {
        copy(&self.public, &root.join(self.public_path()))?;
        if let Some(held_out) = &self.held_out {
            copy(held_out, &root.join(HELD_OUT_PATH))?;
            protect(&root.join(HELD_OUT_PATH))?;
        }
        if let Some(whole) = &self.sliced {
            arh_audit::keep_rest(whole.file(), self.public.size(), &root.join(REST_PATH))
                .or_host("keep pieces of the rest of the file")?;
            protect(&root.join(REST_PATH))?;
        }
        if !self.origins.is_empty() {
            // A pipe has no path, and holds nothing any more.
            let origins: Vec<_> = self.origins.iter().filter_map(|path| path.canonicalize().ok()).collect();
            record_origins(root, &origins).or_host("note where the private files came from")?;
        }
        Ok(())
    }
}

fn check_not_empty(dataset: &Dataset, path: &Path) -> Result<(), Stop> {
    if dataset.size() == 0 {
        return Err(Stop::usage(format!("{} is empty, so there is nothing to compress", path.display())));
    }
    Ok(())
}

fn copy(dataset: &Dataset, path: &Path) -> Result<(), Stop> {
    if !path.exists() {
        return Ok(dataset.copy_to(path)?);
    }
    if Dataset::open(path).is_ok_and(|there| there.sha256() == dataset.sha256()) {
        return Ok(());
    }
    Err(Stop::usage(format!("{} is in the way of the corpus's copy; move it", path.display())))
}

/// Leaves it to its owner alone.
fn protect(path: &Path) -> Result<(), Stop> {
    let mode = fs::Permissions::from_mode(if path.is_dir() { 0o700 } else { 0o600 });
    Ok(fs::set_permissions(path, mode).or_host(format_args!("protect {}", path.display()))?)
}

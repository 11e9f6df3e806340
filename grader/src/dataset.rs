//! The data of a challenge: the files of a folder, or one file.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use arh_contract::HostError;
use arh_contract::digest::sha256_of_parts;

use crate::corpus::Corpus;
use crate::item::Item;
use crate::listing::Listing;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Dataset {
    name: String,
    items: Arc<[Item]>,
    size: u64,
    sha256: String,
    is_folder: bool,
}

impl From<Corpus> for Dataset {
    fn from(file: Corpus) -> Self {
        Self {
            name: file.name().into(),
            size: file.size(),
            sha256: file.sha256().into(),
            is_folder: false,
            items: [Item::new(file.name().to_owned(), file)].into(),
        }
    }
}

impl Dataset {
    /// A folder, or whatever [`Corpus::open`] takes. It reads every file once.
    pub fn open(path: &Path) -> Result<Self, HostError> {
        if !path.is_dir() {
            return Corpus::open(path).map(Self::from);
        }
        let folder: Arc<Path> = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into();
        let names = Listing::of(path)?.names;
        let items = names.into_iter().map(|name| Item::in_folder(&folder, name)).collect::<Result<_, _>>()?;
        Ok(Self::of_items(folder.file_name().unwrap_or_default().to_string_lossy(), items))
    }

    /// What a folder of just these files would be, such as a part of another.
    pub fn of_items(name: impl Into<String>, mut items: Vec<Item>) -> Self {
        items.sort_by(|one, other| one.name().as_os_str().cmp(other.name().as_os_str()));
        let parts =
            items.iter().flat_map(|item| [item.name().as_os_str().as_bytes(), item.sha256().as_bytes()]);
        Self {
            name: name.into(),
            size: items.iter().map(Item::size).sum(),
            sha256: sha256_of_parts(parts),
            is_folder: true,
            items: items.into(),
        }
    }

    pub(crate) fn named(self, name: &str) -> Result<Self, HostError> {
        Ok(match self.single_file()? {
            Some(file) => file.named(name).into(),
            None => Self { name: name.into(), ..self },
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// In the order of their names' bytes.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Of all items together.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The pin: one file's own hash, or for a folder a hash of each item's name and hash.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// True even for a folder of one file.
    pub fn is_folder(&self) -> bool {
        self.is_folder
    }

    /// `None` for a folder.
    pub fn single_file(&self) -> Result<Option<Corpus>, HostError> {
        if self.is_folder { Ok(None) } else { self.items[0].open().map(Some) }
    }

    /// A log that grows during a run makes any verdict on it wrong, and that is not the submission's fault.
    pub fn check_unchanged(&self) -> Result<(), HostError> {
        self.items.iter().try_for_each(Item::check_unchanged)
    }
}

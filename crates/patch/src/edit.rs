//! What is done to one file, whichever format said it.

use crate::text::Line;

#[derive(Debug)]
pub struct Edit<'a> {
    pub start: Line<'a>,
    pub format: Format,
    pub action: Action,
    /// The old and the new name, with any folders that a diff tool put first. A lone name stands twice.
    pub names: [String; 2],
    /// Those folders, where the header shows them.
    pub prefixes: Option<[String; 2]>,
    /// The starts of git's ids for the old and the new content.
    pub ids: Option<[&'a [u8]; 2]>,
    /// Its names have dates or revisions, so a program wrote it.
    pub is_dated: bool,
    pub starts_commit: bool,
    pub body: Body<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Git,
    Unified,
    BeginPatch,
    SearchReplace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Change,
    Create,
    Delete,
    Rename,
    Copy,
}

#[derive(Debug)]
pub enum Body<'a> {
    Hunks(Vec<Hunk<'a>>),
    Binary(Vec<&'a [u8]>),
}

#[derive(Debug)]
pub struct Hunk<'a> {
    pub header: Line<'a>,
    pub place: Place<'a>,
    /// How many old and new lines its header promises.
    pub counts: Option<[usize; 2]>,
    pub lines: Vec<HunkLine<'a>>,
}

/// What a hunk says of its place, besides its old lines.
#[derive(Debug)]
pub enum Place<'a> {
    Unstated,
    /// The index in the old file at which it starts.
    Stated(usize),
    /// After the hunk before it, and after each of these lines in turn.
    After(Vec<&'a [u8]>),
    AtEnd,
}

#[derive(Clone, Copy, Debug)]
pub struct HunkLine<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    /// Marked with `\ No newline at end of file`.
    pub unended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Context,
    Removed,
    Added,
}

impl<'a> Edit<'a> {
    pub fn new(start: Line<'a>, format: Format, action: Action, name: String) -> Self {
        Self {
            start,
            format,
            action,
            names: [name.clone(), name],
            prefixes: None,
            ids: None,
            is_dated: false,
            starts_commit: false,
            body: Body::Hunks(Vec::new()),
        }
    }

    pub fn hunks(&self) -> &[Hunk<'a>] {
        match &self.body {
            Body::Hunks(hunks) => hunks,
            Body::Binary(_) => &[],
        }
    }

    pub fn is_diff(&self) -> bool {
        matches!(self.format, Format::Git | Format::Unified)
    }
}

impl<'a> Hunk<'a> {
    pub fn old_lines(&self) -> impl Iterator<Item = &HunkLine<'a>> {
        self.lines.iter().filter(|line| line.kind != Kind::Added)
    }

    /// How many old and new lines it has.
    pub fn lengths(&self) -> [usize; 2] {
        [Kind::Added, Kind::Removed].map(|other| self.lines.iter().filter(|line| line.kind != other).count())
    }

    pub fn is_counted_right(&self) -> bool {
        self.counts == Some(self.lengths())
    }

    pub fn changes_nothing(&self) -> bool {
        self.lines.iter().all(|line| line.kind == Kind::Context)
    }
}

impl<'a> HunkLine<'a> {
    pub fn new(kind: Kind, text: &'a [u8]) -> Self {
        Self { kind, text, unended: false }
    }

    /// A line that starts with its sign. A blank line may have lost its space.
    pub fn signed(text: &'a [u8]) -> Option<Self> {
        match text {
            [b'+', text @ ..] => Some(Self::new(Kind::Added, text)),
            [b'-', text @ ..] => Some(Self::new(Kind::Removed, text)),
            [b' ', text @ ..] => Some(Self::new(Kind::Context, text)),
            [] | b"\r" => Some(Self::new(Kind::Context, text)),
            _ => None,
        }
    }
}

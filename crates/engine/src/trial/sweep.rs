//! The settings of macros that a trial builds with.

const MAX_SETTINGS: usize = 256;

/// Each combination of macros' values, as `NAME=VALUE` lists.
#[derive(Clone, Debug)]
pub struct Sweep(Vec<Vec<String>>);

impl Sweep {
    /// Each axis is `NAME` or `NAME=a,b,c`.
    pub fn new(axes: &[String]) -> Result<Self, String> {
        let mut settings = vec![Vec::new()];
        for axis in axes {
            let (name, values) = axis.split_once('=').unwrap_or((axis, "1"));
            let is_identifier = !name.starts_with(|first: char| first.is_ascii_digit())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            if name.is_empty() || !is_identifier || values.split(',').any(str::is_empty) {
                return Err(format!("{axis:?} should look like NAME=1,2,3"));
            }
            if settings.len() * values.split(',').count() > MAX_SETTINGS {
                return Err(format!("a sweep may have at most {MAX_SETTINGS} settings"));
            }
            let extend = |setting: Vec<String>| {
                values.split(',').map(move |value| [&setting[..], &[format!("{name}={value}")]].concat())
            };
            settings = settings.into_iter().flat_map(extend).collect();
        }
        Ok(Self(settings))
    }

    /// The sources as they are, and then one macro changed at a time.
    pub fn one_at_a_time(axes: &[String]) -> Result<Self, String> {
        let alone = axes.chunks(1).map(Self::new).collect::<Result<Vec<_>, _>>()?;
        Ok(Self([Vec::new()].into_iter().chain(alone.into_iter().flat_map(|sweep| sweep.0)).collect()))
    }

    pub(super) fn settings(&self) -> &[Vec<String>] {
        &self.0
    }
}

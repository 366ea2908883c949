use std::fmt;
use std::ops::Deref;

/// One way in which a value breaks its schema. It never repeats the value, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub(crate) pointer: String,
    pub(crate) keyword: &'static str,
    pub(crate) message: String,
}

impl Issue {
    /// An issue with the value itself; [`Self::inside`] places it.
    #[doc(hidden)]
    pub fn new(keyword: &'static str, message: impl Into<String>) -> Self {
        Self {
            pointer: String::new(),
            keyword,
            message: message.into(),
        }
    }

    /// An issue at `pointer`.
    #[doc(hidden)]
    pub fn at(
        pointer: impl Into<String>,
        keyword: &'static str,
        message: impl Into<String>,
    ) -> Self {
        Self {
            pointer: pointer.into(),
            keyword,
            message: message.into(),
        }
    }

    /// The same issue, as the container that holds the value under `segment` sees it.
    #[doc(hidden)]
    #[must_use]
    pub fn inside(mut self, segment: &str) -> Self {
        self.pointer = format!("/{}{}", escape_segment(segment), self.pointer);
        self
    }

    /// Where it is, as an RFC 6901 pointer: `/packages/0/budget`. A missing member is named too.
    pub fn pointer(&self) -> &str {
        &self.pointer
    }

    /// The pointer as AdCP's `field` spells it: `packages[0].budget`.
    pub fn field(&self) -> String {
        let mut field = String::new();
        for segment in self.pointer.split('/').skip(1) {
            if !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit()) {
                field.extend(["[", segment, "]"]);
            } else {
                let dot = if field.is_empty() { "" } else { "." };
                field.extend([dot, &segment.replace("~1", "/").replace("~0", "~")]);
            }
        }
        field
    }

    /// The JSON Schema keyword that is broken: `minimum`.
    pub fn keyword(&self) -> &'static str {
        self.keyword
    }

    /// What the value should be: `must be at least 0`.
    pub fn message(&self) -> &str {
        &self.message
    }
}

pub(crate) fn escape_segment(segment: &str) -> String {
    segment.replace('~', "~0").replace('/', "~1")
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.pointer.is_empty() {
            return f.write_str(&self.message);
        }
        // Member names are the sender's text, and must not break a log line.
        write!(f, "{}: {}", self.pointer.escape_debug(), self.message)
    }
}

impl std::error::Error for Issue {}

/// The issues of one value: at most [`Issues::LIMIT`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issues(pub(crate) Vec<Issue>);

impl Issues {
    /// The search stops after this many, so that a huge broken value is refused quickly.
    pub const LIMIT: usize = 200;
}

impl From<Issue> for Issues {
    fn from(issue: Issue) -> Self {
        Self(vec![issue])
    }
}

impl FromIterator<Issue> for Issues {
    fn from_iter<I: IntoIterator<Item = Issue>>(issues: I) -> Self {
        Self(issues.into_iter().take(Self::LIMIT).collect())
    }
}

impl Deref for Issues {
    type Target = [Issue];

    fn deref(&self) -> &[Issue] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Issues {
    type Item = &'a Issue;
    type IntoIter = std::slice::Iter<'a, Issue>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl fmt::Display for Issues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 5;
        for (index, issue) in self.iter().take(SHOWN).enumerate() {
            write!(f, "{}{issue}", if index == 0 { "" } else { "; " })?;
        }
        match self.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl std::error::Error for Issues {}

//! What a schema says of a value, as logic.

#[derive(Clone, PartialEq)]
pub(super) enum Clause {
    Is(Fact),
    All(Vec<Clause>),
    Any(Vec<Clause>),
    /// Exactly one holds, or else, with `holds` false, any other number of them.
    One {
        of: Vec<Clause>,
        holds: bool,
    },
}

#[derive(Clone, PartialEq)]
pub(super) struct Fact {
    /// The way to the value, such as `budget.total`. It is empty for the value at hand.
    pub(super) path: String,
    pub(super) quality: Quality,
    pub(super) holds: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Quality {
    Set,
    /// Words that can follow "is" and "must be".
    Words(String),
    /// The same, of a member that may also be left out.
    AbsentOr(String),
}

impl Fact {
    pub(super) fn is_absence(&self) -> bool {
        self.quality == Quality::Set && !self.holds
    }
}

impl Clause {
    pub(super) const ALWAYS: Self = Self::All(Vec::new());
    pub(super) const NEVER: Self = Self::Any(Vec::new());

    pub(super) fn is(path: &str, quality: Quality) -> Self {
        Self::Is(Fact {
            path: path.to_owned(),
            quality,
            holds: true,
        })
    }

    pub(super) fn all(clauses: impl IntoIterator<Item = Self>) -> Self {
        let parts = clauses.into_iter().flat_map(|clause| match clause {
            Self::All(parts) => parts,
            other => vec![other],
        });
        Self::join(parts, Self::All, Self::NEVER)
    }

    pub(super) fn any(clauses: impl IntoIterator<Item = Self>) -> Self {
        let parts = clauses.into_iter().flat_map(|clause| match clause {
            Self::Any(parts) => parts,
            other => vec![other],
        });
        Self::join(parts, Self::Any, Self::ALWAYS)
    }

    pub(super) fn one(clauses: impl Iterator<Item = Self>) -> Self {
        let of: Vec<Self> = clauses.filter(|clause| *clause != Self::NEVER).collect();
        match of.len() {
            0 | 1 => Self::any(of),
            _ => Self::One { of, holds: true },
        }
    }

    /// A part that is `decisive` makes the others irrelevant.
    fn join(
        parts: impl Iterator<Item = Self>,
        joined: fn(Vec<Self>) -> Self,
        decisive: Self,
    ) -> Self {
        let mut distinct = Vec::new();
        for part in parts {
            if part == decisive {
                return decisive;
            } else if !distinct.contains(&part) {
                distinct.push(part);
            }
        }
        match distinct.len() {
            1 => distinct.remove(0),
            _ => joined(distinct),
        }
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Is(fact) => Self::Is(Fact {
                holds: !fact.holds,
                ..fact
            }),
            Self::All(parts) => Self::any(parts.into_iter().map(Self::negated)),
            Self::Any(parts) => Self::all(parts.into_iter().map(Self::negated)),
            Self::One { of, holds } => Self::One { of, holds: !holds },
        }
    }

    /// What holds of the member at `path` when it is there, as a clause that holds without it too.
    pub(super) fn or_absent(self, path: &str) -> Self {
        match self {
            Self::All(parts) => Self::all(parts.into_iter().map(|part| part.or_absent(path))),
            _ if !self.needs_member() && !matches!(self, Self::One { .. }) => self,
            Self::Is(Fact {
                quality: Quality::Words(words),
                path: own,
                ..
            }) if own == path => Self::is(path, Quality::AbsentOr(words)),
            _ => Self::any([self, Self::is(path, Quality::Set).negated()]),
        }
    }

    /// Whether it is false of an absent value: "`a.b` is `1`" is, and "`a.b` is absent" is not.
    pub(super) fn needs_member(&self) -> bool {
        match self {
            Self::Is(fact) => fact.holds != matches!(fact.quality, Quality::AbsentOr(_)),
            Self::All(parts) => parts.iter().any(Self::needs_member),
            Self::Any(parts) | Self::One { of: parts, .. } => parts.iter().all(Self::needs_member),
        }
    }

    /// Reads "not a, or b" as "b when a": the condition, and what it demands.
    pub(super) fn into_implication(self) -> (Self, Self) {
        let is_denial = |part: &Self| matches!(part, Self::Is(fact) if !fact.holds);
        match self {
            Self::Any(parts) if !parts.iter().all(is_denial) => {
                let (denials, rest): (Vec<_>, Vec<_>) = parts.into_iter().partition(is_denial);
                (Self::any(denials).negated(), Self::any(rest))
            }
            other => (Self::ALWAYS, other),
        }
    }

    /// Splits it into clauses that all hold. Facts that differ only in their member stay together.
    pub(super) fn into_parts(self) -> Vec<Self> {
        let Self::All(parts) = self else {
            return vec![self];
        };
        let groups = parts.chunk_by(Self::is_like);
        groups.map(|group| Self::all(group.to_vec())).collect()
    }

    /// Whether both say the same of two members.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Is(a), Self::Is(b)) if a.quality == b.quality && a.holds == b.holds)
    }

    /// The root's members that it speaks of.
    pub(super) fn members(&self) -> Vec<String> {
        let mut members: Vec<String> = match self {
            Self::Is(Fact { path, .. }) => {
                let first = path.split('.').next().filter(|name| !name.is_empty());
                first.map(str::to_owned).into_iter().collect()
            }
            Self::All(parts) | Self::Any(parts) | Self::One { of: parts, .. } => {
                parts.iter().flat_map(Self::members).collect()
            }
        };
        members.sort();
        members.dedup();
        members
    }
}

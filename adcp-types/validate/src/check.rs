//! Whether a value is valid. This is the hot path: it neither allocates nor explains.

use crate::node::{Bound, Check, Node, Rule};
use crate::{Data, Json, Number, Written};

impl Node {
    #[inline]
    pub(crate) fn accepts(&self, json: Json<'_>) -> bool {
        self.types.admits(json) && (self.rules.is_empty() || self.rules_accept(json))
    }

    fn rules_accept(&self, json: Json<'_>) -> bool {
        let missing = match json.data() {
            Data::Object { keys } => !keys,
            Data::Written(written) => return self.accepts_written(written, json),
            _ => 0,
        };
        for rule in &self.rules {
            if rule.guard & missing == 0 && !rule.check.accepts(json) {
                return false;
            }
        }
        true
    }

    /// A reference is followed first, so that all places that refer to a schema share its verdict.
    #[cold]
    fn accepts_written(&self, written: &Written, json: Json<'_>) -> bool {
        match &self.rules[..] {
            [
                Rule {
                    check: Check::Ref(reference),
                    ..
                },
            ] => reference.target().accepts(json),
            _ => written.passes(self),
        }
    }
}

impl Check {
    // Most checks cost less than the call would.
    #[inline(always)]
    pub(crate) fn accepts(&self, json: Json<'_>) -> bool {
        match (self, json.data()) {
            (Self::Ref(reference), _) => reference.target().accepts(json),
            (Self::Values(_, values), _) => json.is_among(values),
            (Self::Union(union), _) => union.accepts(json),
            (Self::Not(node), _) => !node.accepts(json),
            (Self::If(rule), _) if rule.condition.accepts(json) => rule.then.accepts(json),
            (Self::If(rule), _) => rule.otherwise.accepts(json),

            (Self::Bound(bound, limit), Data::Number(number)) => match bound {
                Bound::Minimum => number >= *limit,
                Bound::Maximum => number <= *limit,
                Bound::ExclusiveMinimum => number > *limit,
                Bound::ExclusiveMaximum => number < *limit,
            },
            (Self::MultipleOf(step), Data::Number(number)) => is_multiple(number, *step),

            (Self::Length(range), Data::String(text)) => {
                // A character takes one to four bytes, which settles most lengths without counting.
                (range.contains(&text.len()) && range.contains(&text.len().div_ceil(4)))
                    || range.contains(&text.chars().count())
            }
            (Self::Pattern(pattern), Data::String(text)) => pattern.is_match(text),
            (Self::Format(format), Data::String(text)) => (format.accepts)(text),

            (Self::Items(items), Data::Array) => json
                .children()
                .enumerate()
                .all(|(index, item)| items.at(index).accepts(item)),
            (Self::ItemCount(range), Data::Array)
            | (Self::MemberCount(range), Data::Object { .. }) => {
                range.contains(&json.children().count())
            }
            (Self::Unique, Data::Array) => json.first_repeat().is_none(),
            (Self::Contains(node), Data::Array) => json.children().any(|item| node.accepts(item)),

            (Self::Required(names), Data::Object { .. }) => {
                names.iter().all(|name| json.member(name.key()).is_some())
            }
            (Self::Members(members), Data::Object { keys }) => {
                (members.keys & keys == 0
                    && members.others.is_none()
                    && members.patterns.is_empty())
                    || json
                        .children()
                        .all(|member| members.all(member.key(), |node| node.accepts(member)))
            }
            (Self::MemberNames(node), Data::Object { .. }) => json
                .children()
                .all(|member| member.with_name(|name| node.accepts(name))),
            (Self::Dependency(name, node), Data::Object { .. }) => {
                json.member(name.key()).is_none() || node.accepts(json)
            }
            _ => true,
        }
    }
}

fn is_multiple(number: Number, step: Number) -> bool {
    if let (Some(number), Some(step)) = (number.to_integer(), step.to_integer()) {
        return number.checked_rem(step) == Some(0);
    }
    // 0.07 / 0.01 is 7.000000000000001 in doubles.
    let quotient = number.to_f64() / step.to_f64();
    (quotient - quotient.round()).abs() <= quotient.abs() * 2.0 * f64::EPSILON
}

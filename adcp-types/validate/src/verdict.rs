//! Whether a value can be valid when parts of it are [`Data::Unknown`].
//!
//! Whatever is known goes to the ordinary check. This only combines that check's answers.

use std::ops::Not;

use crate::node::{Check, Node, Types};
use crate::union::Union;
use crate::{Data, Json, Key};

/// Ordered so that `min` is "and", and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    /// Whatever the unknown parts hold.
    Invalid,
    Depends,
    /// Whatever the unknown parts hold.
    Valid,
}

use Verdict::{Depends, Invalid, Valid};

impl From<bool> for Verdict {
    fn from(valid: bool) -> Self {
        if valid { Valid } else { Invalid }
    }
}

impl Not for Verdict {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Invalid => Valid,
            Depends => Depends,
            Valid => Invalid,
        }
    }
}

impl Node {
    pub(crate) fn judge(&self, json: Json<'_>) -> Verdict {
        if json.is_known() {
            self.accepts(json).into()
        } else {
            self.judge_partial(json)
        }
    }

    fn judge_partial(&self, json: Json<'_>) -> Verdict {
        let mut verdict = Verdict::from(self.types.admits(json));
        if json.is_unknown() && self.types != Types::ALL {
            verdict = verdict.min(Depends);
        }
        for rule in &self.rules {
            if verdict == Invalid {
                break;
            }
            verdict = verdict.min(rule.check.judge_partial(json));
        }
        verdict
    }
}

impl Check {
    pub(crate) fn judge(&self, json: Json<'_>) -> Verdict {
        if json.is_known() {
            self.accepts(json).into()
        } else {
            self.judge_partial(json)
        }
    }

    fn judge_partial(&self, json: Json<'_>) -> Verdict {
        match (self, json.data()) {
            (Self::Not(node), _) => !node.judge_partial(json),
            (_, Data::Unknown { .. }) => Depends,
            (Self::Ref(reference), _) => reference.target().judge_partial(json),
            (Self::Union(union), _) => union.judge_partial(json),
            (Self::If(rule), _) => match rule.condition.judge_partial(json) {
                Valid => rule.then.judge_partial(json),
                Invalid => rule.otherwise.judge_partial(json),
                Depends => either(
                    rule.then.judge_partial(json),
                    rule.otherwise.judge_partial(json),
                ),
            },
            (Self::Values(_, values), _) => {
                let mut values = values.iter();
                Depends.min(values.any(|it| it.is_array() || it.is_object()).into())
            }

            (Self::Items(items), Data::Array) => {
                let all_items = json.children().enumerate();
                all(all_items.map(|(index, item)| items.at(index).judge(item)))
            }
            (Self::Unique, Data::Array) => Depends.min(self.accepts(json).into()),
            (Self::Contains(node), Data::Array) => {
                !all(json.children().map(|item| !node.judge(item)))
            }

            (Self::Required(names), Data::Object { .. }) => {
                all(names.iter().map(|name| has(json, name.key())))
            }
            (Self::Members(members), Data::Object { .. }) => all(json.children().map(|member| {
                let mut verdict = Valid;
                members.all(member.key(), |node| {
                    verdict = verdict.min(node.judge(member));
                    true
                });
                verdict.max(!presence(member))
            })),
            (Self::MemberNames(node), Data::Object { .. }) => all(json
                .children()
                .map(|member| member.with_name(|it| node.judge(it)).max(!presence(member)))),
            (Self::MemberCount(range), Data::Object { .. }) => {
                let fewest = json.children().filter(|it| presence(*it) == Valid).count();
                let counts = fewest..=json.children().count();
                let verdicts = counts.map(|count| range.contains(&count).into());
                verdicts.reduce(either).unwrap_or(Depends)
            }
            (Self::Dependency(name, node), Data::Object { .. }) => match has(json, name.key()) {
                Invalid => Valid,
                present => node.judge_partial(json).max(!present),
            },
            _ => self.accepts(json).into(),
        }
    }
}

impl Union {
    fn judge_partial(&self, json: Json<'_>) -> Verdict {
        let (mut valid, mut open) = (0, 0);
        for (_, arm) in self.candidates(json) {
            match arm.judge_partial(json) {
                Valid => valid += 1,
                Depends => open += 1,
                Invalid => {}
            }
        }
        match (valid, open) {
            (0, 0) => Invalid,
            (1.., _) if !self.exclusive => Valid,
            (1, 0) => Valid,
            (2.., _) => Invalid,
            _ => Depends,
        }
    }
}

fn all(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    verdicts.min().unwrap_or(Valid)
}

/// The verdict when it is not known which of two applies.
fn either(one: Verdict, other: Verdict) -> Verdict {
    if one == other { one } else { Depends }
}

fn has(object: Json<'_>, key: Key<'_>) -> Verdict {
    object.member(key).map_or(Invalid, presence)
}

/// Whether a member that is written will be there.
pub(crate) fn presence(member: Json<'_>) -> Verdict {
    match member.data() {
        Data::Unknown { optional: true } => Depends,
        _ => Valid,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Document;
    use crate::compile::Source;

    /// What each member may hold, or it is absent.
    fn choices() -> [Option<Value>; 6] {
        let values = [json!(1), json!("x"), json!(null), json!([1]), json!([1, 1])];
        let [a, b, c, d, e] = values.map(Some);
        [None, a, b, c, d, e]
    }

    fn draw_schema(rng: &mut fastrand::Rng, depth: u8) -> Value {
        let name = ["a", "b"][rng.usize(..2)];
        let kind = rng.u8(..if depth == 0 { 8 } else { 17 });
        let mut inner = || draw_schema(rng, depth - 1);
        match kind {
            0 => json!({"required": [name]}),
            1 => json!({"properties": {name: {"const": 1}}}),
            2 => json!({"properties": {name: false}}),
            3 => json!({"type": "string"}),
            4 => json!({"maxProperties": 1}),
            5 => json!({"uniqueItems": true}),
            6 => json!({"propertyNames": {"const": name}}),
            7 => json!({}),
            8 => json!({"not": inner()}),
            9 => json!({"oneOf": [inner(), inner(), inner()]}),
            10 => json!({"anyOf": [inner(), inner()]}),
            11 => json!({"allOf": [inner(), inner()]}),
            12 => json!({"if": inner(), "then": inner(), "else": inner()}),
            13 => json!({"dependencies": {name: inner()}}),
            14 => json!({"contains": inner()}),
            15 => json!({"items": inner()}),
            _ => json!({"properties": {name: inner()}}),
        }
    }

    /// Judges `{"a": .., "b": ..}` with `a` unknown.
    fn judge(node: &Node, optional: bool, b: Option<&Value>) -> Verdict {
        let mut document = Document::default();
        document.push(Key::NONE, Data::Object { keys: 0 });
        document.push(Key::new("a"), Data::Unknown { optional });
        if let Some(b) = b {
            document.push_value(Key::new("b"), b);
        }
        document.close(0);
        node.judge(document.root())
    }

    #[test]
    fn a_firm_verdict_holds_whatever_the_unknown_is() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut seen = [0; 3];
        for _ in 0..4000 {
            let schema = draw_schema(&mut rng, 3);
            let node = Source::custom(schema.clone()).unwrap();
            let (optional, b) = (rng.bool(), rng.choice(choices()).unwrap());
            let verdict = judge(&node, optional, b.as_ref());
            seen[verdict as usize] += 1;
            for a in choices().into_iter().skip(usize::from(!optional)) {
                let members = [("a", a), ("b", b.clone())].into_iter();
                let value: Value = members.filter_map(|(key, it)| Some((key, it?))).collect();
                let actual = Verdict::from(node.accepts(Document::from_value(&value).root()));
                assert_ne!(verdict, !actual, "{schema} on {value}");
            }
        }
        assert!(seen.iter().all(|count| *count > 400), "{seen:?}");
    }

    #[test]
    fn a_missing_or_forbidden_member_is_invalid_beside_an_unknown() {
        let verdict = |schema, optional| judge(&Source::custom(schema).unwrap(), optional, None);
        for schema in [
            json!({"dependencies": {"a": ["b"]}}),
            json!({"not": {"required": ["a"]}}),
            json!({"properties": {"a": {"not": {}}}}),
            json!({"additionalProperties": false}),
        ] {
            assert_eq!(verdict(schema.clone(), false), Invalid, "{schema}");
            assert_eq!(verdict(schema.clone(), true), Depends, "{schema}");
        }
    }
}

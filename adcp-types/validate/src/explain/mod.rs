//! Why a value is invalid. Runs only after the fast check has failed.

mod union;
mod words;

use std::ops::RangeInclusive;

pub(crate) use union::{affinity, closest, evident_arm, first_union_issue};

use crate::issue::escape_segment;
use crate::node::{Bound, Check, Members, Node, Types};
use crate::verdict::{Verdict, presence};
use crate::{Data, Issue, Issues, Json, Key, Number};

pub(crate) fn issues(node: &Node, json: Json<'_>) -> Issues {
    let mut explainer = Explainer::default();
    explainer.node(node, json);
    Issues(explainer.issues)
}

pub(crate) fn certain_issues(node: &Node, json: Json<'_>) -> Issues {
    let mut explainer = Explainer {
        is_literal: true,
        ..Explainer::default()
    };
    explainer.node(node, json);
    Issues(explainer.issues)
}

/// Finds a number that JSON can't spell, which only a typed value can hold.
pub(crate) fn non_finite(json: Json<'_>) -> Option<Issue> {
    match json.data() {
        Data::Number(Number::Float(value)) if !value.is_finite() => {
            Some(Issue::new("type", "must be a finite number"))
        }
        Data::Array => (json.children().enumerate())
            .find_map(|(index, item)| Some(non_finite(item)?.inside(&index.to_string()))),
        _ => json
            .children()
            .find_map(|member| Some(non_finite(member)?.inside(member.key().name))),
    }
}

#[derive(Default)]
struct Explainer {
    pointer: String,
    issues: Vec<Issue>,
    /// Whether the value is source code, and so may have unknown parts. Looking for them takes time.
    is_literal: bool,
}

impl Explainer {
    fn judge(&self, node: &Node, json: Json<'_>) -> Verdict {
        if self.is_literal {
            node.judge(json)
        } else {
            node.accepts(json).into()
        }
    }

    fn fails(&self, check: &Check, json: Json<'_>) -> bool {
        if self.is_literal {
            check.judge(json) == Verdict::Invalid
        } else {
            !check.accepts(json)
        }
    }

    fn node(&mut self, node: &Node, json: Json<'_>) {
        if node.types == Types::NONE {
            return self.report("not", "is not allowed here");
        }
        if !node.types.admits(json) {
            return self.report("type", words::wrong_type(node.types, json));
        }
        for rule in &node.rules {
            if !self.is_full() && self.fails(&rule.check, json) {
                self.failed(&rule.check, json);
            }
        }
    }

    fn failed(&mut self, check: &Check, json: Json<'_>) {
        match check {
            Check::Ref(reference) => self.node(reference.target(), json),
            Check::Values(keyword, values) => {
                self.report(keyword, format!("must be {}", words::values(values.iter())));
            }
            Check::Bound(bound, limit) => {
                let relation = match bound {
                    Bound::Minimum => "at least",
                    Bound::Maximum => "at most",
                    Bound::ExclusiveMinimum => "greater than",
                    Bound::ExclusiveMaximum => "less than",
                };
                self.report(bound.keyword(), format!("must be {relation} {limit}"));
            }
            Check::MultipleOf(step) => {
                self.report("multipleOf", format!("must be a multiple of {step}"))
            }
            Check::Length(range) => {
                let length = json.as_str().map_or(0, |text| text.chars().count());
                self.count(length, range, ["minLength", "maxLength"], "character");
            }
            Check::Pattern(pattern) => {
                self.report("pattern", format!("must match {}", pattern.source()))
            }
            Check::Format(format) => {
                self.report("format", format!("must be {}", format.description))
            }
            Check::Items(items) => {
                for (index, item) in json.children().enumerate() {
                    if !self.is_full() && self.judge(items.at(index), item) == Verdict::Invalid {
                        self.inside(&index.to_string(), |this| this.node(items.at(index), item));
                    }
                }
            }
            Check::ItemCount(range) => {
                self.count(
                    json.children().count(),
                    range,
                    ["minItems", "maxItems"],
                    "item",
                );
            }
            Check::Unique => {
                let index = json.first_repeat().unwrap_or_default();
                self.report(
                    "uniqueItems",
                    format!("must not repeat an item, as item {index} does"),
                );
            }
            Check::Contains(node) => {
                let wanted = words::condition(node).unwrap_or("its rule is met".to_owned());
                self.report("contains", format!("must have an item where {wanted}"));
            }
            Check::Required(names) => {
                for name in names
                    .iter()
                    .filter(|name| json.member(name.key()).is_none())
                {
                    self.inside(name.as_str(), |this| this.report("required", "is required"));
                }
            }
            Check::Members(members) => json
                .children()
                .filter(|member| presence(*member) == Verdict::Valid)
                .for_each(|member| self.member(members, member)),
            Check::MemberNames(node) => {
                for member in json.children() {
                    if self.is_full() {
                        break;
                    }
                    for issue in &member.with_name(|name| issues(node, name)) {
                        let message = format!("has a name that {}", issue.message);
                        self.inside(member.key().name, |this| {
                            this.report("propertyNames", message)
                        });
                    }
                }
            }
            Check::MemberCount(range) => {
                self.count(
                    json.children().count(),
                    range,
                    ["minProperties", "maxProperties"],
                    "member",
                );
            }
            Check::Dependency(name, node) => {
                self.provided(
                    Some(format!("when `{}` is present", name.as_str())),
                    node,
                    json,
                );
            }
            Check::Union(union) => self.union(union, json),
            Check::Not(node) => self.forbidden(node, json),
            Check::If(rule) => {
                let condition = words::condition(&rule.condition);
                let holds = self.judge(&rule.condition, json);
                if holds != Verdict::Invalid {
                    self.provided(
                        condition.as_ref().map(|text| format!("when {text}")),
                        &rule.then,
                        json,
                    );
                }
                if holds != Verdict::Valid {
                    self.provided(
                        condition.map(|text| format!("unless {text}")),
                        &rule.otherwise,
                        json,
                    );
                }
            }
        }
    }

    fn member(&mut self, members: &Members, member: Json<'_>) {
        let key = member.key();
        members.all(key, |node| {
            if self.is_full() || self.judge(node, member) != Verdict::Invalid {
                return true;
            }
            self.inside(key.name, |this| {
                if node.types == Types::NONE && members.declared(key).is_none() {
                    this.report("additionalProperties", words::unknown_member(members));
                } else {
                    this.node(node, member);
                }
            });
            true
        });
    }

    /// Explains `node`, which applies only because of `condition`.
    fn provided(&mut self, condition: Option<String>, node: &Node, json: Json<'_>) {
        let start = self.issues.len();
        self.node(node, json);
        if let Some(condition) = condition {
            for issue in &mut self.issues[start..] {
                issue.message = format!("{} {condition}", issue.message.trim_end_matches(" here"));
            }
        }
    }

    fn forbidden(&mut self, node: &Node, json: Json<'_>) {
        let only_requires = node
            .rules
            .iter()
            .all(|rule| matches!(rule.check, Check::Required(_)));
        let names: Vec<Key> = node
            .required()
            .map(|name| name.key())
            .filter(|_| json.is_object())
            .collect();
        let message = match (
            names.as_slice(),
            node.listed_values(),
            words::condition(node),
        ) {
            ([_], ..) if only_requires => "is not allowed here".to_owned(),
            ([others @ .., _], ..) if only_requires => {
                format!(
                    "can't be used with {}",
                    words::names(others.iter().map(|key| key.name), "and")
                )
            }
            (_, Some(values), _) => format!("must not be {}", words::values(values.iter())),
            (_, _, Some(condition)) => format!("is not allowed where {condition}"),
            _ => "is not allowed here".to_owned(),
        };
        match names.last() {
            Some(last) => self.inside(last.name, |this| this.report("not", message)),
            None => self.report("not", message),
        }
    }

    fn count(
        &mut self,
        count: usize,
        range: &RangeInclusive<usize>,
        keywords: [&'static str; 2],
        unit: &str,
    ) {
        let (keyword, relation, limit) = if count < *range.start() {
            (keywords[0], "at least", range.start())
        } else {
            (keywords[1], "at most", range.end())
        };
        let plural = if *limit == 1 { "" } else { "s" };
        self.report(
            keyword,
            format!("must have {relation} {limit} {unit}{plural}, not {count}"),
        );
    }

    fn inside(&mut self, segment: &str, explain: impl FnOnce(&mut Self)) {
        let length = self.pointer.len();
        self.pointer.extend(["/", &escape_segment(segment)]);
        explain(self);
        self.pointer.truncate(length);
    }

    fn report(&mut self, keyword: &'static str, message: impl Into<String>) {
        let pointer = self.pointer.clone();
        self.add(Issue {
            pointer,
            keyword,
            message: message.into(),
        });
    }

    /// Schemas that share a part would report its issues once each.
    fn add(&mut self, issue: Issue) {
        if !self.is_full() && !self.issues.contains(&issue) {
            self.issues.push(issue);
        }
    }

    /// A sender chooses member names, so their length is bounded as well as the count.
    fn is_full(&self) -> bool {
        const LONG_POINTER: usize = 2048;
        self.issues.len() >= Issues::LIMIT
            || self
                .issues
                .last()
                .is_some_and(|issue| issue.pointer.len() > LONG_POINTER)
    }
}

//! Explains a failed union by the arm that the sender meant, or by what would select one.

use serde_json::Value;

use super::{Explainer, words};
use crate::node::{Check, Node, Types};
use crate::union::Union;
use crate::verdict::Verdict;
use crate::{Issue, Json};

type Arm<'n> = (usize, &'n Node);

pub(crate) fn first_union_issue(union: &Union, json: Json<'_>) -> Issue {
    let mut explainer = Explainer::default();
    explainer.union(union, json);
    let first = explainer.issues.into_iter().next();
    first.unwrap_or_else(|| Issue::new(union.keyword(), "has none of the allowed forms"))
}

/// How much `json` looks like `arm`: the required members that it has, then the declared ones.
pub(crate) fn affinity(arm: &Node, json: Json<'_>) -> (usize, usize) {
    let required = arm
        .required()
        .filter(|name| json.member(name.key()).is_some());
    let declared = arm.members().flat_map(|members| &members.declared);
    let declared = declared.filter(|(name, _)| json.member(name.key()).is_some());
    (required.count(), declared.count())
}

/// The one arm that an object resembles more than any other.
pub(crate) fn evident_arm<'n>(arms: &[Arm<'n>], json: Json<'_>) -> Option<Arm<'n>> {
    match closest(arms, json)[..] {
        [only] if json.is_object() => Some(only),
        _ => None,
    }
}

pub(crate) fn closest<'n>(arms: &[Arm<'n>], json: Json<'_>) -> Vec<Arm<'n>> {
    let best = arms.iter().map(|(_, arm)| affinity(arm, json)).max();
    arms.iter()
        .copied()
        .filter(|(_, arm)| Some(affinity(arm, json)) == best)
        .collect()
}

impl Explainer {
    pub(super) fn union(&mut self, union: &Union, json: Json<'_>) {
        let matches = |arm: &&Node| self.judge(arm, json) == Verdict::Valid;
        let matching: Vec<&Node> = union.arms.iter().filter(matches).collect();
        if matching.len() > 1 {
            return self.ambiguous(&matching);
        }
        let types = Types(
            union
                .arms
                .iter()
                .fold(0, |all, arm| all | arm.possible_types().0),
        );
        if !types.admits(json) {
            return self.report("type", words::wrong_type(types, json));
        }
        let arms: Vec<Arm> = (union.candidates(json))
            .filter(|(_, arm)| arm.possible_types().admits(json))
            .collect();
        if !self.bad_tag(union, &arms, json) {
            self.alternatives(union, &closest(&arms, json), json);
        }
    }

    fn ambiguous(&mut self, matching: &[&Node]) {
        let forms = matching.iter().filter_map(|arm| words::required_names(arm));
        let forms: Vec<String> = forms.collect();
        if forms.len() == matching.len() {
            self.report(
                "oneOf",
                format!("must have only one of: {}", forms.join("; ")),
            );
        } else {
            self.report("oneOf", "fits more than one of the allowed forms");
        }
    }

    /// Reports a tag that selects no arm, or a missing one that every arm needs.
    fn bad_tag(&mut self, union: &Union, arms: &[Arm], json: Json<'_>) -> bool {
        let Some(tag) = union.tag().filter(|_| json.is_object()) else {
            return false;
        };
        let key = tag.name.key();
        let allowed = words::values(tag.values.iter().flatten().flatten());
        let needs_tag = |(_, arm): &Arm| arm.required().any(|name| name.key() == key);
        let (keyword, message) = match json.member(key) {
            Some(_) if arms.is_empty() => ("enum", format!("must be {allowed}")),
            None if arms.iter().all(needs_tag) => {
                ("required", format!("is required, and must be {allowed}"))
            }
            _ => return false,
        };
        self.inside(key.name, |this| this.report(keyword, message));
        true
    }

    /// Explains the arms that fit equally well.
    fn alternatives(&mut self, union: &Union, arms: &[Arm], json: Json<'_>) {
        if let [(_, only)] = arms {
            return self.node(only, json);
        }
        let listed: Option<Vec<Vec<&Value>>> =
            arms.iter().map(|(_, arm)| all_values(arm)).collect();
        if let Some(listed) = listed {
            return self.report(
                "enum",
                format!("must be {}", words::values(listed.into_iter().flatten())),
            );
        }
        let attempts: Vec<Vec<Issue>> = arms
            .iter()
            .map(|(_, arm)| self.attempt(arm, json))
            .collect();
        // What is wrong under every arm is wrong, whichever was meant.
        let first = attempts.first().into_iter().flatten();
        let common: Vec<&Issue> = first
            .filter(|issue| attempts.iter().all(|all| all.contains(issue)))
            .collect();
        common.iter().for_each(|issue| self.add((*issue).clone()));
        let distinct: Vec<Vec<&Issue>> = (attempts.iter())
            .map(|issues| {
                issues
                    .iter()
                    .filter(|issue| !common.contains(issue))
                    .collect()
            })
            .collect();
        if !distinct.iter().any(Vec::is_empty) {
            self.either(union, &distinct);
        }
    }

    /// One issue that lists what each arm would need.
    fn either(&mut self, union: &Union, attempts: &[Vec<&Issue>]) {
        let first = attempts[0][0];
        let same_place = attempts
            .iter()
            .flatten()
            .all(|issue| issue.pointer == first.pointer);
        let all_missing = attempts
            .iter()
            .flatten()
            .all(|issue| issue.keyword == "required");
        let depth = self.pointer.len();
        if all_missing && self.is_literal && attempts.iter().any(|it| *it != attempts[0]) {
            return self.report("required", words::needs_either(attempts, depth));
        }
        let describe = |issue: &&Issue| match issue.pointer.get(depth + 1..) {
            Some(member) if all_missing => format!("`{member}`"),
            Some(member) if !same_place => format!("`{member}` {}", issue.message),
            _ => issue.message.clone(),
        };
        let mut options: Vec<String> = Vec::new();
        for issues in attempts {
            let option = issues
                .iter()
                .take(4)
                .map(describe)
                .collect::<Vec<_>>()
                .join(" and ");
            if !options.contains(&option) {
                options.push(option);
            }
        }
        let pointer = first.pointer.clone();
        if all_missing && options.len() > 1 {
            let message = format!(
                "is required, unless there is {}",
                options[1..].join(", or ")
            );
            self.add(Issue {
                pointer,
                keyword: "required",
                message,
            });
        } else if same_place {
            self.add(Issue {
                pointer,
                keyword: union.keyword(),
                message: options.join(", or "),
            });
        } else {
            self.report(
                union.keyword(),
                format!("fits no allowed form: {}", options.join("; or ")),
            );
        }
    }

    fn attempt(&self, arm: &Node, json: Json<'_>) -> Vec<Issue> {
        let mut explainer = Self {
            pointer: self.pointer.clone(),
            issues: Vec::new(),
            is_literal: self.is_literal,
        };
        explainer.node(arm, json);
        explainer.issues
    }
}

/// The values of an arm that is a list of values, or a union of such lists.
fn all_values(arm: &Node) -> Option<Vec<&Value>> {
    if let Some(values) = arm.listed_values() {
        return Some(values.iter().collect());
    }
    arm.checks().into_iter().find_map(|check| match check {
        Check::Union(union) => {
            let lists: Option<Vec<_>> = union.arms.iter().map(all_values).collect();
            Some(lists?.concat())
        }
        _ => None,
    })
}

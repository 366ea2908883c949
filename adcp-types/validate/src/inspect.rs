//! Questions about a schema's members that the runtime asks.

use serde_json::Value;

use crate::issue::escape_segment;
use crate::node::{Check, Node};
use crate::{Json, Key};

/// The checks that can apply to a value: those of every arm and every branch.
fn possible_checks<'n>(nodes: &[&'n Node]) -> Vec<&'n Check> {
    let mut pending = nodes.to_vec();
    let mut checks = Vec::new();
    while let Some(node) = pending.pop() {
        for rule in &node.rules {
            match &rule.check {
                Check::Ref(reference) => pending.push(reference.target()),
                Check::Union(union) => pending.extend(&union.arms),
                Check::If(rule) => pending.extend([&rule.then, &rule.otherwise]),
                check @ (Check::Members(_) | Check::Items(_)) => checks.push(check),
                _ => {}
            }
        }
    }
    checks
}

impl Node {
    pub(crate) fn declares(&self, key: Key<'_>) -> bool {
        let declares = |check: &&Check| matches!(check, Check::Members(members) if members.declared(key).is_some());
        possible_checks(&[self]).iter().any(declares)
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.checks().into_iter().any(|check| match check {
            Check::Members(members) => members.is_closed(),
            Check::Union(union) => union.arms.iter().all(Self::is_closed),
            _ => false,
        })
    }

    /// Whether some valid object can have `value` as its member `key`.
    pub(crate) fn admits(&self, key: Key<'_>, value: Json<'_>) -> bool {
        self.rules.iter().all(|rule| match &rule.check {
            Check::Ref(reference) => reference.target().admits(key, value),
            Check::Members(members) => members.all(key, |node| node.accepts(value)),
            Check::Union(union) => union.arms.iter().any(|arm| arm.admits(key, value)),
            Check::Not(node) => !matches!(&node.rules[..], [rule]
                if matches!(&rule.check, Check::Required(names) if names.len() == 1 && names[0].key() == key)),
            _ => true,
        })
    }
}

/// The pointer of the first member whose name is `wanted` and that none of `nodes` declares.
pub(crate) fn find_undeclared(
    nodes: &[&Node],
    value: &Value,
    wanted: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let checks = possible_checks(nodes);
    match value {
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            let nodes = checks.iter().filter_map(|check| match check {
                Check::Items(items) => Some(items.at(index)),
                _ => None,
            });
            let rest = find_undeclared(&nodes.collect::<Vec<_>>(), item, wanted)?;
            Some(format!("/{index}{rest}"))
        }),
        Value::Object(object) => object.iter().find_map(|(name, member)| {
            let key = Key::new(name);
            let (mut nodes, mut declared) = (Vec::new(), false);
            for check in &checks {
                if let Check::Members(members) = check {
                    declared |= members.declared(key).is_some();
                    members.all(key, |node| {
                        nodes.push(node);
                        true
                    });
                }
            }
            let rest = if !declared && wanted(name) {
                String::new()
            } else {
                find_undeclared(&nodes, member, wanted)?
            };
            Some(format!("/{}{rest}", escape_segment(name)))
        }),
        _ => None,
    }
}

/// Whether any member's name is `wanted`, which is far cheaper to learn than where it is declared.
pub(crate) fn has_name(value: &Value, wanted: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_name(item, wanted)),
        Value::Object(object) => object
            .iter()
            .any(|(name, member)| wanted(name) || has_name(member, wanted)),
        _ => false,
    }
}

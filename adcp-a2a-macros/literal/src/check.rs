//! Runs the validator on a literal, and puts each issue on the token at fault.

use adcp_schemas::Release;
use adcp_types_validate::{Issue, Schema};
use proc_macro2::TokenStream;
use syn::spanned::Spanned;

use crate::names::Root;
use crate::table::Body;
use crate::tree::{Fault, Form, Literal, Named, Place};
use crate::words::{self, Step};
use crate::{build, fill};

/// The code that builds `literal`, or all of its mistakes.
pub(crate) fn checked(root: &Root, literal: &mut Literal) -> Result<TokenStream, Vec<Fault>> {
    name_root(root, literal);
    fill::fill(literal);
    let built = build::build(&root.kind(), literal);

    let mut findings = Vec::new();
    validate(literal, &mut Vec::new(), &mut findings);
    let is_reported = |it: &Finding| (built.faults.iter()).any(|(at, _)| it.path.starts_with(at));
    findings.retain(|finding| !is_reported(finding));
    let mut faults: Vec<Fault> = built.faults.into_iter().map(|(_, fault)| fault).collect();
    faults.extend(findings.iter().map(Finding::to_fault));
    if faults.is_empty() {
        faults = built.misfits;
    }
    faults.sort_by_key(|fault| match fault.at {
        Place::Byte(offset) => offset,
        Place::Token(_) => 0,
    });
    if faults.is_empty() {
        Ok(built.code)
    } else {
        Err(faults)
    }
}

fn name_root(root: &Root, literal: &mut Literal) {
    let named = || Named {
        found: root.found,
        path: None,
    };
    if !root.is_list {
        literal.named = Some(named());
        if let (Place::Token(_), Form::Object(_)) = (literal.at, &literal.form) {
            literal.at = Place::Token(root.written.segments.last().span());
        }
    } else if let Form::List(items) = &mut literal.form {
        for item in items {
            item.named.get_or_insert_with(named);
        }
    }
}

/// All that is wrong with one value.
struct Finding {
    path: Vec<Step>,
    at: Place,
    subject: String,
    /// What the value must be.
    demands: Vec<String>,
    /// The members that it lacks, grouped by the words that follow them.
    missing: Vec<(String, Vec<String>)>,
}

/// Checks each value that names its type against that type's schemas.
fn validate(literal: &Literal, path: &mut Vec<Step>, findings: &mut Vec<Finding>) {
    if let Some(named) = &literal.named {
        let document = literal.document();
        let schemas = named.found.schemas.iter();
        for schema in schemas.filter_map(|at| Schema::file(Release::LATEST, at)) {
            for issue in &schema.certain_issues(document.root()) {
                add(findings, literal, path.clone(), issue);
            }
        }
    }
    let mut visit = |step, part: &Literal| {
        path.push(step);
        validate(part, path, findings);
        path.pop();
    };
    match &literal.form {
        Form::List(items) => {
            (items.iter().enumerate()).for_each(|(index, item)| visit(Step::Item(index), item))
        }
        Form::Object(members) => (members.iter())
            .filter(|it| matches!(it.value.form, Form::List(_) | Form::Object(_)))
            .for_each(|it| visit(Step::Member(it.key.clone()), &it.value)),
        Form::Scalar(_) | Form::Expression(_) => {}
    }
}

fn add(findings: &mut Vec<Finding>, mut value: &Literal, mut path: Vec<Step>, issue: &Issue) {
    let (mut key_at, mut absent) = (None, None);
    for segment in issue.pointer().split('/').skip(1) {
        let key = segment.replace("~1", "/").replace("~0", "~");
        let item = match (&value.form, key.parse::<usize>()) {
            (Form::List(items), Ok(index)) => items.get(index).map(|item| (index, item)),
            _ => None,
        };
        if let Some((index, item)) = item {
            (value, key_at) = (item, None);
            path.push(Step::Item(index));
        } else if let Some(member) = value.member(&key) {
            (value, key_at) = (&member.value, Some(member.at));
            path.push(Step::Member(key));
        } else {
            absent = Some(key);
            break;
        }
    }
    let known = findings.iter().position(|finding| finding.path == path);
    let index = known.unwrap_or_else(|| {
        // A scalar that is wrong is underlined itself. Otherwise its name is, being short.
        let is_own = match value.form {
            Form::Scalar(_) => issue.message().starts_with("must"),
            _ => value.named.is_some(),
        };
        findings.push(Finding {
            at: key_at.filter(|_| !is_own).unwrap_or(value.at),
            subject: match &value.named {
                Some(named) if key_at.is_none() => words::a(named.found.name),
                _ => words::subject(&path),
            },
            path,
            demands: Vec::new(),
            missing: Vec::new(),
        });
        findings.len() - 1
    });
    findings[index].note(value, absent, issue.message());
}

impl Finding {
    fn note(&mut self, value: &Literal, absent: Option<String>, message: &str) {
        let Some(key) = absent else {
            // One broken rule about a value is enough, but each lack in an object is listed.
            let is_new = !self.demands.iter().any(|known| known == message);
            if self.demands.is_empty() || (is_new && message.starts_with("needs")) {
                self.demands.push(message.to_owned());
            }
            return;
        };
        let rest = message.strip_prefix("is required").unwrap_or(message);
        let rest = rest.replacen(", and must be", ", which must be", 1);
        let values = listed_values(value, &key).filter(|_| !rest.starts_with(','));
        let name = format!("`{key}`");
        let mut known = self.missing.iter().flat_map(|(_, names)| names);
        if known.any(|known| known.starts_with(&name)) {
            return;
        }
        let name = name + &values.unwrap_or_default();
        match self.missing.iter_mut().find(|(known, _)| *known == rest) {
            Some((_, names)) => names.push(name),
            None => self.missing.push((rest, vec![name])),
        }
    }

    fn to_fault(&self) -> Fault {
        let needs = (self.missing.iter())
            .map(|(rest, names)| format!("needs {}{rest}", words::list(names.clone(), "and")));
        let clauses: Vec<String> = needs.chain(self.demands.clone()).collect();
        let clauses: Vec<String> = clauses.iter().map(|it| words::conditions(it)).collect();
        Fault {
            at: self.at,
            message: format!("{} {}", self.subject, clauses.join("; it also ")),
        }
    }
}

/// ` ("a" or "b")`, if the member of `object` has only a few values.
fn listed_values(object: &Literal, key: &str) -> Option<String> {
    const FEW: usize = 6;
    let record = object.record?;
    if let Some(constant) = record.constant(key) {
        return Some(format!(" ({constant})"));
    }
    match &record.field(key)?.kind.defined()?.body {
        Body::Enum {
            values,
            open: false,
        } if values.len() <= FEW => {
            let values = values.iter().map(|(value, _)| format!("{value:?}"));
            Some(format!(" ({})", words::list(values, "or")))
        }
        _ => None,
    }
}

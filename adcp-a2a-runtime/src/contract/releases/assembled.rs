//! An answer with checked parts, for an earlier release. Each part is converted once.

use adcp_types::Release;
use adcp_types::validation::{Document, Kind, Written};
use serde_json::{Value, json};

use super::answers::{fit_response, has_rule_across_items, issues_in, respell};
use crate::contract::call::SkillCall;
use crate::model::{Assembly, Part};

/// The answer with its checked lists left empty, and the items of each.
pub(crate) struct Downgraded<'a> {
    frame: Value,
    lists: Vec<(&'a str, Vec<&'a Written>)>,
}

impl Downgraded<'_> {
    pub(crate) fn to_document(&self) -> Document<'_> {
        let mut document = Document::from_value(&self.frame);
        for (name, items) in &self.lists {
            document.set_items(name, items);
        }
        document
    }
}

/// Gives `None` where only a conversion of the whole answer is right: when it has a mistake, a
/// part isn't an item of one of the root's lists, or the release leaves a part out.
pub(crate) fn downgrade_parts<'a>(
    call: &SkillCall,
    assembly: &'a Assembly,
) -> Option<Downgraded<'a>> {
    let (release, task) = (call.release, call.skill.id);
    let mut document = assembly.to_document();
    if has_rule_across_items(task)
        || issues_in(call, Release::LATEST, Kind::Response, document.clone()).is_some()
    {
        return None;
    }
    let mut lists = Vec::new();
    for filling in assembly.fillings.iter().filter(|it| !it.parts.is_empty()) {
        let latest: Vec<_> = filling.parts.iter().map(|part| &part.latest).collect();
        let name = document.list_of(&latest).filter(|_| filling.is_list)?;
        document.set_items(name, &[]);
        let fitted = filling
            .parts
            .iter()
            .map(|part| part.fitted((release, task, name), || fit(part, release, task, name)));
        lists.push((name, fitted.collect::<Option<_>>()?));
    }
    let mut frame = document.to_value();
    fit_response(call, &mut frame, true);
    for (name, _) in &lists {
        // A release may have dropped the list for being empty.
        frame[name] = json!([]);
    }
    Some(Downgraded { frame, lists })
}

fn fit(part: &Part, release: Release, task: &str, list: &str) -> Option<Written> {
    let mut answer = json!({list: [part.latest.to_value()]});
    respell(release, task, &mut answer, true);
    Written::new(&Document::from_value(answer[list].get(0)?))
}

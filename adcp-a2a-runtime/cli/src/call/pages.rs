//! `call --all-pages`: all pages of a list, printed as one response.

use std::collections::BTreeMap;
use std::fmt;

use adcp_a2a_client::{Page, Pages, Salvaged};
use adcp_types::validation::Issue;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::failure::{Exit, Failure};
use crate::output::{Output, note};

const MAX_BYTES: usize = 128 << 20;
/// The memory that an item takes beside its text.
const ITEM_BYTES: usize = 48;

pub(super) async fn run(
    task: &str,
    mut pages: Pages<Salvaged<Value>>,
    output: Output,
) -> Result<Exit, Failure> {
    let mut whole = Whole::default();
    while let Some(page) = pages.next().await {
        let added = page.map_err(Failure::from).and_then(|page| {
            if page.restarted {
                note("the list has changed; beginning again");
                whole = Whole::default();
            }
            whole.add(page, output)
        });
        match added {
            Ok(()) => {}
            Err(failure) if whole.bytes == 0 => return Err(failure),
            Err(failure) => {
                let hint = "the response holds only the earlier pages, and the cursor of the next";
                return Err(failure.with_hint(hint).with_response(whole));
            }
        }
    }
    if whole.issues.is_empty() {
        return output.value(&whole).map(|()| Exit::Success);
    }
    let issues = std::mem::take(&mut whole.issues);
    Err(Failure::invalid_response(task, issues).with_response(whole))
}

/// The lists of all pages, and the other members of the last. They are kept as text, which takes a
/// tenth of the memory.
#[derive(Debug, Default)]
struct Whole {
    lists: BTreeMap<String, Vec<Box<RawValue>>>,
    others: BTreeMap<String, Box<RawValue>>,
    issues: Vec<Issue>,
    bytes: usize,
}

impl Whole {
    fn add(&mut self, page: Page<Salvaged<Value>>, output: Output) -> Result<(), Failure> {
        let Salvaged { raw, issues, .. } = page.response;
        let unusable = |why: String| Failure::new(Exit::Unusable, why);
        if self.bytes + raw.get().len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(unusable(format!(
                "the pages hold more than the limit of {limit} MiB"
            )));
        }
        let members: BTreeMap<String, Box<RawValue>> = serde_json::from_str(raw.get())
            .map_err(|error| unusable(format!("a page is not an object: {error}")))?;
        self.bytes += raw.get().len();
        let moved: Vec<_> = issues.iter().map(|issue| self.moved(issue)).collect();
        if self.issues.len() < adcp_types::validation::Issues::LIMIT {
            self.issues.extend(moved);
        }
        self.others.clear();
        for (name, member) in members {
            match serde_json::from_str::<Vec<Box<RawValue>>>(member.get()) {
                Ok(items) => {
                    self.bytes += items.len() * ITEM_BYTES;
                    self.lists.entry(name).or_default().extend(items);
                }
                Err(_) => drop(self.others.insert(name, member)),
            }
        }
        let items = self.lists.values().map(Vec::len).max().unwrap_or_default();
        note(&match (output.json, page.total) {
            (true, total) => {
                json!({"page": page.number, "items": items, "total": total}).to_string()
            }
            (false, Some(total)) => format!("page {}: {items} of {total} items", page.number),
            (false, None) => format!("page {}: {items} items", page.number),
        });
        Ok(())
    }

    /// An issue of the next page, at the place that its item will have in the whole.
    fn moved(&self, issue: &Issue) -> Issue {
        let mut segments: Vec<_> = issue.pointer().split('/').map(str::to_owned).collect();
        if let [_, list, index, ..] = &mut segments[..]
            && let (Some(earlier), Ok(in_page)) = (self.lists.get(list), index.parse::<usize>())
        {
            *index = (earlier.len() + in_page).to_string();
        }
        Issue::at(segments.join("/"), issue.keyword(), issue.message())
    }
}

/// JSON on one line, or with `{:#}` a line for each member and item.
impl fmt::Display for Whole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [end, member, item] = if f.alternate() {
            ["\n", "\n  ", "\n    "]
        } else {
            [""; 3]
        };
        let mut opener = "{";
        for (name, items) in &self.lists {
            write!(f, "{opener}{member}{}:[", json!(name))?;
            for (index, text) in items.iter().enumerate() {
                write!(f, "{}{item}{text}", if index == 0 { "" } else { "," })?;
            }
            write!(f, "{member}]")?;
            opener = ",";
        }
        for (name, text) in self
            .others
            .iter()
            .filter(|(name, _)| !self.lists.contains_key(*name))
        {
            write!(f, "{opener}{member}{}:{text}", json!(name))?;
            opener = ",";
        }
        write!(f, "{}{end}}}", if opener == "{" { "{" } else { "" })
    }
}

//! The rules between an object's members, in words.
//!
//! Each function reads one schema. The caller follows `$ref` and `allOf`, and passes the members
//! that the object always has as `required`, so that no sentence wonders whether they are there.

mod clause;
mod read;
#[cfg(test)]
mod tests;
mod words;

use clause::Clause;
use read::Reader;
use serde_json::Value;
use words::Mood;
pub use words::list;

/// One rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// The members that it demands something of.
    pub members: Vec<String>,
    /// A sentence in Markdown: ``"`products` is required unless `unchanged` is `true`."``
    pub text: String,
}

/// The rules of the schema's conditionals, prohibitions, dependencies and counts of members.
pub fn of(schema: &Value, required: &[&str]) -> Vec<Rule> {
    let mut writer = Writer::new(required);
    let reader = writer.reader;
    writer.conditional(schema);
    for keyword in ["not", "minProperties", "maxProperties"] {
        writer.demand(reader.keyword(schema, keyword));
    }
    for (condition, demand) in reader.dependencies(schema) {
        writer.when = vec![condition];
        writer.demand(demand);
    }
    writer.rules
}

/// The rule of the schema's `oneOf` or `anyOf`. It reads well where the arms only constrain the
/// object, and not where each is a form with members of its own.
pub fn of_union(schema: &Value, keyword: &str, required: &[&str]) -> Vec<Rule> {
    let mut writer = Writer::new(required);
    writer.demand(writer.reader.keyword(schema, keyword));
    writer.rules
}

/// All that a small schema demands, its `required` and its `properties` too.
pub fn of_whole(schema: &Value) -> Vec<Rule> {
    let mut writer = Writer::new(&[]);
    writer.branch(schema);
    writer.rules
}

/// Walks down nested conditionals, and remembers which branches it took.
struct Writer<'a> {
    reader: Reader<'a>,
    when: Vec<Clause>,
    unless: Vec<Clause>,
    rules: Vec<Rule>,
}

impl<'a> Writer<'a> {
    fn new(required: &'a [&'a str]) -> Self {
        Self {
            reader: Reader::root(required),
            when: Vec::new(),
            unless: Vec::new(),
            rules: Vec::new(),
        }
    }

    fn conditional(&mut self, schema: &Value) {
        let Some(condition) = schema.get("if") else {
            return;
        };
        self.when.push(self.reader.clause(condition));
        self.branch(&schema["then"]);
        self.unless.extend(self.when.pop());
        self.branch(&schema["else"]);
        self.unless.pop();
    }

    fn branch(&mut self, schema: &Value) {
        self.demand(self.reader.unconditional(schema));
        self.conditional(schema);
        for part in schema["allOf"].as_array().into_iter().flatten() {
            self.branch(part);
        }
    }

    fn demand(&mut self, demand: Clause) {
        for part in demand.into_parts() {
            let (condition, part) = part.into_implication();
            let when = Clause::all(self.when.iter().cloned().chain([condition]));
            let unless = Clause::any(self.unless.clone());
            if when == Clause::NEVER || unless == Clause::ALWAYS || when == part {
                continue;
            }
            let guards = [
                (when != Clause::ALWAYS).then(|| format!(" when {}", words::of(&when, Mood::Fact))),
                (unless != Clause::NEVER)
                    .then(|| format!(" unless {}", words::of(&unless, Mood::Fact))),
            ];
            let guards: Vec<String> = guards.into_iter().flatten().collect();
            let mut text = format!("{}{}.", words::of(&part, Mood::Demand), guards.join(","));
            if let Some(initial) = text.get_mut(..1) {
                initial.make_ascii_uppercase();
            }
            let members = part.members();
            self.rules.push(Rule { members, text });
        }
    }
}

//! `#[adcp_skill]`.

use proc_macro2::{Ident, TokenStream};
use syn::LitStr;
use syn::ext::IdentExt;

use crate::arguments::{Arguments, Usage};
use crate::{Function, Parsed, Report, Shape, Task, description, task};

const ARGUMENTS: &[Usage] = &[
    ("task", r#"task = "get_products""#),
    ("name", r#"name = "Find inventory""#),
    (
        "description",
        r#"description = "Finds inventory that fits a brief.""#,
    ),
    ("tags", r#"tags("ctv", "audio")"#),
    ("examples", r#"examples("Find CTV inventory for spring")"#),
    ("transactional", "transactional"),
    ("custom", "custom"),
    ("mutating", "mutating"),
    ("crate", "crate = path::to::adcp_a2a_runtime"),
];

/// A function with `#[adcp_skill]`.
pub struct Skill {
    /// The function's name.
    pub function: Ident,
    /// The task's name, with the span of the tokens that gave it.
    pub id: LitStr,
    /// The task.
    pub task: Task,
    /// The types in the signature.
    pub shape: Shape,
    /// The name in the card.
    pub name: String,
    /// The description in the card.
    pub description: String,
    /// The tags in the card; never empty.
    pub tags: Vec<String>,
    /// The examples in the card.
    pub examples: Vec<String>,
    /// Whether all of its effects lie in the store's transaction.
    pub transactional: bool,
}

impl Skill {
    /// Reads the attribute's arguments and its function.
    pub fn parse(arguments: TokenStream, function: &Function) -> Parsed<Self> {
        let mut report = Report::default();
        let mut arguments = Arguments::split(arguments, ARGUMENTS, &mut report);
        let runtime = arguments.path("crate");
        let id = arguments.text("task");
        let name = arguments.text("name");
        let description = arguments.text("description");
        let mut tags = arguments.texts("tags");
        let examples = arguments.texts("examples");
        let transactional = arguments.flag("transactional");
        let custom = arguments.flag("custom");
        let mutating = arguments.flag("mutating");
        let are_understood = arguments.are_understood();

        let ident = &function.signature.ident;
        let id = id.unwrap_or_else(|| LitStr::new(&ident.unraw().to_string(), ident.span()));
        let description = description
            .map(|text| text.value())
            .or_else(|| description::from_docs(&function.attributes));
        let task = if custom.is_some() {
            Task::custom(&id, mutating.is_some(), &mut report)
        } else if are_understood {
            Task::adcp(&id, &function.signature, &mut report)
        } else {
            adcp_schemas::task(&id.value()).map(Task::Adcp)
        };
        if are_understood {
            check_flags(task.as_ref(), mutating, transactional.as_ref(), &mut report);
            if description.is_none() {
                let message = "a skill needs a description for the Agent Card: put a doc comment \
                               (`/// ..`) on the function, or write `description = \"..\"`";
                report.error(ident, message);
            }
        }
        let shape = Shape::check(&function.signature, task.as_ref(), &mut report);

        let model = task.zip(shape).map(|(task, shape)| {
            if tags.is_empty() {
                tags.push(task.default_tag().to_owned());
            }
            Self {
                function: ident.clone(),
                name: name.map_or_else(|| task::label(&id.value()), |name| name.value()),
                description: description.unwrap_or_default(),
                transactional: transactional.is_some(),
                id,
                task,
                shape,
                tags,
                examples,
            }
        });
        Parsed {
            model,
            runtime,
            report,
        }
    }
}

fn check_flags(
    task: Option<&Task>,
    mutating: Option<Ident>,
    transactional: Option<&Ident>,
    report: &mut Report,
) {
    match (task, mutating, transactional) {
        (Some(Task::Adcp(_)), Some(mutating), _) => report.error(
            mutating,
            "`mutating` is for custom skills: AdCP says which of its tasks change data, so remove it",
        ),
        (Some(Task::Custom { .. }), None, Some(transactional)) => report.error(
            transactional,
            "a custom skill that writes must say so, or a retry would run it twice: write \
             `#[adcp_skill(custom, mutating, transactional)]`",
        ),
        _ => {}
    }
}

//! Finds the generated type that a path names. A macro can't resolve a path, so it goes by spelling.

use adcp_a2a_syntax::{nearest, source_text};
use syn::{GenericArgument, Path, PathArguments};

use crate::table::{self, Kind, Type};
use crate::words;

/// Whether the runtime has a cargo feature on.
pub type IsFeatureOn = fn(&str) -> bool;

/// The type that a macro is asked for: `Product` or `Vec<Product>`.
pub(crate) struct Root {
    pub(crate) written: Path,
    /// The type itself, or that of a list's items.
    pub(crate) found: &'static Type,
    pub(crate) is_list: bool,
}

impl Root {
    pub(crate) fn resolve(written: Path, is_feature_on: IsFeatureOn) -> syn::Result<Self> {
        let item = list_item(&written);
        Ok(Self {
            found: resolve(item.unwrap_or(&written), is_feature_on)?,
            is_list: item.is_some(),
            written,
        })
    }

    pub(crate) fn kind(&self) -> Kind {
        let kind = Kind::Defined(self.found.name.to_owned());
        if self.is_list {
            Kind::Vec(Box::new(kind))
        } else {
            kind
        }
    }
}

fn list_item(path: &Path) -> Option<&Path> {
    let last = path.segments.last().filter(|last| last.ident == "Vec")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    let GenericArgument::Type(item) = arguments.args.first()? else {
        return None;
    };
    let mut item = item;
    // A type that another macro passes on arrives in an invisible group.
    while let syn::Type::Group(group) = item {
        item = &group.elem;
    }
    match item {
        syn::Type::Path(item) => Some(&item.path),
        _ => None,
    }
}

pub(crate) fn resolve(path: &Path, is_feature_on: IsFeatureOn) -> syn::Result<&'static Type> {
    let mut segments = path.segments.iter().rev().map(|it| it.ident.to_string());
    let last = segments.next().unwrap_or_default();
    let task = segments.next();
    let task = task.filter(|task| adcp_schemas::task(task).is_some());
    let name = task.map_or(last.clone(), |task| format!("{task}::{last}"));
    let Some(found) = table::find(&name) else {
        let message = format!(
            "`{}` is not the name of an AdCP type{}",
            source_text(path),
            advice(&name, &last)
        );
        return Err(syn::Error::new_spanned(path, message));
    };
    match &found.features {
        Some(features) if !features.iter().any(|feature| is_feature_on(feature)) => {
            let features = words::names(features.iter().copied(), "or");
            let message = format!("`{name}` needs the feature {features} of adcp-a2a-runtime");
            Err(syn::Error::new_spanned(path, message))
        }
        _ => Ok(found),
    }
}

fn advice(name: &str, last: &str) -> String {
    const SHOWN: usize = 4;
    let in_tasks = table::names().filter(|it| it.split_once("::").is_some_and(|it| it.1 == last));
    let in_tasks: Vec<String> = in_tasks.map(|it| format!("tasks::{it}")).collect();
    match nearest(name, table::names()) {
        _ if in_tasks.len() > SHOWN => format!("; write it with its task, as in `{}`", in_tasks[0]),
        _ if !in_tasks.is_empty() => {
            let names = words::names(in_tasks.iter().map(String::as_str), "or");
            format!("; write it with its task: {names}")
        }
        Some((near, true)) => format!("; did you mean `{near}`?"),
        _ => "\nThe macro can't see through an alias, so write the generated name, such as \
              `Product`.\nA struct of your own goes in parentheses."
            .to_owned(),
    }
}

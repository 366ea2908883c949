//! `include_adcp!`: checks a file as a literal, and embeds its text.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use syn::LitStr;

use crate::names::Root;
use crate::table::Kind;
use crate::tree::{self, Fault, Form, Literal, Place, Spelling};
use crate::{build, check, code, file};

/// One mistake that a large catalog repeats would otherwise fill the terminal.
const SHOWN: usize = 20;

pub(crate) fn expand(root: &Root, name: &LitStr, folders: &[PathBuf]) -> syn::Result<TokenStream> {
    let error = |message: String| syn::Error::new(name.span(), message);
    let path = locate(&name.value(), folders).map_err(error)?;
    let shown = name.value();
    let text = fs::read_to_string(&path).map_err(|cause| error(format!("{shown}: {cause}")))?;
    let text = text.trim_start_matches('\u{feff}');
    let mut literal =
        file::read(text).map_err(|cause| error(format!("{shown} is not JSON: {cause}")))?;

    check::checked(root, &mut literal).map_err(|mut faults| {
        let more = faults.len().saturating_sub(SHOWN);
        faults.truncate(SHOWN);
        let mut messages: Vec<String> = (faults.iter())
            .map(|fault| format!("{shown}{}: {}", position(text, fault.at), fault.message))
            .collect();
        messages.extend((more > 0).then(|| format!("{shown} has {more} more mistakes")));
        let at = Place::Token(name.span());
        let faults = messages.into_iter().map(|message| Fault { at, message });
        tree::to_error(faults.collect())
    })?;
    let filled = match &mut literal.form {
        Form::List(items) => (items.iter_mut().enumerate())
            .flat_map(|(index, item)| filled(&format!("/{index}"), item))
            .collect(),
        _ => filled("", &mut literal),
    };
    let path = path.to_string_lossy();
    Ok(code::included(&root.kind(), &path, &filled))
}

fn locate(name: &str, folders: &[PathBuf]) -> Result<PathBuf, String> {
    let absolute = |folder: &PathBuf| std::path::absolute(Path::join(folder, name)).ok();
    let mut paths: Vec<PathBuf> = folders.iter().filter_map(absolute).collect();
    paths.dedup();
    paths.iter().find(|it| it.exists()).cloned().ok_or_else(|| {
        format!("there is no file {name:?} beside this source file, nor in the package's folder")
    })
}

/// `:line:column`, counted from 1.
fn position(text: &str, at: Place) -> String {
    let Place::Byte(offset) = at else {
        return String::new();
    };
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap_or_default();
    let lines = before.matches('\n').count();
    format!(":{}:{}", lines + 1, line.chars().count() + 1)
}

/// The members that the check filled in, which the embedded text lacks.
fn filled(pointer: &str, object: &mut Literal) -> Vec<TokenStream> {
    let Form::Object(members) = &mut object.form else {
        return Vec::new();
    };
    let filled = (members.iter_mut()).filter(|member| member.spelling == Spelling::Filled);
    let code = filled.map(|member| {
        let value = build::build(&Kind::Value, &mut member.value).code;
        code::filled(pointer, &member.key, &value)
    });
    code.collect()
}

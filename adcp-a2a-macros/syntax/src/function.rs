//! A skill's function, and the rules for its signature that need no types to check.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit::{self, Visit};
use syn::{Attribute, FnArg, ReturnType, Safety, Signature, Type, TypeImplTrait, Visibility};

use crate::{Report, Task, source_text};

/// A function whose body stays unparsed, so that a half-typed line doesn't stop the expansion.
#[derive(Clone)]
pub struct Function {
    /// Its attributes and doc comments.
    pub attributes: Vec<Attribute>,
    /// Its visibility, which the skill's entry shares.
    pub visibility: Visibility,
    /// Its signature.
    pub signature: Signature,
    /// Its body, with the braces.
    pub body: TokenStream,
}

impl Function {
    /// Whether its signature shows that it was written for an `impl`.
    pub fn is_associated(&self) -> bool {
        self.signature.receiver().is_some() || find_self_type(&self.signature).is_some()
    }
}

impl Parse for Function {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self {
            attributes,
            visibility,
            signature,
            body,
        } = self;
        tokens.extend(quote!(#(#attributes)* #visibility #signature #body));
    }
}

/// The types in a signature that has a skill's form. The compiler checks what they are.
pub struct Shape {
    /// The type of `cx`, if the function takes it.
    pub context: Option<Type>,
    /// The type of the request.
    pub request: Type,
    /// The return type.
    pub result: Type,
    /// Whether the function is `async`.
    pub is_async: bool,
}

impl Shape {
    pub(crate) fn check(
        signature: &Signature,
        task: Option<&Task>,
        report: &mut Report,
    ) -> Option<Self> {
        let (request, response) = match task {
            Some(Task::Adcp(task)) => (
                format!("{}Request", task.type_name),
                format!("{}Response", task.type_name),
            ),
            _ => ("YourRequest".to_owned(), "YourResponse".to_owned()),
        };
        if let Safety::Unsafe(token) = &signature.safety {
            report.error(token, "a skill cannot be `unsafe`: any buyer can call it");
        }
        let parameters = check_parameters(signature, &request, report);
        let result = check_result(signature, &response, report);
        let (context, request) = parameters?;
        Some(Self {
            context: context.cloned(),
            request: request.clone(),
            result: result?.clone(),
            is_async: signature.asyncness.is_some(),
        })
    }
}

fn check_parameters<'a>(
    signature: &'a Signature,
    request: &str,
    report: &mut Report,
) -> Option<(Option<&'a Type>, &'a Type)> {
    let usage = format!("`(cx: Context<YourAgent>, request: {request})`");
    let mut types = Vec::new();
    for parameter in &signature.inputs {
        match parameter {
            FnArg::Typed(parameter) => types.push(&*parameter.ty),
            FnArg::Receiver(receiver) => {
                let message = "a skill is a free function, and takes no `self`: write \
                               `cx: Context<YourAgent>`, which derefs to the agent, outside any `impl`";
                report.error(receiver, message);
                return None;
            }
        }
    }
    if let Some(self_type) = find_self_type(signature) {
        let message = "a skill is a free function: move it out of the `impl`, and write the \
                       agent's name in place of `Self`";
        report.error(self_type, message);
        return None;
    }
    let generic = format!("a skill cannot be generic: name each type, as in {usage}");
    if !signature.generics.params.is_empty() {
        report.error(&signature.generics, generic);
        return None;
    }
    if let Some(anonymous) = types.iter().find_map(|ty| find_impl_trait(ty)) {
        report.error(anonymous, generic);
        return None;
    }
    let parameters = match types[..] {
        [only] if !is_spelt_as_context(only) => (None, only),
        [first, second] if !is_spelt_as_context(second) => (Some(first), second),
        [] | [_] => {
            let mut parentheses = TokenStream::new();
            signature.paren_token.surround(&mut parentheses, |_| {});
            let message = format!(
                "a skill takes its request: add `request: {request}` as the last parameter"
            );
            report.error(parentheses, message);
            return None;
        }
        [_, _] => {
            report.error(
                &signature.inputs,
                format!("the context comes first: write {usage}"),
            );
            return None;
        }
        _ => {
            let message = format!(
                "a skill takes at most two parameters: write {usage}, and keep all else in the agent"
            );
            report.error(&signature.inputs[2], message);
            return None;
        }
    };
    let mut are_owned = true;
    for ty in types {
        if let Type::Reference(reference) = ungrouped(ty) {
            let owned = source_text(&reference.elem);
            report.error(
                ty,
                format!("a skill takes its parameters by value: write `{owned}`"),
            );
            are_owned = false;
        }
    }
    are_owned.then_some(parameters)
}

fn check_result<'a>(
    signature: &'a Signature,
    response: &str,
    report: &mut Report,
) -> Option<&'a Type> {
    let usage = format!("`-> Result<{response}, AdcpError>`");
    let ReturnType::Type(_, result) = &signature.output else {
        report.error(
            &signature.ident,
            format!("a skill returns its response: add {usage}"),
        );
        return None;
    };
    if let Some(anonymous) = find_impl_trait(result) {
        let message =
            format!("a skill names the type that it returns: write an `async fn` with {usage}");
        report.error(anonymous, message);
        return None;
    }
    Some(result)
}

/// Only ever a reason for a better message. What counts as a context is left to the compiler, so
/// that aliases work.
fn is_spelt_as_context(ty: &Type) -> bool {
    let Type::Path(ty) = ungrouped(ty) else {
        return false;
    };
    let last = ty.path.segments.last();
    last.is_some_and(|segment| segment.ident == "Context" && !segment.arguments.is_none())
}

/// Looks through the invisible group that `macro_rules!` puts around a `$ty`.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        _ => ty,
    }
}

fn find_self_type(signature: &Signature) -> Option<&Ident> {
    struct Finder<'a>(Option<&'a Ident>);

    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_ident(&mut self, ident: &'a Ident) {
            if ident == "Self" {
                self.0.get_or_insert(ident);
            }
        }
    }

    let mut finder = Finder(None);
    finder.visit_signature(signature);
    finder.0
}

fn find_impl_trait(ty: &Type) -> Option<&TypeImplTrait> {
    struct Finder<'a>(Option<&'a TypeImplTrait>);

    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_type_impl_trait(&mut self, found: &'a TypeImplTrait) {
            self.0.get_or_insert(found);
        }
    }

    let mut finder = Finder(None);
    visit::visit_type(&mut finder, ty);
    finder.0
}

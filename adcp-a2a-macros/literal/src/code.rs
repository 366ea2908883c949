//! The Rust that a literal expands to. It names only `__adcp`, the runtime's module for literals.

use adcp_types_validate::{parse_date, parse_date_time};
use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use serde_json::Value;
use syn::Path;

use crate::table::{Field, Kind, Type, Wrapper};
use crate::tree::{self, Form, Spelling};

pub(crate) fn expansion(runtime: &Path, written: &Path, value: TokenStream) -> TokenStream {
    let value = named(written, &value);
    quote!({
        use #runtime::__private::literal::{self as __adcp, Convert as _};
        #value
    })
}

/// Has the compiler confirm that the path which the user wrote is the type that was checked.
pub(crate) fn named(written: &Path, value: &TokenStream) -> TokenStream {
    quote!(__adcp::named::<#written>(#value))
}

pub(crate) fn mention_type(written: &Path) -> TokenStream {
    quote!(let _: #written;)
}

/// Names each type and expression that the user wrote inside `literal`.
pub(crate) fn mention_parts(literal: &tree::Literal, out: &mut TokenStream) {
    let written = literal.named.as_ref().and_then(|named| named.path.as_ref());
    out.extend(written.map(mention_type));
    match &literal.form {
        Form::Expression(expression) => out.extend(quote!(let _ = #expression;)),
        Form::List(items) => items.iter().for_each(|item| mention_parts(item, out)),
        Form::Object(members) => (members.iter())
            .filter(|member| member.spelling != Spelling::Filled)
            .for_each(|member| mention_parts(&member.value, out)),
        Form::Scalar(_) => {}
    }
}

/// An object that `statements` fill. Its variable is out of the reach of the user's expressions.
pub(crate) fn filled_in(empty: TokenStream, statements: &[TokenStream]) -> TokenStream {
    if statements.iter().all(TokenStream::is_empty) {
        return empty;
    }
    let object = object();
    quote!({
        let mut #object = #empty;
        #(#statements)*
        #object
    })
}

/// Unlike `new`, this lets members be set in the order written, and is never deprecated.
pub(crate) fn blank(found: &Type) -> TokenStream {
    let path = type_path(found);
    quote!(__adcp::blank::<#path>())
}

pub(crate) fn empty_map(kind: &Kind) -> TokenStream {
    match kind {
        Kind::Map => quote!(__adcp::Map::new()),
        _ => quote!(__adcp::BTreeMap::new()),
    }
}

/// `content` is an `Option` already if the member may be `null`.
pub(crate) fn assign(field: &Field, content: TokenStream) -> TokenStream {
    let content = match field.wrapper {
        _ if !field.boxed => content,
        Wrapper::Bare | Wrapper::Optional => boxed(content),
        Wrapper::OrNull | Wrapper::Nullable => quote!(__adcp::box_some(#content)),
    };
    let value = match field.wrapper {
        Wrapper::Bare | Wrapper::OrNull => content,
        Wrapper::Optional => some(content),
        Wrapper::Nullable => quote!(__adcp::nullable(#content)),
    };
    let (object, field) = (object(), ident(field.identifier()));
    quote!(#object.#field = #value;)
}

/// Adds an entry to the map that is being built, or to the one in its `field`.
pub(crate) fn insert(field: Option<&str>, key: &str, value: TokenStream) -> TokenStream {
    let (object, field, key) = (object(), field.map(ident).into_iter(), string(key));
    quote!(#object #(.#field)*.insert(#key, #value);)
}

pub(crate) fn if_present(option: &TokenStream, statement: &TokenStream) -> TokenStream {
    let present = present(option);
    let option = call(quote_spanned!(ends(option).0=> __adcp::optional), option);
    quote!(if let __adcp::Some(#present) = #option { #statement })
}

/// The variable for the content of `option`. An error about its type is shown on `option`.
pub(crate) fn present(option: &TokenStream) -> TokenStream {
    Ident::new("__present", ends(option).0).into_token_stream()
}

pub(crate) fn converted(kind: &Kind, expression: &TokenStream) -> TokenStream {
    match kind {
        Kind::Vec(item) => given(rust_type(item), expression, "list", "collect"),
        _ => given(rust_type(kind), expression, "given", "convert"),
    }
}

pub(crate) fn or_null(kind: &Kind, expression: &TokenStream) -> TokenStream {
    given(rust_type(kind), expression, "given", "or_null")
}

fn given(target: TokenStream, expression: &TokenStream, wrap: &str, method: &str) -> TokenStream {
    let first = ends(expression).0;
    let (wrap, method) = (Ident::new(wrap, first), Ident::new(method, first));
    let given = call(
        quote_spanned!(first=> __adcp::#wrap::<#target, _>),
        expression,
    );
    quote_spanned!(first=> #given.#method())
}

/// The call ends where the expression does, so that rustc underlines just that for a wrong type.
fn call(function: TokenStream, expression: &TokenStream) -> TokenStream {
    let mut argument = Group::new(Delimiter::Parenthesis, expression.clone());
    argument.set_span(ends(expression).1);
    quote!(#function #argument)
}

fn ends(expression: &TokenStream) -> (Span, Span) {
    let mut spans = expression.clone().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

pub(crate) fn variant(found: &Type, variant: &str, content: Option<TokenStream>) -> TokenStream {
    let (path, variant, content) = (type_path(found), ident(variant), content.into_iter());
    quote!(#path::#variant #((#content))*)
}

pub(crate) fn from_text(found: &Type, text: &str) -> TokenStream {
    let path = type_path(found);
    quote!(__adcp::text::<#path>(#text))
}

pub(crate) fn list(items: &[TokenStream]) -> TokenStream {
    match items {
        [] => quote!(__adcp::Vec::new()),
        _ => quote!(__adcp::vec([#(#items),*])),
    }
}

pub(crate) fn boxed(content: TokenStream) -> TokenStream {
    quote!(__adcp::Box::new(#content))
}

pub(crate) fn some(content: TokenStream) -> TokenStream {
    quote!(__adcp::Some(#content))
}

pub(crate) fn none() -> TokenStream {
    quote!(__adcp::None)
}

pub(crate) fn boolean(value: bool) -> TokenStream {
    value.into_token_stream()
}

pub(crate) fn integer(value: i128) -> TokenStream {
    TokenTree::from(Literal::i128_unsuffixed(value)).into()
}

pub(crate) fn float(value: f64) -> TokenStream {
    TokenTree::from(Literal::f64_unsuffixed(value)).into()
}

pub(crate) fn string(text: &str) -> TokenStream {
    quote!(__adcp::string(#text))
}

/// Gives nothing for a text that the same parser would refuse at run time.
pub(crate) fn time(kind: &Kind, text: &str) -> Option<TokenStream> {
    match kind {
        Kind::Date => parse_date(text).map(|_| quote!(__adcp::date(#text))),
        _ => parse_date_time(text).map(|_| quote!(__adcp::timestamp(#text))),
    }
}

pub(crate) fn value(content: impl ToTokens) -> TokenStream {
    quote!(__adcp::json(#content))
}

pub(crate) fn array(items: TokenStream) -> TokenStream {
    quote!(__adcp::Value::Array(#items))
}

pub(crate) fn json_object(map: TokenStream) -> TokenStream {
    quote!(__adcp::Value::Object(#map))
}

pub(crate) fn scalar_value(scalar: &Value) -> TokenStream {
    match scalar {
        Value::Bool(content) => value(content),
        Value::String(content) => value(content),
        Value::Number(number) => match (number.as_u64(), number.as_i64()) {
            (Some(content), _) => value(content),
            (_, Some(content)) => value(content),
            _ => value(number.as_f64()),
        },
        _ => quote!(__adcp::Value::Null),
    }
}

pub(crate) fn fresh_key() -> TokenStream {
    quote!(__adcp::fresh_key())
}

/// `include_str!` is what makes cargo rebuild the crate when the file changes.
pub(crate) fn included(kind: &Kind, path: &str, filled: &[TokenStream]) -> TokenStream {
    let (target, filled) = (rust_type(kind), list(filled));
    quote!(__adcp::included::<#target>(::core::include_str!(#path), #filled))
}

pub(crate) fn filled(pointer: &str, key: &str, value: &TokenStream) -> TokenStream {
    quote!((#pointer, #key, #value))
}

fn rust_type(kind: &Kind) -> TokenStream {
    let generic = |name: &str, inner: &Kind| {
        let (name, inner) = (ident(name), rust_type(inner));
        quote!(__adcp::#name<#inner>)
    };
    match kind {
        Kind::Bool => quote!(__adcp::bool),
        Kind::Unsigned => quote!(__adcp::u64),
        Kind::Signed => quote!(__adcp::i64),
        Kind::Float => quote!(__adcp::f64),
        Kind::String => quote!(__adcp::String),
        Kind::Timestamp => quote!(__adcp::Timestamp),
        Kind::Date => quote!(__adcp::Date),
        Kind::Value => quote!(__adcp::Value),
        Kind::Map => quote!(__adcp::Map),
        Kind::Defined(_) => kind.defined().map(type_path).unwrap_or_default(),
        Kind::Option(inner) => generic("Option", inner),
        Kind::Box(inner) => generic("Box", inner),
        Kind::Vec(inner) => generic("Vec", inner),
        Kind::BTreeMap(inner) => {
            let inner = rust_type(inner);
            quote!(__adcp::BTreeMap<__adcp::String, #inner>)
        }
    }
}

fn type_path(found: &Type) -> TokenStream {
    let name = ident(found.name);
    if found.in_documents {
        quote!(__adcp::documents::#name)
    } else {
        quote!(__adcp::#name)
    }
}

fn object() -> Ident {
    Ident::new("__object", Span::mixed_site())
}

fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

//! Reads a literal from tokens.

use quote::ToTokens;
use serde_json::{Number, Value};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Lit, LitStr, Path, Token, braced, bracketed, token};

use crate::names::{self, IsFeatureOn};
use crate::tree::{Form, Literal, Member, Named, Place, Spelling};

pub(crate) fn root(input: ParseStream<'_>, is_feature_on: IsFeatureOn) -> syn::Result<Literal> {
    let parser = Parser { is_feature_on };
    let usage = "expected the members in braces, as in `adcp!(Product { name: .. })`";
    let usage = syn::Error::new(input.span(), usage);
    let literal = if input.peek(token::Brace) {
        parser.object(input)?
    } else if input.peek(token::Bracket) || input.peek(Lit) {
        parser.value(input)?
    } else {
        return Err(usage);
    };
    if literal.is_expression() {
        return Err(usage);
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(literal)
}

struct Parser {
    is_feature_on: IsFeatureOn,
}

impl Parser {
    fn value(&self, input: ParseStream<'_>) -> syn::Result<Literal> {
        let at = Place::Token(input.span());
        if let Some(value) = scalar(input)? {
            return Ok(Literal::new(at, Form::Scalar(value)));
        }
        if is_object(input).unwrap_or(false) {
            return self.object(input);
        }
        if is_list(input).unwrap_or(false) {
            let content;
            bracketed!(content in input);
            let items = separated(&content, |input| self.value(input))?;
            return Ok(Literal::new(at, Form::List(items)));
        }
        if let Some(path) = type_name(input) {
            let found = names::resolve(&path, self.is_feature_on)?;
            let at = Place::Token(path.segments.last().span());
            let path = Some(path);
            let named = Some(Named { found, path });
            let object = self.object(input)?;
            return Ok(Literal {
                at,
                named,
                ..object
            });
        }
        let tokens = match input.parse()? {
            // rustc would call the parentheses needless where the expansion puts the expression.
            Expr::Paren(inner) => inner.expr.into_token_stream(),
            expression => expression.into_token_stream(),
        };
        Ok(Literal::new(at, Form::Expression(tokens)))
    }

    fn object(&self, input: ParseStream<'_>) -> syn::Result<Literal> {
        let at = Place::Token(input.span());
        let content;
        braced!(content in input);
        let members = separated(&content, |input| self.member(input))?;
        Ok(Literal::new(at, Form::Object(members)))
    }

    fn member(&self, input: ParseStream<'_>) -> syn::Result<Member> {
        let at = Place::Token(input.span());
        let (key, bare) = if input.peek(LitStr) {
            (input.parse::<LitStr>()?.value(), None)
        } else if input.peek(Ident::peek_any) {
            let bare = Ident::parse_any(input)?;
            (bare.unraw().to_string(), Some(bare))
        } else if input.peek(Token![..]) {
            return Err(input.error(
                "a literal can't take members from another value, as they couldn't be checked; \
                 change that value through its fields or setters",
            ));
        } else {
            return Err(input.error("expected a member's name, bare or in quotes"));
        };
        let mark = input.parse::<Option<Token![?]>>()?;
        let value = match &bare {
            Some(variable) if is_end(input) => {
                Literal::new(at, Form::Expression(variable.to_token_stream()))
            }
            _ => {
                input.parse::<Token![:]>()?;
                self.value(input)?
            }
        };
        if let Some(mark) = mark.as_ref().filter(|_| !value.is_expression()) {
            let message = format!(
                "`{key}?` takes an `Option`; this value is always there, so remove the `?`"
            );
            return Err(syn::Error::new(mark.span(), message));
        }
        Ok(Member {
            key,
            at,
            spelling: bare.map_or(Spelling::Quoted, |_| Spelling::Bare),
            optional: mark.is_some(),
            value,
        })
    }
}

fn separated<T>(
    input: ParseStream<'_>,
    read: impl Fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(read(input)?);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(all)
}

fn is_end(input: ParseStream<'_>) -> bool {
    input.is_empty() || input.peek(Token![,])
}

/// Takes a JSON scalar, unless it is only the start of an expression.
fn scalar(input: ParseStream<'_>) -> syn::Result<Option<Value>> {
    let ahead = input.fork();
    let value = match ahead.parse() {
        Ok(Lit::Str(text)) => text.value().into(),
        Ok(Lit::Bool(value)) => value.value.into(),
        Ok(Lit::Int(whole)) => number(whole.base10_digits(), input)?,
        Ok(Lit::Float(fraction)) => number(fraction.base10_digits(), input)?,
        Err(_) if Ident::parse_any(&ahead).is_ok_and(|word| word == "null") => Value::Null,
        _ => return Ok(None),
    };
    Ok(is_end(&ahead).then(|| {
        input.advance_to(&ahead);
        value
    }))
}

fn number(digits: &str, input: ParseStream<'_>) -> syn::Result<Value> {
    let whole = digits.parse().ok().and_then(Number::from_i128);
    let number = whole.or_else(|| Number::from_f64(digits.parse().ok()?));
    let number = number.ok_or_else(|| input.error("this number is too large for JSON"))?;
    Ok(number.into())
}

/// Braces are a block of Rust unless they start as members do.
fn is_object(input: ParseStream<'_>) -> syn::Result<bool> {
    if !input.peek(token::Brace) {
        return Ok(false);
    }
    let ahead = input.fork();
    let content;
    braced!(content in ahead);
    if content.is_empty() || content.peek(Token![..]) {
        return Ok(true);
    }
    let is_variable = content.peek(Ident);
    if content.peek(LitStr) {
        content.parse::<LitStr>()?;
    } else {
        Ident::parse_any(&content)?;
    }
    content.parse::<Option<Token![?]>>()?;
    Ok((content.peek(Token![:]) && !content.peek(Token![::])) || (is_variable && is_end(&content)))
}

/// Brackets are an expression in `[x; 3]` and in `[a, b].map(f)`.
fn is_list(input: ParseStream<'_>) -> syn::Result<bool> {
    if !input.peek(token::Bracket) {
        return Ok(false);
    }
    let ahead = input.fork();
    let content;
    bracketed!(content in ahead);
    let mut rest = content.cursor();
    while let Some((_, next)) = rest.token_tree() {
        if rest.punct().is_some_and(|(mark, _)| mark.as_char() == ';') {
            return Ok(false);
        }
        rest = next;
    }
    Ok(!ahead.peek(Token![.]) && !ahead.peek(token::Bracket))
}

/// Takes the `Path` of `Path { .. }`.
fn type_name(input: ParseStream<'_>) -> Option<Path> {
    let ahead = input.fork();
    let path = Path::parse_mod_style(&ahead).ok()?;
    (ahead.peek(token::Brace) && !ahead.peek2(Token![.])).then(|| {
        input.advance_to(&ahead);
        path
    })
}

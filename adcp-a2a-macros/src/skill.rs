//! The expansion of `#[adcp_skill]`: the function as written, and a type of the same name that
//! holds its card entry and the glue that calls it.

use adcp_a2a_syntax::{Function, Parsed, Report, Shape, Skill, Task};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Type;

use crate::site::Site;

pub(crate) fn expand(arguments: TokenStream, item: TokenStream, site: &Site) -> TokenStream {
    let Ok(function) = syn::parse2::<Function>(item.clone()) else {
        let message = "`#[adcp_skill]` goes on a function with a body; for the agent's type write `#[adcp_agent]`";
        let error = syn::Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#item #error);
    };
    let Parsed {
        model,
        runtime,
        mut report,
    } = Skill::parse(arguments, &function);
    if let Some(skill) = &model {
        check_feature(skill, site, &mut report);
    }
    let import = site.import_runtime(runtime.as_ref());

    if function.is_associated() && !site.is_top_level() {
        // An `impl` can hold no entry.
        return quote!(#item #report);
    }
    if function.signature.receiver().is_some() {
        // Outside an `impl`, rustc would report the `self` a second time.
        let entry = entry(&function, &import, &mistaken());
        let function = without_receiver(function);
        return quote!(#function #report #entry);
    }
    let entry = match model {
        Some(skill) if report.is_empty() => {
            let aliases = aliases(&skill);
            entry(&function, &quote!(#import #aliases), &members(&skill))
        }
        _ => entry(&function, &import, &mistaken()),
    };
    quote!(#item #report #entry)
}

fn check_feature(skill: &Skill, site: &Site, report: &mut Report) {
    if let Task::Adcp(task) = skill.task
        && let Some(feature) = task.feature
        && !(site.is_feature_on)(feature)
    {
        let message = format!(
            "`{}` needs the cargo feature `{feature}`: add `features = [\"{feature}\"]` to the \
             `adcp-a2a-runtime` dependency in Cargo.toml",
            task.name
        );
        report.error(&skill.id, message);
    }
}

fn entry(function: &Function, names: &TokenStream, members: &TokenStream) -> TokenStream {
    // With the attribute's span the name draws no lint, so the expansion needs no `allow`: one
    // would clash with a `forbid`, or hide the warning for a skill that no agent lists.
    let mut name = function.signature.ident.clone();
    name.set_span(Span::call_site());
    let visibility = &function.visibility;
    quote! {
        #[doc(hidden)]
        #visibility enum #name {}

        const _: () = {
            #names

            impl #name {
                #members
            }
        };
    }
}

/// Names the signature's types, so that each is resolved once more and no oftener.
///
/// rustc merges two errors only if they are identical, and an unknown type's error suggests a
/// generic parameter after its item's name. So the aliases take the span of the function's name.
fn aliases(skill: &Skill) -> TokenStream {
    let Shape {
        context,
        request,
        result,
        ..
    } = &skill.shape;
    let alias = |name, ty: &Type| {
        let name = Ident::new(name, skill.function.span());
        quote!(type #name = #ty;)
    };
    let context = context.as_ref().map(|context| alias("__Context", context));
    let (request, result) = (alias("__Request", request), alias("__Result", result));
    quote!(#context #request #result)
}

/// The alias of a type, spread over that type's tokens so that an error about it underlines them.
fn blamed(name: &str, ty: &Type) -> TokenStream {
    let mut spans = ty.to_token_stream().into_iter().map(|token| token.span());
    let name = Ident::new(name, spans.next().unwrap_or_else(Span::call_site));
    let end = spans.last().map(|last| quote_spanned!(last=> <>));
    quote!(#name #end)
}

fn members(skill: &Skill) -> TokenStream {
    let Skill {
        id,
        name,
        description,
        tags,
        examples,
        transactional,
        shape,
        ..
    } = skill;
    let id = id.value();
    let (request, result) = (
        blamed("__Request", &shape.request),
        blamed("__Result", &shape.result),
    );
    let (decoder, encoder, custom) = match skill.task {
        Task::Adcp(task) => {
            let [marker, expected, response] =
                ["", "Request", "Response"].map(|kind| format_ident!("{}{kind}", task.type_name));
            (
                quote!(__adcp::decoder::<#request, __adcp::types::#expected>()),
                quote!(__adcp::encoder::<#result, __adcp::tasks::#marker, __adcp::types::#response>()),
                quote!(__adcp::None),
            )
        }
        Task::Custom { mutating } => (
            quote!(__adcp::custom_decoder::<#request, #mutating>()),
            quote!(__adcp::custom_encoder::<#result>()),
            quote!(__adcp::custom_info(#mutating, &Self::REQUEST, &Self::RESULT)),
        ),
    };
    let context = if shape.context.is_some() {
        quote!(__Context)
    } else {
        quote!(())
    };
    let start = start(skill);
    quote! {
        pub const ID: &'static str = #id;
        pub const INFO: __adcp::SkillInfo = __adcp::SkillInfo {
            id: Self::ID,
            name: #name,
            description: #description,
            tags: &[#(#tags),*],
            examples: &[#(#examples),*],
            transactional: #transactional,
            may_defer: Self::RESULT.may_defer,
            custom: #custom,
        };
        const REQUEST: __adcp::Decoder<__Request> = #decoder;
        const RESULT: __adcp::Encoder<__Result> = #encoder;
        pub const HANDLER: __adcp::Handler<#context> = __adcp::Handler::new(#start);
    }
}

/// The closure that decodes the request, calls the function and erases its answer.
fn start(skill: &Skill) -> TokenStream {
    let function = &skill.function;
    // A future that isn't `Send` is reported at the function's name.
    let span = Span::call_site().located_at(function.span());
    let [call, cx, request] = ["__call", "__cx", "__request"].map(|name| Ident::new(name, span));
    let (make_cx, arguments) = match skill
        .shape
        .context
        .as_ref()
        .map(|ty| blamed("__Context", ty))
    {
        Some(context) => (
            quote!(let #cx = __adcp::context::<#context>(&#call);),
            quote!(#cx, #request),
        ),
        None => (quote!(), quote!(#request)),
    };
    let run = if skill.shape.is_async {
        quote!(Self::RESULT.encode(#function(#arguments).await))
    } else {
        quote!(__adcp::run_blocking(__adcp::Box::new(move || Self::RESULT.encode(#function(#arguments)))).await)
    };
    quote_spanned! {span=>
        |#call| __adcp::Box::pin(async move {
            #make_cx
            let #request = Self::REQUEST.decode(&#call)?;
            #run
        })
    }
}

/// The members that an agent names, for a skill whose mistake has been reported.
fn mistaken() -> TokenStream {
    quote! {
        pub const ID: &'static str = Self::INFO.id;
        pub const INFO: __adcp::SkillInfo = __adcp::SkillInfo::MISTAKEN;
        pub const HANDLER: __adcp::Handler<()> = __adcp::NotASkill::HANDLER;
    }
}

fn without_receiver(mut function: Function) -> Function {
    function.signature.inputs = function.signature.inputs.into_iter().skip(1).collect();
    function.body = quote!({ ::core::unreachable!() });
    function
}

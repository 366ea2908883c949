//! The expansion of `#[adcp_skill]`: the function as written, and a type of the same name that
//! holds its card entry and the glue that calls it.

use adcp_a2a_syntax::{Function, Parsed, Report, Skill, Task};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse_quote;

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

    if function.signature.receiver().is_some() {
        // An `impl` can hold no entry. Outside one, rustc would report the `self` a second time.
        if !site.is_top_level() {
            return quote!(#item #report);
        }
        let entry = entry(&function, &import, &mistaken());
        let function = without_receiver(function);
        return quote!(#function #report #entry);
    }
    let members = match model {
        Some(skill) if report.is_empty() => members(&skill),
        _ => mistaken(),
    };
    let entry = entry(&function, &import, &members);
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

fn entry(function: &Function, import: &TokenStream, members: &TokenStream) -> TokenStream {
    // With the attribute's span the name draws no lint, so the expansion needs no `allow`: one
    // would clash with a `forbid`, or hide the warning for a skill that no agent lists.
    let mut name = function.signature.ident.clone();
    name.set_span(Span::call_site());
    let visibility = &function.visibility;
    quote! {
        #[doc(hidden)]
        #visibility enum #name {}

        const _: () = {
            #import

            impl #name {
                #members
            }
        };
    }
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
    let (id, request, result) = (id.value(), &shape.request, &shape.result);
    let (decoder, encoder, custom) = match skill.task {
        Task::Adcp(task) => {
            let [marker, expected, response] =
                ["", "Request", "Response"].map(|kind| format_ident!("{}{kind}", task.type_name));
            (
                quote!(__adcp::decoder::<#request, __adcp::tasks::#marker, __adcp::types::#expected>()),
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
    let context = shape.context.clone().unwrap_or_else(|| parse_quote!(()));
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
        const REQUEST: __adcp::Decoder<#request> = #decoder;
        const RESULT: __adcp::Encoder<#result> = #encoder;
        pub const HANDLER: __adcp::Handler<#context> = __adcp::Handler::new(#start);
    }
}

/// The closure that decodes the request, calls the function and erases its answer.
fn start(skill: &Skill) -> TokenStream {
    let function = &skill.function;
    // A future that isn't `Send` is reported at the function's name.
    let span = Span::call_site().located_at(function.span());
    let [call, cx, request] = ["__call", "__cx", "__request"].map(|name| Ident::new(name, span));
    let (make_cx, arguments) = match &skill.shape.context {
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

type Audio = Seller<Postgres>;
const _: () = {
    use ::adcp_a2a_runtime::__private as __adcp;
    use __adcp::{NotASkill as __handle, NotASkill as __handle_};
    {
        #[cfg(feature = "signals")]
        use signals::handle as __handle;
        type __handle_ = handle;
        const __AGENT: __adcp::AgentInfo = __adcp::AgentInfo {
            name: "Audio",
            description: "Sells audio.",
            version: "2.0.0",
            url: "https://ads.example/sales",
            provider: __adcp::Some(__adcp::Provider {
                organization: "Acme",
                url: "https://acme.example",
            }),
            documentation_url: __adcp::Some("https://ads.example/docs"),
            icon_url: __adcp::Some("https://ads.example/icon.png"),
            specialisms: &[#[cfg(feature = "signals")] "signal-owned"],
            skills: &[#[cfg(feature = "signals")] __handle::INFO, __handle_::INFO],
        };
        impl __adcp::Agent for Audio {
            const INFO: &'static __adcp::AgentInfo = &__AGENT;
            fn dispatch(
                __skill: &str,
                __call: __adcp::Arc<__adcp::Call>,
            ) -> __adcp::Option<__adcp::SkillFuture> {
                match __skill {
                    #[cfg(feature = "signals")]
                    __handle::ID => __handle::HANDLER.serve::<Self>(__call),
                    __handle_::ID => __handle_::HANDLER.serve::<Self>(__call),
                    _ => __adcp::None,
                }
            }
        }
        #[cfg(feature = "signals")]
        const _: () = __AGENT.check_entry(0, "signals::handle").enforce();
        const _: () = __AGENT
            .check_entry(0 + ::core::cfg!(all(feature = "signals")) as usize, "handle")
            .enforce();
        #[cfg(feature = "signals")]
        const _: () = __AGENT.check_specialism("signal-owned").enforce();
        const _: () = __AGENT.check_capabilities().enforce();
        #[cfg(not(test))]
        const _: () = __AGENT
            .check_built_card(
                ::core::module_path!(),
                ::core::option_env!("ADCP_BUILT_CARDS"),
            )
            .enforce();
    }
};

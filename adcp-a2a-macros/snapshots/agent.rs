/// Sells connected-TV inventory.
struct Seller {
    catalog: Vec<Product>,
}
const _: () = {
    use ::adcp_a2a_runtime::__private as __adcp;
    use __adcp::{NotASkill as __get_adcp_capabilities, NotASkill as __create_media_buy};
    {
        use self::get_adcp_capabilities as __get_adcp_capabilities;
        use buys::create_media_buy as __create_media_buy;
        const __AGENT: __adcp::AgentInfo = __adcp::AgentInfo {
            name: "StreamHaus",
            description: "Sells connected-TV inventory.",
            version: ::core::env!("CARGO_PKG_VERSION"),
            url: "http://127.0.0.1:8080",
            provider: __adcp::None,
            documentation_url: __adcp::None,
            icon_url: __adcp::None,
            specialisms: &[],
            skills: &[__get_adcp_capabilities::INFO, __create_media_buy::INFO],
        };
        impl __adcp::Agent for Seller {
            const INFO: &'static __adcp::AgentInfo = &__AGENT;
            fn dispatch(
                __skill: &str,
                __call: __adcp::Arc<__adcp::Call>,
            ) -> __adcp::Option<__adcp::SkillFuture> {
                match __skill {
                    __get_adcp_capabilities::ID => {
                        __get_adcp_capabilities::HANDLER.serve::<Self>(__call)
                    }
                    __create_media_buy::ID => {
                        __create_media_buy::HANDLER.serve::<Self>(__call)
                    }
                    _ => __adcp::None,
                }
            }
        }
        const _: () = __AGENT.check_entry(0, "get_adcp_capabilities").enforce();
        const _: () = __AGENT.check_entry(1, "buys::create_media_buy").enforce();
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

/// Holds inventory for a day.
async fn acme_hold(request: Hold) -> Result<Held, AdcpError> {
    hold(request).await
}
#[doc(hidden)]
enum acme_hold {}
const _: () = {
    use ::adcp_a2a_runtime::__private as __adcp;
    type __Request = Hold;
    type __Result = Result<Held, AdcpError>;
    impl acme_hold {
        pub const ID: &'static str = "acme_hold";
        pub const INFO: __adcp::SkillInfo = __adcp::SkillInfo {
            id: Self::ID,
            name: "Acme hold",
            description: "Holds inventory for a day.",
            tags: &["custom"],
            examples: &[],
            transactional: false,
            may_defer: Self::RESULT.may_defer,
            custom: __adcp::custom_info(true, &Self::REQUEST, &Self::RESULT),
        };
        const REQUEST: __adcp::Decoder<__Request> = __adcp::custom_decoder::<
            __Request,
            true,
        >();
        const RESULT: __adcp::Encoder<__Result> = __adcp::custom_encoder::<__Result>();
        pub const HANDLER: __adcp::Handler<()> = __adcp::Handler::new(|__call| __adcp::Box::pin(async move {
            let __request = Self::REQUEST.decode(&__call)?;
            Self::RESULT.encode(acme_hold(__request).await)
        }));
    }
};

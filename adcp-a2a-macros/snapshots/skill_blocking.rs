pub(crate) fn buy(
    request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    book(request)
}
#[doc(hidden)]
pub(crate) enum buy {}
const _: () = {
    use platform::adcp::__private as __adcp;
    type __Request = CreateMediaBuyRequest;
    type __Result = Result<Reply<tasks::CreateMediaBuy>, AdcpError>;
    impl buy {
        pub const ID: &'static str = "create_media_buy";
        pub const INFO: __adcp::SkillInfo = __adcp::SkillInfo {
            id: Self::ID,
            name: "Buy",
            description: "Books a \"flight\".",
            tags: &["ctv", "audio"],
            examples: &["Buy spring CTV"],
            transactional: true,
            may_defer: Self::RESULT.may_defer,
            custom: __adcp::None,
        };
        const REQUEST: __adcp::Decoder<__Request> = __adcp::decoder::<
            __Request,
            __adcp::types::CreateMediaBuyRequest,
        >();
        const RESULT: __adcp::Encoder<__Result> = __adcp::encoder::<
            __Result,
            __adcp::tasks::CreateMediaBuy,
            __adcp::types::CreateMediaBuyResponse,
        >();
        pub const HANDLER: __adcp::Handler<()> = __adcp::Handler::new(|__call| __adcp::Box::pin(async move {
            let __request = Self::REQUEST.decode(&__call)?;
            __adcp::run_blocking(
                    __adcp::Box::new(move || Self::RESULT.encode(buy(__request))),
                )
                .await
        }));
    }
};

pub(crate) fn buy(
    request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    book(request)
}
#[doc(hidden)]
pub(crate) enum buy {}
const _: () = {
    use platform::adcp::__private as __adcp;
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
        const REQUEST: __adcp::Decoder<CreateMediaBuyRequest> = __adcp::decoder::<
            CreateMediaBuyRequest,
            __adcp::tasks::CreateMediaBuy,
            __adcp::types::CreateMediaBuyRequest,
        >();
        const RESULT: __adcp::Encoder<Result<Reply<tasks::CreateMediaBuy>, AdcpError>> = __adcp::encoder::<
            Result<Reply<tasks::CreateMediaBuy>, AdcpError>,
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

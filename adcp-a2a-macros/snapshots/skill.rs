/// Finds inventory that fits a brief.
async fn get_products(
    cx: Context<Seller>,
    request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    cx.search(request).await
}
#[doc(hidden)]
enum get_products {}
const _: () = {
    use ::adcp_a2a_runtime::__private as __adcp;
    impl get_products {
        pub const ID: &'static str = "get_products";
        pub const INFO: __adcp::SkillInfo = __adcp::SkillInfo {
            id: Self::ID,
            name: "Get products",
            description: "Finds inventory that fits a brief.",
            tags: &["ctv"],
            examples: &[],
            transactional: false,
            may_defer: Self::RESULT.may_defer,
            custom: __adcp::None,
        };
        const REQUEST: __adcp::Decoder<GetProductsRequest> = __adcp::decoder::<
            GetProductsRequest,
            __adcp::tasks::GetProducts,
            __adcp::types::GetProductsRequest,
        >();
        const RESULT: __adcp::Encoder<Result<GetProductsResponse, AdcpError>> = __adcp::encoder::<
            Result<GetProductsResponse, AdcpError>,
            __adcp::tasks::GetProducts,
            __adcp::types::GetProductsResponse,
        >();
        pub const HANDLER: __adcp::Handler<Context<Seller>> = __adcp::Handler::new(|
            __call|
        __adcp::Box::pin(async move {
            let __cx = __adcp::context::<Context<Seller>>(&__call);
            let __request = Self::REQUEST.decode(&__call)?;
            Self::RESULT.encode(get_products(__cx, __request).await)
        }));
    }
};

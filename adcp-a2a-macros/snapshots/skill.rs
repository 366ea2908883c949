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
    type __Context = Context<Seller>;
    type __Request = GetProductsRequest;
    type __Result = Result<GetProductsResponse, AdcpError>;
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
        const REQUEST: __adcp::Decoder<__Request> = __adcp::decoder::<
            __Request,
            __adcp::types::GetProductsRequest,
        >();
        const RESULT: __adcp::Encoder<__Result> = __adcp::encoder::<
            __Result,
            __adcp::tasks::GetProducts,
            __adcp::types::GetProductsResponse,
        >();
        pub const HANDLER: __adcp::Handler<__Context> = __adcp::Handler::new(|__call| __adcp::Box::pin(async move {
            let __cx = __adcp::context::<__Context>(&__call);
            let __request = Self::REQUEST.decode(&__call)?;
            Self::RESULT.encode(get_products(__cx, __request).await)
        }));
    }
};

fn literal() {
    let _ = {
        use ::adcp_a2a_runtime::__private::literal::{self as __adcp, Convert as _};
        __adcp::named::<
            Product,
        >({
            let mut __object = __adcp::blank::<__adcp::Product>();
            __object.product_id = __adcp::given::<__adcp::ProductId, _>(id).convert();
            __object.name = __adcp::string("Prime-time CTV");
            __object.description = __adcp::given::<
                __adcp::String,
                _,
            >(format!("{seconds}-second spots"))
                .convert();
            if let __adcp::Some(__present) = __adcp::optional(expiry) {
                __object.expires_at = __adcp::Some(
                    __adcp::given::<__adcp::Timestamp, _>(__present).convert(),
                );
            }
            __object.delivery_type = __adcp::DeliveryType::Guaranteed;
            __object.publisher_properties = __adcp::vec([
                __adcp::PublisherPropertySelector::All({
                    let mut __object = __adcp::blank::<
                        __adcp::PublisherPropertySelectorAll,
                    >();
                    __object.publisher_domain = __adcp::Some(
                        __adcp::string("streamhaus.example"),
                    );
                    __object
                }),
            ]);
            __object.pricing_options = __adcp::vec([
                __adcp::PricingOption::Cpm(
                    __adcp::named::<
                        CpmPricingOption,
                    >({
                        let mut __object = __adcp::blank::<__adcp::CpmPricingOption>();
                        __object.pricing_option_id = __adcp::string("usd");
                        __object.currency = __adcp::string("USD");
                        __object.fixed_price = __adcp::Some(28.0);
                        __object
                    }),
                ),
            ]);
            __object.format_options = __adcp::Some(
                __adcp::list::<__adcp::ProductFormatDeclaration, _>(formats).collect(),
            );
            __object.reporting_capabilities = __adcp::given::<
                __adcp::ReportingCapabilities,
                _,
            >(reports)
                .convert();
            __object
        })
    };
}

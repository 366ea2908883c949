fn literal() {
    let _ = {
        use ::adcp_a2a_runtime::__private::literal::{self as __adcp, Convert as _};
        __adcp::named::<
            CreateMediaBuyResponse,
        >(
            __adcp::CreateMediaBuyResponse::Success({
                let mut __object = __adcp::blank::<__adcp::CreateMediaBuySuccess>();
                __object.media_buy_id = __adcp::text::<__adcp::MediaBuyId>("mb-1");
                __object.confirmed_at = __adcp::None;
                __object.creative_deadline = __adcp::Some(
                    __adcp::timestamp("2031-06-30T18:00:00Z"),
                );
                __object.revision = 1;
                __object.packages = __adcp::Vec::new();
                __object.ext = __adcp::Some({
                    let mut __object = __adcp::Map::new();
                    __object
                        .insert(
                            __adcp::string("acme"),
                            __adcp::Value::Array(
                                __adcp::vec([
                                    __adcp::json(true),
                                    __adcp::json(-1i64),
                                    __adcp::json(2.5f64),
                                    __adcp::Value::Null,
                                    __adcp::given::<__adcp::Value, _>(note).convert(),
                                ]),
                            ),
                        );
                    __object
                });
                __object
                    .extra
                    .insert(
                        __adcp::string("x_trace"),
                        __adcp::given::<__adcp::Value, _>(trace).convert(),
                    );
                __object.status = __adcp::TaskStatus::Completed;
                __object
            }),
        )
    };
}

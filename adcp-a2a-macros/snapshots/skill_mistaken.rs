/// Finds signals.
async fn get_signals(
    request: GetSignalsRequest,
) -> Result<GetSignalsResponse, AdcpError> {
    find(request).await
}
::core::compile_error! {
    "unknown argument `tag`: did you mean `tags`?"
}
::core::compile_error! {
    "`get_signals` needs the cargo feature `signals`: add `features = [\"signals\"]` to the `adcp-a2a-runtime` dependency in Cargo.toml"
}
#[doc(hidden)]
enum get_signals {}
const _: () = {
    use ::adcp_a2a_runtime::__private as __adcp;
    impl get_signals {
        pub const ID: &'static str = Self::INFO.id;
        pub const INFO: __adcp::SkillInfo = __adcp::SkillInfo::MISTAKEN;
        pub const HANDLER: __adcp::Handler<()> = __adcp::NotASkill::HANDLER;
    }
};

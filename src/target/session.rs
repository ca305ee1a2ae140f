/// What a target remembers of one conversation. Never stored.
#[derive(Default)]
pub(crate) struct Session {}

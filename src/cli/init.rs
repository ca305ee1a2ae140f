//! `leakgauge init`.

use super::exit::Ending;

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) async fn run(args: Args) -> Ending {
    todo!()
}

//! The `leakgauge` program.

fn main() -> std::process::ExitCode {
    leakgauge::command_line()
}

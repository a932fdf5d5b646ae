//! The `cltest` command.

fn main() -> std::process::ExitCode {
    cltest::main()
}

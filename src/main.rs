fn main() -> std::process::ExitCode {
    token_harness::cli::main()
}

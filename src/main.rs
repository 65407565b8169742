fn main() -> std::process::ExitCode {
    modclash::run(std::env::args_os())
}

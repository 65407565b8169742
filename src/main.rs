// A repeated check is short, and with the system allocator much of it goes to page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    modclash::run(std::env::args_os())
}

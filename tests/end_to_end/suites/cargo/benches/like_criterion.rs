// criterion takes minutes to build, so a script stands in for it.
use std::os::unix::process::CommandExt;

fn main() {
    let home = std::env::var("CRITERION_HOME").unwrap_or("target/criterion".into());
    let mut script = std::process::Command::new(std::env::var("PYTHON").unwrap());
    script.args(["-S", "like_criterion.py", &home]).args(std::env::args().skip(1));
    panic!("{}", script.exec());
}

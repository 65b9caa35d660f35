fn main() {
    if let Ok(nanoseconds) = std::env::var("PRINTS") {
        println!("test printed ... bench: {nanoseconds} ns/iter (+/- 1)");
    }
}

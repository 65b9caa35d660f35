// Each benchmark reports a time of its own, so none can pass for another.
use criterion::{criterion_group, criterion_main, Criterion};
use std::time::Duration;

fn add(criterion: &mut Criterion, name: &str, micros: u64) {
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|count| {
            std::thread::sleep(Duration::from_micros(100 * count));
            Duration::from_micros(count * micros)
        })
    });
}

fn first(criterion: &mut Criterion) {
    let long = "é".repeat(60);
    add(criterion, "twice", 101);
    add(criterion, "twice", 102);
    add(criterion, "own #2", 103);
    add(criterion, &format!("x{long} a"), 104);
    add(criterion, &format!("x{long} left out"), 105);
    add(criterion, &format!("x{long} b"), 106);
    add(criterion, "overwritten", 107);
}

fn second(criterion: &mut Criterion) {
    add(criterion, "overwritten", 108);
}

criterion_group!(one, first);
criterion_group!(two, second);
criterion_main!(one, two);

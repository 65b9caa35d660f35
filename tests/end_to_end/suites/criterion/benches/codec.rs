// Each side's variables say what has changed. iter_custom makes times up.
use criterion::{black_box, criterion_group, criterion_main, BenchmarkId, Criterion, Throughput};
use std::time::Duration;

fn setting(name: &str, otherwise: u64) -> u64 {
    std::env::var(name).map_or(otherwise, |text| text.parse().unwrap())
}

#[inline(never)]
fn spin(steps: u64) {
    for step in 0..steps {
        black_box(step);
    }
}

// It takes some real time too, by which criterion chooses the count.
fn made_up(count: u64, micros: u64) -> Duration {
    spin(1000 * count);
    Duration::from_micros(count * micros)
}

fn benchmarks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("encode");
    group.throughput(Throughput::Bytes(64));
    for (name, micros) in [("a+b (x)", setting("MICROSECONDS", 100)), ("plain", 100)] {
        group.bench_function(BenchmarkId::new(name, 64), |bencher| {
            bencher.iter_custom(|count| made_up(count, micros))
        });
    }
    group.finish();
    criterion.bench_function("risky", |bencher| {
        assert!(setting("PANIC", 0) == 0, "out of range");
        bencher.iter_custom(|count| made_up(count, 100))
    });
    let steps = setting("STEPS", 1000);
    criterion.bench_function("real work", |bencher| bencher.iter(|| spin(steps)));
}

criterion_group!(all, benchmarks);
criterion_main!(all);

#![feature(test)]
extern crate test;

#[test]
fn plain() {}

#[bench]
fn sum(bencher: &mut test::Bencher) {
    assert_eq!(std::env::var("BY_RUNNER").unwrap(), "a $b");
    assert_eq!(std::env::var("CARGO_PKG_NAME").unwrap(), "mixed");
    assert!(std::path::Path::new("Cargo.toml").exists());
    bencher.iter(|| (0..test::black_box(100u64)).sum::<u64>())
}

#[bench]
#[cfg(feature = "extra")]
fn sum_panics(_: &mut test::Bencher) {
    panic!("out of range")
}

#[bench]
#[ignore]
fn sum_ignored(_: &mut test::Bencher) {}

#[bench]
fn left_out(_: &mut test::Bencher) {}

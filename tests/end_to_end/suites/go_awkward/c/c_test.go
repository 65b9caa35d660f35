package c

import "testing"

// With one CPU, its name seems to end in a count of them.
func BenchmarkSized(b *testing.B) {
	b.Run("n-64", func(b *testing.B) { b.ReportMetric(40, "ns/op") })
}

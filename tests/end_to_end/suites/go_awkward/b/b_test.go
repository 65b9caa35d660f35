//go:build tagged

package b

import (
	"os"
	"testing"
)

func BenchmarkCrash(b *testing.B) {
	if os.Getenv("CRASH") != "" {
		os.Exit(7)
	}
	b.ReportMetric(30, "ns/op")
}

func BenchmarkTagged(b *testing.B) { b.ReportMetric(31, "ns/op") }

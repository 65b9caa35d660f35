// Each benchmark reports a time of its own, so none can pass for another.
package a

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

var size = flag.Int("size", 0, "")
var linked = "0"

func takes(nanoseconds int) func(*testing.B) {
	return func(b *testing.B) { b.ReportMetric(float64(nanoseconds), "ns/op") }
}

func TestMain(m *testing.M) {
	fmt.Println("Benchmarks need a database")
	os.Exit(m.Run())
}

func BenchmarkNames(b *testing.B) {
	for at, name := range []string{"x", "x", "x/y", "", "a|b (c) [d]", "é\x01\\", "/usr//lib", "n-2"} {
		b.Run(name, takes(1+at))
	}
	b.Run("skipped", func(b *testing.B) { b.Skip("no AVX") })
}

func BenchmarkGiven(b *testing.B) {
	b.Run("args", takes(100+*size))
	b.Run("ldflags", takes(200+number(linked)))
	b.Run("exec", takes(300+number(os.Getenv("BY_RUNNER"))))
	b.Run("unset", takes(400+number(os.Getenv("UNSET"))))
	b.Run("count", func(b *testing.B) { takes(500 + b.N)(b) })
}

func BenchmarkHalf(b *testing.B) {
	b.Run("chosen", takes(20))
	b.Run("other", func(b *testing.B) { panic("it was not chosen") })
}

func BenchmarkChatter(b *testing.B) {
	fmt.Print("BenchmarkNone\nloading ")
	b.Log("loaded")
	takes(21)(b)
}

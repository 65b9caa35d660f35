// Each side's variables say what has changed. ReportMetric makes times up.
package codec

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func setting(name string, otherwise int) int {
	if number, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return number
	}
	return otherwise
}

var sink int

//go:noinline
func spin(steps int) {
	for step := 0; step < steps; step++ {
		sink += step
	}
}

// A busy machine holds up the start of one process, and not that of the next.
func init() {
	status, _ := os.ReadFile("/proc/self/status")
	if os.Getenv("HOLD_UP") != "" && !strings.Contains(string(status), "TracerPid:\t0") &&
		os.Mkdir("held-up", 0o700) == nil {
		time.Sleep(100 * time.Millisecond)
	}
}

func TestIsNotRun(t *testing.T) { t.Fatal("a test ran") }

func BenchmarkEncode(b *testing.B) {
	for _, name := range []string{"a+b (x)", "risky", "size=10"} {
		b.Run(name, func(b *testing.B) {
			if name == "risky" && setting("PANIC", 0) != 0 {
				os.Stdout.WriteString(os.Getenv("LAST_WORDS"))
				panic("out of range")
			}
			spin(100 * b.N)
			if name == "a+b (x)" {
				b.ReportMetric(float64(setting("NANOSECONDS", 100)), "ns/op")
			} else {
				b.ReportMetric(100, "ns/op")
			}
		})
	}
}

func BenchmarkSkipped(b *testing.B) { b.Skip("no AVX") }

func BenchmarkRealWork(b *testing.B) {
	if _, err := os.Stat("codec_test.go"); err != nil {
		b.Fatal("not in the package's folder")
	}
	steps := setting("STEPS", 1000)
	nap := time.Duration(setting("NAP_MILLISECONDS", 0)) * time.Millisecond
	for i := 0; i < b.N; i++ {
		spin(steps)
		time.Sleep(nap)
	}
}

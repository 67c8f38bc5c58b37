package harness

import (
	"fmt"
	"strings"
	"time"
)

// Header starts a Markdown table on standard output.
func Header(columns ...any) {
	fmt.Println()
	Row(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

// Row prints a row of a table. A Result is shown as its wall time and memory.
func Row(cells ...any) {
	for _, cell := range cells {
		switch cell := cell.(type) {
		case Result:
			fmt.Printf("| %s, %.0f MiB ", Duration(cell.Wall), cell.MiB())
		case time.Duration:
			fmt.Printf("| %s ", Duration(cell))
		case float64:
			fmt.Printf("| %.3f ", cell)
		default:
			fmt.Printf("| %v ", cell)
		}
	}
	fmt.Println("|")
}

// Duration writes a time with about three digits.
func Duration(d time.Duration) string {
	switch {
	case d >= 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d >= time.Millisecond:
		return fmt.Sprintf("%.3g ms", 1e3*d.Seconds())
	}
	return fmt.Sprintf("%.3g µs", 1e6*d.Seconds())
}

// Ratio writes how many times a is b.
func Ratio[T ~int64 | ~float64](a, b T) string { return fmt.Sprintf("%.1f×", float64(a)/float64(b)) }

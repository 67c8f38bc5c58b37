package app

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
)

// TableWidth is the widest table that is printed, in characters.
const TableWidth = 100

// Counted returns "1 state" or "1,024 states".
func Counted[N int | uint32 | uint64](n N, noun string) string {
	digits := strconv.FormatUint(uint64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}

// Aligned pads the cells of rows so that they form columns.
func Aligned(rows [][]string) string {
	var padded, trimmed strings.Builder
	w := tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t")+"\t")
	}
	_ = w.Flush() // a Builder does not fail
	for line := range strings.Lines(padded.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

package sample

import (
	"fmt"
	"strings"
	"testing"
)

// table returns a trace whose rows are the events a, b, c... with the given further cells.
func table(header string, cells ...string) string {
	file := "case;event;" + header + "\n"
	for i, cell := range cells {
		file += fmt.Sprintf("1;%c;%s\n", 'a'+i, cell)
	}
	return file
}

func TestTimesOrderEventsInAnyUsualForm(t *testing.T) {
	for _, times := range [][2]string{
		{"20240301T110000Z", "20240301T100000Z"},
		{"02-03-2021:09.15", "27-02-2021:16.40"},
		{"01.03.2021 09:15:00", "27.02.2021 16:40:00"},
		{"3/1/21 9:15 AM", "2/27/21 4:40 PM"},
		{"2/3/2021 1:00 PM", "2/3/2021 11:00 AM"},
		{"2021/10/01 09:00:00.5", "2021/9/30"},
		{"2021-03-01 10:00:00,200", "2021-03-01 10:00:00,100"},
		{"01/Apr/2021:10:00:00 +0000", "01/Apr/2021:10:30:00 +0100"},
		{"Apr 1, 2021, 9:00 AM", "Mar 2, 2021, 9:00 AM"},
		{"1-Apr-21", "2-Mar-21"},
		{"Thu, 01 Apr 2021 10:00:00 GMT", "Wed, 31 Mar 2021 10:00:00 GMT"},
	} {
		if got, err := readAll(t, table("Uhrzeit", times[:]...), csvFile); err != nil || show(got) != "+b.a" {
			t.Errorf("%q: got %q, %v", times, show(got), err)
		}
	}
}

func TestWhatCouldChangeTheOrderIsUsedOrStops(t *testing.T) {
	for _, c := range []struct{ file, column, format, want string }{
		{table("start;end", "2021-01-03;2021-01-04", "2021-01-01;2021-01-02"), "", "", "+b.a"},
		{table("start;end", "2021-01-01;2021-01-04", "2021-01-02;2021-01-03"), "", "", `"end" would put the events in another order`},
		{table("start;end", "2021-01-01;2021-01-04", "2021-01-02;2021-01-03"), "end", "", "+b.a"},
		{table("created_at", "1700000009", "1700000001"), "", "", "+b.a"},
		{table("@timestamp", "2", "1"), "", "", "+b.a"},
		{table("x", "1700000009", "1700000001", "1700000005"), "", "", "--time-column"},
		{table("response time", "9", "3", "5"), "", "", "--time-column none"},
		{table("response time", "9", "3", "5"), "none", "", "+a.b.c"},
		{table("response time;ts", "9;1", "3;2", "5;3"), "", "", "+a.b.c"},
		{table("position", "40", "10", "70"), "", "", "+a.b.c"},
		{table("position", "3", "1", "2"), "", "", "--time-column"},
		{table("position", "3", "1", "2"), "position", "", "+b.c.a"},
		{table("number", "90", "70", "40", "30", "10"), "", "", "--time-column"},
		{table("index;time", "0;2021-01-02", "1;2021-01-01"), "", "", "+b.a"},
		{table("day", "01/02/2021", "02/01/2021"), "", "", "whether days or months come first"},
		{table("day", "01/02/2021", "02/01/2021"), "", "%d/%m/%Y", "+b.a"},
		{table("day", "1/2/2021", "2/1/2021"), "day", "%m/%d/%Y", "+a.b"},
		{table("day", "01/02/2021", "02/01/2021"), "", "%Y-%j", "no column has times of the form"},
		{table("x", "2021年3月2日", "2021年3月1日"), "", "", "--time-format"},
		{table("x", "2021年3月2日", "2021年3月1日"), "", "%Y年%m月%d日", "+b.a"},
		{table("x", "2021-03-02", "3 days later"), "", "", `cannot read the time "3 days later"`},
		{table("x", "2021-03-02", "", "2021-03-01"), "", "", "--time-column"},
		{table("x", "2021-03-02", ""), "x", "", "line 3: cannot read the time"},
		{table("date;time", "2021-01-02;00:10", "2021-01-01;23:00", "2021-01-01;23:50"), "", "", "+b.c.a"},
		{table("time", "23:50", "00:10"), "", "", "--time-column"},
		{table("day;took", "2021-01-01;00:10", "2021-01-01;00:05"), "", "", "--time-column"},
		{table("day;n", "2021-01-01;5", "2021-01-01;2", "2021-01-02;1"), "day,n", "", "+b.a.c"},
		{table("ts", "2", "1", "1"), "", "", "the newest events come first"},
		{table("ts", "2", "1", "1"), "ts", "", "+c.b.a"},
		{table("ts", "1", "1", "2"), "", "", "+a.b.c"},
		{table("date;time", "03/02/2021;10:00", "03/02/2021;09:00", "01/03/2021;08:00"), "", "%d/%m/%Y", "+b.a.c"},
		{table("date;time", "03/02/2021;10:00", "03/02/2021;09:00"), "date,time", "%d/%m/%Y", "+b.a"},
		{table("x", "21/03/30", "21/04/01"), "", "", "--time-format"},
		{table("x", "21/03/30", "21/04/01"), "", "%y/%m/%d", "+a.b"},
		{table("x", "01/03/21", "27/02/21"), "", "", "+b.a"},
		{table("x", "07-Mar", "06-Mar"), "", "", "--time-format"},
		{table("x", "March 7th, 2021", "March 6th, 2021"), "", "", "--time-format"},
		{table("x", "44197,758", "44197,251"), "", "", "--time-format"},
		{table("x", "44197,75", "44197,5"), "", "", "--time-format"},
		{table("release", "1.2.11", "1.2.10"), "", "", "--time-column"},
		{table("x", "1.61E+12", "1.59E+12"), "", "", "--time-column"},
		{table("x", "Marketing 2", "Marketing 1"), "", "", "+a.b"},
		{table("date;hour", "2021-01-01;14", "2021-01-01;9"), "", "", `"hour" would put`},
		{table("order", "30", "10", "20"), "", "", "--time-column"},
		{table("ts", "1"), "when", "", `there is no column "when"`},
	} {
		got, err := readAll(t, c.file, Options{Ext: ".csv", Columns: Columns{Time: c.column}, TimeFormat: c.format})
		if show(got) != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q with %q, %q: got %q, %v; want %q", c.file, c.column, c.format, show(got), err, c.want)
		}
	}
}

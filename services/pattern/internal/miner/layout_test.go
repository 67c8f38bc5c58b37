package miner

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var sentences = []string{"cache warmed", "lease has expired", "disk is nearly full", "peer went away"}

// withHeader puts each sentence behind two headers, made by filling a format with the choices that | parts.
func withHeader(format string, choices ...string) (lines []string) {
	for i, sentence := range slices.Concat(sentences, sentences) {
		var args []any
		for _, choice := range choices {
			options := strings.Split(choice, "|")
			args = append(args, options[(i+i/len(sentences))%len(options)])
		}
		lines = append(lines, strings.ReplaceAll(fmt.Sprintf(format, args...), "##", fmt.Sprint(10+i))+sentence)
	}
	return lines
}

// fieldsOf spells the fields that a result gives a line.
func fieldsOf(r *Result, line string) string {
	if winner(r, line) < 0 {
		return "no match"
	}
	p := r.Patterns[winner(r, line)]
	spans, _ := p.Match(line, nil)
	var out []string
	for i, v := range p.Fields() {
		value := spans[p.Gaps()+i]
		out = append(out, v.Name+"="+line[value.Start:value.End])
	}
	return strings.Join(out, "; ")
}

func TestHeadersBecomeFieldsAndNoEvidence(t *testing.T) {
	for _, c := range []struct {
		lines []string
		want  string // of the first line
	}{
		{withHeader("Mar  1 10:00:## %s %s[4##]: ", "falcon|heron", "cron|Mail Helper"), "time=Mar  1 10:00:10; host=falcon; process=cron; pid=410"},
		{withHeader("2026-03-01T10:00:##.5+01:00 %s %s: ", "falcon|heron", "kernel|cron"), "time=2026-03-01T10:00:10.5+01:00; host=falcon; process=kernel"},
		{withHeader("03-01 10:00:##.123 %5s  2## %s %-8s: ", "17|10417", "D|W", "Pager|WindowList"),
			"time=03-01 10:00:10.123; pid=17; thread=210; level=D; logger=Pager"},
		{withHeader("2026-03-01 10:00:##,001 %-5s [%s] a.b.%s: ", "INFO|ERROR", "main|IPC worker 2 on 80", "Pool|Wire"),
			"time=2026-03-01 10:00:10,001; level=INFO; thread=main; logger=a.b.Pool"},
		{withHeader("2026-03-01 10:00:##,001 - %-5s [%s] - ", "WARN|ERROR", "Peer[id=1]/0:0:0:0:0:0:0:0:21:Vote@7|main:Conf@10"),
			"time=2026-03-01 10:00:10,001; level=WARN; thread=Peer[id=1]/0:0:0:0:0:0:0:0:21:Vote@7"},
		{withHeader("2026-03-01 10:00:##,001 - %s - %s - ", "root|app.db", "INFO|WARNING"), "time=2026-03-01 10:00:10,001; logger=root; level=INFO"},
		{withHeader("10:00:##.123 [%s] %-5s c.a.%s - ", "main|pool-1", "INFO|DEBUG", "Pool|Wire"), "time=10:00:10.123; thread=main; level=INFO; logger=c.a.Pool"},
		{withHeader("2026-03-01 10:00:##.123 %5s 77 --- [%8s] o.s.%-6s : ", "INFO|ERROR", "main|exec-1", "Pool|Server"),
			"time=2026-03-01 10:00:10.123; level=INFO; pid=77; thread=main; logger=o.s.Pool"},
		{withHeader("20260301-9:5:7:##1|%s|300##|", "Step_Log|Sync"), "time=20260301-9:5:7:101; logger=Step_Log; pid=30010"},
		{withHeader("2026-03-01T10:00:##Z\t%s\t%s.go:##\t", "info|warn", "a/pool|wire"), "time=2026-03-01T10:00:10Z; level=info; logger=a/pool.go:10"},
		{withHeader("2026/03/01 10:00:## [%s] 7#0: ", "error|notice"), "time=2026/03/01 10:00:10; level=error; logger=7#0"},
		{withHeader("[2026-03-01T10:00:##Z %-5s app::%s] ", "INFO|DEBUG", "db|net"), "time=2026-03-01T10:00:10Z; level=INFO; logger=app::db"},
		{withHeader("%s0301 10:00:##.000123 %7s sync.go:4##] ", "E|I", "912|10417"), "level=E; time=0301 10:00:10.000123; pid=912; logger=sync.go:410"},
		{withHeader("[%5s.0001##] ", "3|12345"), "time=3.000110"},
		{withHeader("%s:%s:", "INFO|ERROR", "root|app.db"), "level=INFO; logger=root"},
		{withHeader("[2026-03-01 10:00:##,001: %s/%s] ", "INFO|ERROR", "MainProcess|Worker-1"), "time=2026-03-01 10:00:10,001; level=INFO; process=MainProcess"},
		{withHeader("%s/%-8s(%5s): ", "D|W", "Pager|WindowList", "17|10417"), "level=D; logger=Pager; pid=17"},
		{withHeader("03-01 10:00:##.123 %s/%s(%5s): ", "D|W", "Pager|Wifi", "17|10417"), "time=03-01 10:00:10.123; level=D; logger=Pager; pid=17"},
		{withHeader("[Sun Mar 01 10:00:##.123456 2026] [%s:%s] ", "core|ssl", "error|warn"), "time=Sun Mar 01 10:00:10.123456 2026; logger=core; level=error"},
		{withHeader("2026-03-01 10:00:##.123 MSK [7##] %s:  ", "LOG|ERROR"), "time=2026-03-01 10:00:10.123 MSK; pid=710; level=LOG"},
		{withHeader("[2026-03-01T10:00:##,001][%-5s][o.e.%-6s] ", "INFO|ERROR", "Pool|Server"), "time=2026-03-01T10:00:10,001; level=INFO; thread=o.e.Pool"},
		{withHeader("10:00:##,001 %-5s (%s) ", "INFO|ERROR", "task-1|worker 2"), "time=10:00:10,001; level=INFO; thread=task-1"},
		{withHeader("<34>1 2026-03-01T10:00:##Z %s su %s - - ", "falcon|heron", "-|17"),
			"priority=34; version=1; time=2026-03-01T10:00:10Z; host=falcon; process=su; pid=-; message_id=-; data=-"},
		{withHeader("7:M 01 Mar 2026 10:00:##.123 %s ", "*|#"), "pid=7; role=M; time=01 Mar 2026 10:00:10.123; level=*"},
		{withHeader("2026-03-01T10:00:##Z %s F ", "stdout|stderr"), "time=2026-03-01T10:00:10Z; stream=stdout; flag=F"},
		{withHeader("[ 03-01 10:00:##.123 17: 2## %s/%s ]\n", "D|W", "Pager|Wifi"), "time=03-01 10:00:10.123; pid=17; thread=210; level=D; logger=Pager"},
		{withHeader("%s: ", "INFO|WARNING"), "level=INFO"},
		{withHeader("\x1b[2m10:00:##\x1b[0m %s\x1b[0m ", "\x1b[32mINFO|\x1b[1;31mERROR"), "time=10:00:10; level=INFO"},
		{withHeader("%s 17700000## 2026.03.01 n## Mar 1 10:00:## %s %s[4]: ", "-|ALARM", "n1/n1|src@adm", "/opt/bin/mon|cron(pam)"),
			"field=-; field_2=1770000010; field_3=2026.03.01; field_4=n10; time=Mar 1 10:00:10; host=n1/n1; process=/opt/bin/mon; pid=4"},
	} {
		for _, lines := range [][]string{c.lines, append([]string{"ready"}, c.lines...)} {
			r, err := job{lines: lines}.learn(t)
			if err != nil {
				t.Fatal(err)
			}
			if got := fieldsOf(r, c.lines[0]); got != c.want || len(r.Patterns) != len(sentences)+len(lines)-len(c.lines) {
				t.Errorf("%q has the fields %q, want %q, under %q", c.lines[0], got, c.want, r.Patterns)
			}
			if other := strings.Replace(c.lines[0], sentences[0], "the roof is on fire", 1); winner(r, other) >= 0 {
				t.Errorf("%q matches %q", r.Patterns[winner(r, other)], other)
			}
		}
	}
}

func TestAFileMayMixLayouts(t *testing.T) {
	first, second := withHeader("Mar  1 10:00:## falcon cron[4##]: "), withHeader("2026-03-01 10:00:## INFO [main] a.Pool: ")
	r, err := job{lines: slices.Concat(first, second[:2])}.learn(t)
	if err != nil {
		t.Fatal(err)
	}
	if got := fieldsOf(r, first[0]) + " / " + fieldsOf(r, second[0]); !strings.Contains(got, "pid=410 / ") || !strings.HasSuffix(got, "logger=a.Pool") {
		t.Errorf("the fields are %q", got)
	}
}

func TestEachFormOfTimeHasItsOwnColumns(t *testing.T) {
	named, bare := withHeader("26/03/01 10:00:## INFO Pool: "), withHeader("2026-03-01 10:00:## INFO ")
	r, err := job{lines: slices.Concat(named, bare)}.learn(t)
	if err != nil || !strings.HasSuffix(fieldsOf(r, named[0]), "logger=Pool") {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestABareTimeIsNoCatchAll(t *testing.T) {
	r := job{lines: fill("2019-07-01 05:48:30,#%", "| up|| down| 7")}.expect(t, "<+>", "<+> up", "<+> down", "<+> <+>")
	for _, line := range []string{"up", "2019-07-01 05:48:30,1 left", "Mar 12 03:00:00 falcon kernel: up"} {
		if winner(r, line) >= 0 {
			t.Errorf("%q matches %q", r.Patterns[winner(r, line)], line)
		}
	}
}

func TestAMessageOfOneValueMatchesNoWord(t *testing.T) {
	const header = "2026-03-01 10:00:01 INFO "
	r := job{lines: fill(header+"%", "#|/a/b|0x1f|true|xKqPmZrTwA")}.expect(t, "<+> <+> <+>")
	if winner(r, header+"meltdown") >= 0 || winner(r, header+"10.0.0.1") < 0 {
		t.Errorf("the variables are %v", r.Patterns[0].Variables())
	}
}

func TestAValueAsARecordsMessageMatchesNoSentence(t *testing.T) {
	r := job{lines: []string{`level=info msg="/a/b"`}}.expect(t, `level=<+> msg="<+>"`)
	if winner(r, `level=info msg="the roof is on fire"`) >= 0 {
		t.Errorf("the variables are %v", r.Patterns[0].Variables())
	}
}

func TestTagsBeforeAMessageAreNoEvidence(t *testing.T) {
	words := "amara|bjorn|chen|dolores|emeka"
	if r, err := (job{lines: fill("[pid #] [client #] %", words)}).learn(t); err != nil || winner(r, "[pid 1] [client 2] meltdown") >= 0 {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestAMessageMayBePadded(t *testing.T) {
	job{lines: fill("Mar  1 10:00:# falcon sudo: % : TTY=tty1", "   amara|    chen|dolores7")}.expect(t, "<+> <+> <+>: <+> : TTY=tty1")
}

func TestAWordAfterATimeIsNoZone(t *testing.T) {
	job{lines: fill("10:00:# %", "GET it|ESTABLISHED")}.expect(t, "<+> GET it", "<+> ESTABLISHED")
}

func TestAnAccessLogIsOneEvent(t *testing.T) {
	lines := []string{
		`192.0.2.1 - - [01/Mar/2026:10:00:01 +0000] "GET /find/red,k7?q=2 HTTP/1.1" 200 512 "-" "curl/8.1.0"`,
		`gate.example - amara [01/Mar/2026:10:00:02 +0000] "POST / HTTP/2.0" 304 - "" "Mozilla/5.0 (X11; \"Linux\")"`,
	}
	r := job{lines: lines}.expect(t, `<+> <+> <+> [<+>] "<+> <+> <+>" <+> <+> "<*>" "<+>"`)
	if got := fieldsOf(r, lines[0]); !strings.Contains(got, "method=GET; path=/find/red,k7?q=2; protocol=HTTP/1.1; status=200; size=512") {
		t.Errorf("the fields are %q", got)
	}
}

func TestATimeInASentenceEndsNoHeader(t *testing.T) {
	job{lines: fill("job # % at 10:00:01 today", "started|stopped|failed")}.expect(t,
		"job <+> started at <+> today", "job <+> stopped at <+> today", "job <+> failed at <+> today")
}

func TestATimeThatEndsALineEndsNoHeader(t *testing.T) {
	job{lines: fill("%-Date: 2025-06-24  14:37:#", "Start|End")}.expect(t, "Start-Date: <+>", "End-Date: <+>")
}

func TestValuesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"sent 12 bytes to 10.0.0.1 on port 80":         "bytes=12; address=10.0.0.1; port=80",
		`ts=2026-03-01T10:00:00Z lvl=info retryIn=5`:   "time=2026-03-01T10:00:00Z; level=info; retry_in=5",
		"pool.go:12 waited 35ms for 3 locks":           "line=12; duration=35ms; locks=3",
		"moved blk_17 from /a/b to /c/d":               "blk=blk_17; path=/a/b; path_2=/c/d",
		`msg="cannot open \"/var/spool/q7\": denied"`:  "path=/var/spool/q7",
		"suite 6 \x1b[31mFAILED\x1b[0m in \x1b[1m5 ms": "suite=6; ms=5",
	} {
		r, err := job{lines: []string{line}}.learn(t)
		if err != nil {
			t.Fatal(err)
		}
		if got := fieldsOf(r, line); got != want {
			t.Errorf("%q has the fields %q, want %q", line, got, want)
		}
	}
}

func TestAHeaderTakesNoWordsOfTheMessage(t *testing.T) {
	for _, header := range []string{
		"2026-03-01T10:00:04.033067123Z stdout F ",
		"<34>1 2026-03-01T10:00:04Z db2 app 4414 ID47 - ",
		`<34>1 2026-03-01T10:00:04Z db2 app - - [a@1 x="y"][b z="]"] `,
		"843:M 01 Mar 2026 10:00:04.333 * ",
	} {
		r, err := job{lines: fill(header+"connected to db#", "||")}.learn(t)
		if err != nil {
			t.Fatal(err)
		}
		if winner(r, header+"connected to db4") < 0 || winner(r, header+"replica is not connected to db4") >= 0 {
			t.Errorf("%q has the variables %v", r.Patterns[0], r.Patterns[0].Variables())
		}
	}
}

package miner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// fill returns a line for each value, which are parted by |. Each # becomes a new number.
func fill(format, values string) (lines []string) {
	n := 0
	for value := range strings.SplitSeq(values, "|") {
		line := strings.Replace(format, "%", value, 1)
		for strings.Contains(line, "#") {
			n++
			line = strings.Replace(line, "#", fmt.Sprint(n*n+len(lines)*37+10), 1)
		}
		lines = append(lines, line)
	}
	return lines
}

func (j job) expect(t *testing.T, want ...string) *Result {
	t.Helper()
	j.check(t, rand.New(rand.NewPCG(1, 1)))
	r, err := j.learn(t)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range r.Patterns {
		got = append(got, p.String())
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("from %q\n got %q\nwant %q", j.lines[:min(len(j.lines), 12)], got, want)
	}
	return r
}

func TestWhatLooksLikeAValueIsOneEvenIfSeenOnce(t *testing.T) {
	for line, want := range map[string]string{
		"took 35ms, read 4.5 MB":                                      "took <+>, read <+> MB",
		"peer 10.1.2.3:8080 left":                                     "peer <+> left",
		"link fe80::1c2:ff:fe00:ab up":                                "link <+> up",
		"job 6f1e2a3b-baff-4c1d-9e35-a3055c898234 done":               "job <+> done",
		"cannot open /etc/app/main.conf: denied":                      "cannot open <+>: denied",
		`loaded C:\Program Files\Tool\a.dll twice`:                    "loaded <+> twice",
		"see https://example.org/a?b=c&d=e for more":                  "see <+> for more",
		"mail to ops@example.org via relay.example.net":               "mail to <+> via <+>",
		"at Tue Mar  3 09:15:02 UTC 2020 the lease ended":             "at <+> the lease ended",
		"2021-03-04 05:06:07,890 WARN low disk":                       "<+> <+> low disk",
		"visible=true owner=null mode=fast":                           "visible=<+> owner=<+> mode=fast",
		"rack-12 lost core.5531 on CPU#3":                             "rack-<+> lost core.<+> on CPU#<+>",
		"fan enabled........1":                                        "fan enabled........<+>",
		"log4j wrote utf8 to eth0":                                    "log4j wrote utf8 to eth0",
		"java.io.IOException in package com.example.viewer":           "java.io.IOException in package <+>",
		"the cursor is null, so owner = null":                         "the cursor is null, so owner = <+>",
		"using org.tern.io.Spill as writer":                           "using <+> as writer",
		"gave up: java.io.IOException: no route":                      "gave up: java.io.IOException: no route",
		"rx 0a be c4 ff from abcdef1":                                 "rx <+> from <+>",
		"used 5 MB / 9 MB, read / write":                              "used <+> MB / <+> MB, read / write",
		"took 505.3µs at 25°C":                                        "took <+> at <+>",
		"unpacked 3.6.1+~3.5-1 for g++":                               "unpacked <+> for g++",
		"\tat a.b.Pool.run(Pool.java:12)":                             "\tat <+>",
		"agent Mozilla/5.0 (X11; Linux) Gecko/2010 Firefox/90.0 left": "agent <+> left",
		"be dead face feed":                                           "be dead face feed",
		"moved 0->1 with a=1&b=2":                                     "moved <+>-><+> with a=<+>&b=<+>",
		"com.acme.notes/.Main read ../b and ~/c":                      "<+> read <+> and <+>",
		"token xKqPmZrTwA issued to user marta, can't renew":          "token <+> issued to user marta, can't renew",
	} {
		job{lines: []string{line}}.expect(t, want)
	}
}

func TestLinesOfOneEventGiveOnePattern(t *testing.T) {
	const names = "amara|bjorn|chen|dolores|emeka"
	const cities = "Quito|Buenos Aires|Hanoi|Rio de Janeiro|St. Gallen"
	for _, c := range []struct{ format, values, want string }{
		{"% signed out", names, "<+> signed out"},
		{"% signed out", "AMARA|BJORN|CHEN", "<+> signed out"},
		{"% disconnected", "amara|bjorn|chen", "<+> disconnected"},
		{"parcel # reached depot %", "Quito|Frankfurt am Main|Santa Cruz de la Sierra", "parcel <+> reached depot <+>"},
		{"crate left % by rail", "quito|new delhi|hanoi|lima", "crate left <+> by rail"},
		{"handling an order of type %", "SETUP|LAUNCH|ABORT|COMMIT", "handling an order of type <+>"},
		{"could not open % again", "notes.txt|logo.png", "could not open <+> again"},
		{"drew frame:# mode:%", "forward|deferred", "drew frame:<+> mode:<+>"},
		{"rolled segment %-# at noon", "orders|audit|ledger", "rolled segment <+>-<+> at noon"},
		{`#.#.#.# - % "GET /a" #`, "-|amara", `<+> - <+> "GET <+>" <+>`},
		{"%님이 로그인했습니다", "김철수|이영희|박민수", "<+>님이 로그인했습니다"},
		{"job # finished well%", "| with # warnings", "job <+> finished well<*>"},
		{"%job # finished", "|[retry] ", "<*>job <+> finished"},
		{"hello %", names, "hello <+>"},
		{"crate left % by rail", cities, "crate left <+> by rail"},
		{"% joined the call", "Ada Byron|Alan Turing|Kurt Gödel", "<+> joined the call"},
		{"ordered % for the late shift", "soup|green tea|rice|fish and chips|salad", "ordered <+> for the late shift"},
		{"% on time", "amara flew to Quito|bjorn flew to Hanoi|chen flew to Buenos Aires|emeka flew to Gallen", "<+> flew to <+> on time"},
		{"Пользователь % вошёл в систему", "Иван|Ольга|Пётр", "Пользователь <+> вошёл в систему"},
		{"订单#已由%确认，共#件", "陈静|欧阳锋|陈明|周杰", "订单<+>已由<+>确认，共<+>件"},
		{"ユーザー%がログインしました", "田中|佐藤|長谷川|林", "ユーザー<+>がログインしました"},
		{"ผู้ใช้%เข้าสู่ระบบ", "สมชาย|มาลี|วิชัย|กมล", "ผู้ใช้<+>เข้าสู่ระบบ"},
		{"sent # bytes% to the peer", "| (#.5 KB)||", "sent <+> to the peer"},
		{"page # served% in # ms", "| (cached)|| from cache", "page <+> served<*> in <+> ms"},
		{"job # ended% in the night", "| after # tries", "job <+> ended<*> in the night"},
		{"call from # (%) ended", "|gw.example.net", "call from <+> (<*>) ended"},
		{"evicting % now", "#|# #|#, #, #", "evicting <+> now"},
		{"used % of the disk", "# KB|# GB", "used <+> of the disk"},
		{"(# % now active)", "session|sessions", "(<+> <+> now active)"},
		{"sets d-# <up>%", "| d-# <up>| d-# <up> d-# <up>", "sets <+> <up><*>"},
		{"sets disk-# # <up>%", "| disk-# # <up>| disk-# # <up> disk-# # <up>", "sets disk-<+> <+> <up><*>"},
		{"package % is ready", "p#q7|git:all|make-#", "package <+> is ready"},
		{"all is well%", "| ", "all is well<*>"},
		{"slot %# is free", "|  ", "slot <+> is free"},
		{"sync state=% for #", "idle|running", "sync state=<+> for <+>"},
		{"lock owner=%, depth #", "null|Task{#}|[#]", "lock owner=<+>, depth <+>"},
		{"table '%' is missing", "orders|line items", "table '<+>' is missing"},
		{"port # speaks %", "tls1|tls2", "port <+> speaks <+>"},
		{"[%#.5] link is up", "|   ", "[<+>] link is up"},
		{"amara : TTY=tty1 ; COMMAND=%", "/bin/id|/bin/ls -l|/bin/apt update", "amara : TTY=tty1 ; COMMAND=<+>"},
		{"run_%_ch#.png", "A1|A2|B1|H12", "run_<+>_ch<+>.png"},
		{`{%"msg":"saved","user":#}`, `|"coupon":"x1",`, `{<*>"msg":"saved","user":<+>}`},
		{`{"msg":"saved","user":#%}`, `|,"zone":"x1"`, `{"msg":"saved","user":<+>}`},
		{"peer % left", "10.0.0.1:#|[fe80::1]:#", "peer <+> left"},
		{"GET % took #", "/|/a/b", "GET <+> took <+>"},
		{"DSC#.JPG", "||", "DSC<+>.JPG"},
		{"scan_#.tiff", "||", "scan_<+>.tiff"},
		{"holiday photo #.png", "||", "holiday photo <+>.png"},
		{"notes_%.txt", names, "notes_<+>.txt"},
		{"S#_L#_R1.fastq.gz", "||", "S<+>_L<+>_R1.fastq.gz"},
		{"E#", "||", "E<+>"},
		{"INV-#-#", "||", "INV-<+>-<+>"},
		{"%@example.com", names, "<+>@example.com"},
		{"https://example.com/u/%/orders?page=#", names, "https://example.com/u/<+>/orders?page=<+>"},
		{"#-%-#", "Jan|Oct", "<+>-<+>-<+>"},
		{"caf\xe9  <*> #", "|", "caf<xE9>  <<>*> <+>"},
	} {
		job{lines: fill(c.format, c.values)}.expect(t, c.want)
	}
}

func TestEventsStayApart(t *testing.T) {
	for _, c := range []struct{ format, events string }{
		{"[rack #] pump %", "Started|Stopped|Paused|Resumed|Failed"},
		{"[rack #] Pod % (as planned)", "Started|Stopped|Paused|Resumed"},
		{"[rack #] VM %", "Frozen|Woken|Shrunk"},
		{"pump # has now been %", "STARTED|STOPPED|PAUSED|RESUMED"},
		{"failed to % reply #", "marshal|encode|compress"},
		{"could not % the file|could not % the pipe|could not % the socket", "open|close|read|write|lock|flush|sync"},
		{"cannot read the % of segment #", "preamble|footer|trailer"},
		{"% is null", "cursor|intent|adapter"},
		{"door # is now %", "open|closed|locked"},
		{"Dienst # wurde %", "gestartet|angehalten|beendet"},
		{"任务#执行%，耗时#秒", "成功|失败"},
		{"link # is %ready", "|not "},
		{"denied for %# at the gate", "|unknown badge "},
		{"copy failed; host=#%", "| owner=#"},
		{"msg=% n=#", `"cache miss"|"slow query"|"request done"|"disk full"`},
		{`# "% #" served`, "GET|POST|DELETE"},
		{"%", "active|idle|critical|normal|warning"},
	} {
		lines, want := []string{"another event"}, []string{"another event"}
		for event := range strings.SplitSeq(c.events, "|") {
			for format := range strings.SplitSeq(strings.ReplaceAll(c.format, "%", event), "|") {
				lines = append(lines, fill(format, "||")...)
				want = append(want, strings.ReplaceAll(format, "#", "<+>"))
			}
		}
		job{lines: lines}.expect(t, want...)
	}
}

func TestANameThatWasAValueElsewhereWeighsMore(t *testing.T) {
	few := fill("% won the round", "amara|bjorn")
	job{lines: few}.expect(t, few...)
	job{lines: append(fill("% signed out", "amara|bjorn|chen"), few...)}.expect(t, "<+> signed out", "<+> won the round")
}

func TestWordsThatAreChoicesInSeveralMessagesAreValues(t *testing.T) {
	const tables = "orders|users|sessions|events|accounts|messages"
	once := fill("wrote # rows to %", tables)
	if r, err := (job{lines: once}).learn(t); err != nil || len(r.Patterns) != len(once) {
		t.Errorf("one message alone gives %v, %v", r, err)
	}
	lines := slices.Concat(once, fill("slow query on % took # ms", tables), fill("table % has # files", tables), fill("lock on % is held", tables))
	job{lines: lines}.expect(t, "wrote <+> rows to <+>", "slow query on <+> took <+> ms", "table <+> has <+> files", "lock on <+> is held")
}

func TestAConstantThatWouldSplitASummaryBecomesAGap(t *testing.T) {
	job{lines: fill("IMG#.jpg", "|")}.expect(t, "IMG<+>.jpg")
	job{lines: append(fill("IMG#.jpg", "|"), "12.jpg", "34.jpg")}.expect(t, "IMG<+>.jpg", "<+>.jpg")
	// One of these codes starts with IMG, and their summary cannot say which.
	job{lines: append(fill("IMG#.jpg", "|"), "IMG1x2.jpg", "a3b4.jpg")}.expect(t, "<+>.jpg")
}

func TestAColourThatEndsInASlotSplitsNoSummary(t *testing.T) {
	lines := []string{"1a\x1b[m1771a", "1a\x1b[m77" + numberMark + "a1a"}
	job{lines: lines, options: Options{NonErasing: true}}.check(t, rand.New(rand.NewPCG(1, 1)))
}

func TestClassesAndUnits(t *testing.T) {
	lines := fill("page #ms served% in time", "| (cached)")
	job{lines: lines, options: Options{Erasing: true}}.expect(t, "page <*> served<*> in time")
	job{lines: lines, options: Options{NonErasing: true}}.expect(t, "page <+> served in time", "page <+> served (cached) in time")
	job{lines: []string{"link \x1b[32mup", "link \x1b[31mdown"}, options: Options{NonErasing: true}}.expect(t, "link \x1b[32mup", "link \x1b[31mdown")
	job{lines: fill("mode=fast n=#", "|"), options: Options{Unit: pattern.Token}}.expect(t, "mode=fast <+>")
	job{lines: fill("disk=% n=#", "1|1|2 full"), options: Options{Unit: pattern.Token}}.expect(t, "disk=1 <+>", "<+> full <+>")
	job{lines: fill("disk=# is  full", "|"), options: Options{Unit: pattern.Token}}.expect(t, "<+> is full")
}

func TestPinnedPatternsStayAndAreCounted(t *testing.T) {
	pinned := []pattern.Pattern{pattern.MustParse(pattern.Char, "port 22 <*>"), pattern.MustParse(pattern.Char, "unused")}
	r := job{lines: fill("port % is open", "22|22|80|443"), options: Options{Pinned: pinned}}.expect(t, "port 22 <*>", "unused", "port <+> is open")
	// The learned pattern has more constants, so matching gives it all four lines.
	if !slices.Equal(r.Counts, []uint64{4, 0, 0}) {
		t.Errorf("the counts of %q are %v", r.Patterns, r.Counts)
	}
	if _, err := New(Options{Pinned: pinned, Cap: 1}); err == nil {
		t.Error("a cap below the pinned patterns was accepted")
	}
}

func TestAPinnedPatternDoesNotCoverShorterValues(t *testing.T) {
	m := job{options: Options{Pinned: []pattern.Pattern{pattern.MustParse(pattern.Char, "on eth<+2>")}}}.miner(t)
	m.Add("on eth0")
	r, err := m.Snapshot().Learn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	m.Adopt(r)
	if m.Add("on eth12") || m.Stale() || !m.Add("on eth1") {
		t.Errorf("only eth1 refutes %q", r.Patterns)
	}
}

func TestNegativesAreKeptApartOrRefused(t *testing.T) {
	lines := fill("% signed out", "amara|bjorn|chen")
	job{lines: lines, negatives: []string{"root signed out"}}.expect(t, lines...)
	job{lines: fill("read /data/#.csv", "|"), negatives: []string{"read /etc/passwd"}}.expect(t, "read /data/<+>.csv")
	r := job{lines: fill("status #", "|"), negatives: []string{"other", "status 500"}}.expect(t, "status <+>")
	if len(r.Refused) != 1 || r.Refused[0].Position != 1 || !strings.Contains(r.Refused[0].Reason, `"status <+>"`) {
		t.Errorf("refused %+v", r.Refused)
	}
}

func TestCapJoinsTheClosestPatterns(t *testing.T) {
	lines := slices.Concat(fill("pump # has %", "started|stopped"), fill("disk % is nearly full", "#"), fill("valve # % in time", "opened|closed"))
	job{lines: lines, options: Options{Cap: 3}}.expect(t, "pump <+> has <+>", "disk <+> is nearly full", "valve <+> <+> in time")
	if _, err := (job{lines: []string{"up", "down"}, negatives: []string{"left"}, options: Options{Cap: 1}}).learn(t); err == nil {
		t.Error("one pattern was found where none exists")
	}
}

func randomWord(rng *rand.Rand) string {
	word := make([]byte, 6)
	for i := range word {
		word[i] = byte('g' + rng.IntN(20))
	}
	return string(word)
}

func TestUnknownWordsThatManyMessagesUseAreConstants(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	var words, lines []string
	for range 500 {
		words = append(words, randomWord(rng))
	}
	for range 3000 {
		line := words[rng.IntN(len(words))]
		for range 6 {
			line += " " + words[rng.IntN(len(words))]
		}
		lines = append(lines, line)
	}
	if r, err := (job{lines: lines}).learn(t); err != nil || len(r.Patterns) != len(lines) {
		t.Errorf("%d events give %d patterns, %v", len(lines), len(r.Patterns), err)
	}
}

func TestMemoryDoesNotFollowValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	m := job{}.miner(t)
	for range 20_000 {
		m.Add(fmt.Sprintf("request %08x-%04x-%04x from 10.0.%d.%d took %dms at %#x", rng.Uint32()|1<<28&^(1<<31), rng.IntN(1<<16), rng.IntN(1<<16),
			rng.IntN(256), rng.IntN(256), rng.IntN(9999), rng.Uint32()))
	}
	if m.summaries.bytes > 4<<10 {
		t.Errorf("%d skeletons take %d bytes", len(m.summaries.byKey), m.Bytes())
	}
}

func TestPastTheLimitOnlyDiverseLinesAreCoarsened(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	j := job{limit: 256, lines: fill("pump # %", "started|stopped")}
	for i := range 3000 {
		j.lines = append(j.lines,
			fmt.Sprintf("fetched /files/%s/%s.txt for gerbil", randomWord(rng), randomWord(rng)),
			fmt.Sprintf("%s has %s the room on time", randomWord(rng), []string{"left", "found"}[i%2]))
	}
	r := j.expect(t, "pump <+> started", "pump <+> stopped", "fetched <+> for gerbil", "<+> has left the room on time", "<+> has found the room on time")
	if r.Exact {
		t.Error("the result claims exact counts")
	}
	m := j.miner(t)
	for _, line := range j.lines {
		m.Add(line)
		if len(m.summaries.byKey) > j.limit {
			t.Fatalf("%d skeletons are kept", len(m.summaries.byKey))
		}
	}
}

func TestVeryLongLines(t *testing.T) {
	for piece, size := range map[string]int{
		"x": 1 << 20, "7": 1 << 20, "disk sector 1234567 ": 1 << 20,
		"k=v, ": 1 << 16, "((": 1 << 16, `"a" `: 1 << 16, "a:1:": 1 << 16, "用": 1 << 16, "1.": 1 << 16, "Jun ": 1 << 16,
	} {
		long := strings.Repeat(piece, rounds(size)/len(piece))
		r, err := job{lines: []string{long + " amara", long + " bjorn", "chen " + long}}.learn(t)
		if err != nil || winner(r, long+" amara") < 0 || winner(r, "chen "+long) < 0 {
			t.Errorf("lines of %q are not matched: %v", piece, err)
		}
	}
}

func TestLearningEndsWithItsContext(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	m := job{options: Options{Cap: 3}}.miner(t)
	for range 1000 {
		m.Add(randomWord(rng) + " " + randomWord(rng))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Snapshot().Learn(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

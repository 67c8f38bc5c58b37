// Package logscore scores learned patterns against labelled logs in the form
// that Loghub has: NAME.csv with the columns Content and EventTemplate, and beside
// it NAME.log with the same lines as they lie on disk. The benchmark and the
// program that fits the miner's weights share it.
package logscore

import (
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// System is one labelled log.
type System struct {
	Name  string
	Lines []string            // what a learner gets
	Rows  []map[string]string // the labels of each line, by column
	Raw   bool                // the lines have their headers
}

// Load reads a system from its CSV file. Its lines are the messages, or with raw those of its log.
func Load(path string, raw bool) (*System, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(records) < 2 || !slices.Contains(records[0], "Content") || !slices.Contains(records[0], "EventTemplate") {
		return nil, fmt.Errorf("%s: want rows with the columns Content and EventTemplate", path)
	}
	stem := strings.TrimSuffix(path, ".csv")
	s := &System{Name: filepath.Base(stem), Raw: raw}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, cell := range record {
			row[records[0][i]] = cell
		}
		s.Rows = append(s.Rows, row)
		s.Lines = append(s.Lines, row["Content"])
	}
	if !raw {
		return s, nil
	}
	log, err := os.ReadFile(stem + ".log")
	s.Lines = strings.Split(strings.TrimRight(strings.ReplaceAll(string(log), "\r\n", "\n"), "\n"), "\n")
	if err == nil && len(s.Lines) != len(s.Rows) {
		err = fmt.Errorf("%s has %d rows, but its log has %d lines", path, len(s.Rows), len(s.Lines))
	}
	return s, err
}

// Match is a line of `pattern match`.
type Match struct {
	Pattern *string
	Values  []string
	Fields  map[string]string
}

// Learner learns from some lines, and matches others.
type Learner func(learned, matched []string) ([]Match, error)

// Measures are the keys of Scores:
//
//	GA     the share of lines whose group is exactly their true group
//	PA     the share of lines whose pattern is their true template
//	FTA    the F1 of patterns that are the true template of all their lines
//	KNOWN  learned from the first half, the share of the second half's lines of known events that match
//	NEW    likewise, the share of its new events of which no line matches
//	TIME   the share of raw lines whose field "time" holds the time, and no word of another column
//	LEVEL  the share of raw lines whose field "level" is the true one
var Measures = []string{"GA", "PA", "FTA", "KNOWN", "NEW", "TIME", "LEVEL"}

// Scores has each measure that applies to a system.
type Scores map[string]float64

func (s Scores) String() string {
	var parts []string
	for _, measure := range Measures {
		if value, found := s[measure]; found {
			parts = append(parts, fmt.Sprintf("%s %.3f", measure, value))
		}
	}
	return strings.Join(parts, "  ")
}

// Mean averages each measure over the systems that have it.
func Mean(all []Scores) Scores {
	sums, counts := Scores{}, Scores{}
	for _, s := range all {
		for measure, value := range s {
			sums[measure] += value
			counts[measure]++
		}
	}
	for measure := range sums {
		sums[measure] /= counts[measure]
	}
	return sums
}

// Score runs a learner twice: on all lines, and from the first half to the second.
func (s *System) Score(learn Learner) (Scores, error) {
	half := len(s.Lines) / 2
	matches, err := learn(s.Lines, s.Lines)
	if err != nil {
		return nil, err
	}
	later, err := learn(s.Lines[:half], s.Lines[half:])
	if err != nil {
		return nil, err
	}
	if len(matches) != len(s.Lines) || len(later) != len(s.Lines)-half {
		return nil, fmt.Errorf("%s: the matches are not as many as the lines", s.Name)
	}
	scores := Scores{}
	if err := s.scoreTemplates(scores, matches); err != nil {
		return nil, err
	}
	s.scoreNovelty(scores, later)
	if s.Raw {
		s.scoreFields(scores, matches)
	}
	return scores, nil
}

func (s *System) event(line int) string { return s.Rows[line]["EventTemplate"] }

func (s *System) scoreTemplates(scores Scores, matches []Match) error {
	truth, found := map[string][]int{}, map[string][]int{}
	right := make([]bool, len(matches))
	wanted := map[string]string{}
	for i, m := range matches {
		masked, ok := mask(m, s.Lines[i])
		if !ok {
			return fmt.Errorf("%s: no pattern and values rebuild %q", s.Name, s.Lines[i])
		}
		event := s.event(i)
		if truth[event] == nil {
			wanted[event] = words(strings.ReplaceAll(event, "<*>", hole))
		}
		truth[event] = append(truth[event], i)
		found[*m.Pattern] = append(found[*m.Pattern], i)
		right[i] = words(masked[max(strings.LastIndex(s.Lines[i], s.Rows[i]["Content"]), 0):]) == wanted[event]
	}
	grouped, exact := 0, map[string]bool{}
	for _, group := range found {
		if slices.Equal(group, truth[s.event(group[0])]) {
			grouped += len(group)
		}
		if !slices.ContainsFunc(group, func(i int) bool { return !right[i] }) {
			exact[s.event(group[0])] = true
		}
	}
	scores["GA"] = float64(grouped) / float64(len(matches))
	scores["PA"] = share(right)
	scores["FTA"] = 2 * float64(len(exact)) / float64(len(truth)+len(found))
	return nil
}

func (s *System) scoreNovelty(scores Scores, later []Match) {
	half := len(s.Lines) - len(later)
	seen, unmatched := map[string]bool{}, map[string]bool{}
	for i := range half {
		seen[s.event(i)] = true
	}
	var known []bool
	for i, m := range later {
		event := s.event(half + i)
		if seen[event] {
			known = append(known, m.Pattern != nil)
		} else if so, again := unmatched[event]; so || !again {
			unmatched[event] = m.Pattern == nil
		}
	}
	if len(known) > 0 {
		scores["KNOWN"] = share(known)
	}
	if len(unmatched) > 0 {
		scores["NEW"] = share(slices.Collect(maps.Values(unmatched)))
	}
}

var (
	level   = regexp.MustCompile(`^(?i:[vdiwef]|debug|info|notice|warn(ing)?|error|severe|fatal)$`)
	letters = regexp.MustCompile(`[A-Za-z]+`)
)

func (s *System) scoreFields(scores Scores, matches []Match) {
	var times, levels []bool
	for i, row := range s.Rows {
		time := matches[i].Fields["time"]
		own := strings.Join([]string{row["Time"], row["Date"], row["Month"], row["Day"], row["Timestamp"]}, " ")
		holds := func(column string) bool { return row[column] != "" && strings.Contains(time, row[column]) }
		foreign := slices.ContainsFunc(letters.FindAllString(time, -1), func(word string) bool { return !strings.Contains(own, word) })
		times = append(times, (holds("Time") || holds("Timestamp")) && !foreign)
		levels = append(levels, matches[i].Fields["level"] == row["Level"])
	}
	scores["TIME"] = share(times)
	if level.MatchString(s.Rows[0]["Level"]) {
		scores["LEVEL"] = share(levels)
	}
}

func share(outcomes []bool) float64 {
	n := 0
	for _, outcome := range outcomes {
		if outcome {
			n++
		}
	}
	return float64(n) / float64(len(outcomes))
}

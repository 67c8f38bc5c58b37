// The format strings in a program's gettext catalogue are true templates, in
// many languages, and far more alike than the events of most logs are.

package logscore

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	catalogueEvents = 100
	catalogueLines  = 2000
)

// directive is a conversion of printf that is filled with a text or a number.
var directive = regexp.MustCompile(`%(?:\d\$)?(?:s|(?:ll?|z)?[du])`)

// FromCatalogue draws a log from the format strings of a compiled catalogue
// (NAME.mo): the translations, or else the English originals.
func FromCatalogue(path string, translated bool) (*System, error) {
	formats, err := readCatalogue(path, translated)
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(1, uint64(len(formats))))
	rng.Shuffle(len(formats), func(i, j int) { formats[i], formats[j] = formats[j], formats[i] })
	formats = formats[:min(len(formats), catalogueEvents)]
	s := &System{Name: strings.TrimSuffix(filepath.Base(path), ".mo")}
	if translated {
		s.Name += "/" + filepath.Base(filepath.Dir(filepath.Dir(path)))
	}
	names := make([]string, 50)
	for i := range names {
		names[i] = randomName(rng)
	}
	for range catalogueLines {
		// The k-th event comes about as often as 1/k.
		event := int(math.Pow(float64(len(formats)+1), rng.Float64())) - 1
		place := event
		line := directive.ReplaceAllStringFunc(formats[event], func(d string) string {
			place++
			switch name := names[rng.IntN(len(names))]; {
			case !strings.HasSuffix(d, "s"):
				return fmt.Sprint(rng.IntN(5000))
			case place%4 == 0:
				return "/srv/" + name + "/" + randomName(rng) + ".dat"
			case place%4 == 1:
				return fmt.Sprintf("%s_%d", name, rng.IntN(300))
			default:
				return name
			}
		})
		s.Lines = append(s.Lines, line)
		s.Rows = append(s.Rows, map[string]string{"Content": line, "EventTemplate": directive.ReplaceAllString(formats[event], "<*>")})
	}
	return s, nil
}

func randomName(rng *rand.Rand) string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	var name []byte
	for range 2 + rng.IntN(2) {
		name = append(name, consonants[rng.IntN(len(consonants))], vowels[rng.IntN(len(vowels))])
	}
	return string(name)
}

// readCatalogue returns the strings of one line and several words that have no other conversions.
func readCatalogue(path string, translated bool) (formats []string, err error) {
	const magic, headerBytes, shortest, longest = 0x950412de, 20, 15, 150
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	number := func(at int) int { return int(binary.LittleEndian.Uint32(data[min(at, len(data)-4):])) }
	if len(data) < headerBytes || number(0) != magic {
		return nil, fmt.Errorf("%s is not a little-endian gettext catalogue", path)
	}
	table := number(12)
	if translated {
		table = number(16)
	}
	for i := range min(number(8), len(data)) {
		length, start := number(table+8*i), number(table+8*i+4)
		text := strings.TrimSuffix(string(data[min(start, len(data)):min(start+length, len(data))]), "\n")
		n := utf8.RuneCountInString(text)
		if shortest <= n && n <= longest && utf8.ValidString(text) && text == strings.TrimSpace(text) &&
			!strings.ContainsAny(directive.ReplaceAllString(text, ""), "%\x00\x04\n\r\t<0123456789") {
			formats = append(formats, text)
		}
	}
	if len(formats) == 0 {
		return nil, fmt.Errorf("%s has no strings of one line", path)
	}
	return formats, nil
}

// Open reads the systems at some paths: raw logs or messages from NAME.csv, and translations from NAME.mo.
// The path NAME.mo:en stands for the English originals.
func Open(paths []string, raw bool) (systems []*System, err error) {
	for _, path := range paths {
		var s *System
		if file, english := strings.CutSuffix(path, ":en"); filepath.Ext(file) == ".mo" {
			s, err = FromCatalogue(file, !english)
		} else {
			s, err = Load(path, raw)
		}
		if err != nil {
			return nil, err
		}
		systems = append(systems, s)
	}
	return systems, nil
}

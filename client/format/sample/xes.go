package sample

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// xesElement is a trace, an event or an attribute of the standard IEEE 1849.
type xesElement struct {
	XMLName    xml.Name
	Key        string       `xml:"key,attr"`
	Value      string       `xml:"value,attr"`
	Events     []xesElement `xml:"event"`
	Attributes []xesElement `xml:",any"`
}

func (e *xesElement) get(key string) string {
	for _, a := range e.Attributes {
		if a.Key == key {
			return a.Value
		}
	}
	return ""
}

func decodeCharset(name string, in io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(name), "utf-16") {
		return in, nil // package files has decoded it
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, errors.New("save the file as UTF-8")
	}
	return encoding.NewDecoder().Reader(in), nil
}

// checkTrace refuses an event without a symbol, and an attribute that may make the trace a negative.
func (r *reader) checkTrace(trace *xesElement, l *layout) error {
	for i, event := range trace.Events {
		if key := l.header.Cells[l.symbol]; event.get(key) == "" {
			return fmt.Errorf("event %d has no attribute %s: name the one with its symbol with --symbol-column", i+1, text.Quote(key))
		}
	}
	takenAsPositive := r.acceptor() && r.Labels == FromFile && l.label == absent && r.Events == nil
	for _, a := range trace.Attributes {
		if takenAsPositive && a.XMLName.Local == "boolean" && parseLabel(a.Value) == negative {
			return errCouldHoldLabels("attribute", a.Key)
		}
	}
	return nil
}

// readXES reads a log as an event table. The flags name keys of attributes.
func (r *reader) readXES() error {
	c := r.Columns
	l := layout{word: absent, trace: 0, symbol: 1, label: 2, output: 3}
	l.header.Cells = []string{"trace", cmp.Or(c.Symbol, "concept:name"), cmp.Or(c.Label, "label"), c.Output, lifecycleName, cmp.Or(c.Time, "time:timestamp")}
	if c.Label == "" && !bytes.Contains(r.source.Head(), []byte(`key="label"`)) {
		l.label = absent
	}
	if c.Output == "" {
		l.output = absent
	}
	if err := r.checkLayout(&l, "it is XES"); err != nil {
		return r.at(0, err)
	}
	return r.readEvents(l, Events, func(each func(text.Row) error) error {
		decoder := xml.NewDecoder(r.source)
		decoder.CharsetReader = decodeCharset
		for traces := 0; ; {
			token, err := decoder.Token()
			line, _ := decoder.InputPos()
			var trace xesElement
			start, _ := token.(xml.StartElement)
			if start.Name.Local == "trace" {
				err = decoder.DecodeElement(&trace, &start)
			}
			switch {
			case errors.Is(err, io.EOF) && traces > 0:
				return nil
			case errors.Is(err, io.EOF):
				return r.source.Errorf(0, "this is not XES: it has no trace")
			case err != nil:
				return r.at(0, err)
			case start.Name.Local != "trace":
				continue
			}
			if err := r.checkTrace(&trace, &l); err != nil {
				return r.at(line, err)
			}
			if len(trace.Events) == 0 { // a row without a symbol is the empty word
				trace.Events = make([]xesElement, 1)
			}
			traces++
			for _, event := range trace.Events {
				row := text.Row{Line: line, Cells: []string{strconv.Itoa(traces)}}
				for _, key := range l.header.Cells[1:] {
					row.Cells = append(row.Cells, event.get(key))
				}
				row.Cells[2] = cmp.Or(row.Cells[2], trace.get(l.header.Cells[2]))
				if err := each(row); err != nil {
					return err
				}
			}
		}
	})
}

package sample

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strconv"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// xesElement is a trace, an event or an attribute of the standard IEEE 1849.
type xesElement struct {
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
			case len(trace.Events) == 0: // a row without a symbol is the empty word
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

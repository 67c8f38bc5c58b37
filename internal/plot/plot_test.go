package plot

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestAxesReachTheLargestValueInRoundSteps(t *testing.T) {
	for _, c := range []struct {
		largest float64
		log     bool
		want    []float64
	}{
		{0, false, []float64{0, 1}},
		{9, false, []float64{0, 2, 4, 6, 8, 10}},
		{150, false, []float64{0, 50, 100, 150}},
		{480, true, []float64{1, 10, 100, 1000}},
	} {
		if got := newAxis(c.largest, c.log).ticks; !slices.Equal(got, c.want) {
			t.Errorf("up to %v: got %v, want %v", c.largest, got, c.want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	var svg bytes.Buffer
	if err := (Plot{Series: []Series{{Name: "<a>", Points: []Point{{1, 2}}}, {Name: "b & c"}}}).WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Texts   []string `xml:"text"`
		Width   string   `xml:"width,attr"`
		ViewBox string   `xml:"viewBox,attr"`
	}
	if err := xml.Unmarshal(svg.Bytes(), &parsed); err != nil || !slices.Contains(parsed.Texts, "<a>") || !slices.Contains(parsed.Texts, "b & c") {
		t.Errorf("got %q, %v", parsed.Texts, err)
	}
	if !strings.HasPrefix(parsed.ViewBox, "0 0 "+parsed.Width+" ") {
		t.Errorf("the view box is %q for a width of %s", parsed.ViewBox, parsed.Width)
	}
}

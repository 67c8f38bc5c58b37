package safe

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, c := range [][2]string{
		{Line("a\x1b[2J\n\u202eé\xe9\t日本"), `a\x1b[2J\n\u202eé\xe9` + "\t日本"},
		{Symbol("open"), "open"},
		{Symbol("a b"), `"a b"`},
		{Symbol("\u009b"), `"\u009b"`},
		{Word([]string{"a", "", "\a"}), `a "" "\a"`},
		{Short("éléphant", 4), "élé…"},
		{Short("éléphant", 8), "éléphant"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

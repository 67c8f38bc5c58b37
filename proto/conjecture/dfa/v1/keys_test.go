package dfav1

import (
	"slices"
	"testing"
)

func keysOf(batch *Examples) (keys []string) {
	for key := range batch.Keys() {
		keys = append(keys, string(key))
	}
	return keys
}

func TestKeysTellExamplesApartInAnyForm(t *testing.T) {
	var all []string
	for _, list := range [][]*Example{
		{{Accept: new(true)}, {Accept: new(false)}, {Text: "12", Accept: new(true)}, {Numbers: []uint32{12}, Accept: new(true)}},
		{{}, {Symbols: []string{""}}, {Text: "1"}, {Symbols: []string{"1\x00?"}}},
		{{Text: "1", Outputs: []string{"2"}}, {Outputs: []string{"1", "2"}}, {Outputs: []string{"12"}}},
	} {
		var packer Packer
		for _, example := range list {
			packer.Add(example)
		}
		keys := keysOf(&Examples{List: list})
		if packed := keysOf(packer.Take()); !slices.Equal(keys, packed) {
			t.Errorf("as a list %q, packed %q", keys, packed)
		}
		all = append(all, keys...)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(distinct) != len(all) {
		t.Errorf("different examples share a key: %q", all)
	}
}

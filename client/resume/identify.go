package resume

// Examples alone do not say which file is which: two days' logs can be equal.
// So a file is a stored source only if it continues that source, and also
//
//   - has the identity of the source's file, which renaming keeps; or
//   - has its path, or a name that rotation makes of it, and no other file in
//     the folder has a better claim.
//
// Any other file that is like a source is in doubt, unless it is plainly another
// generation of a rotating log, which may well begin as the last one did.

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/conjecture-lab/conjecture/client/format/files"
)

// identify returns the source that a file is, or else a doubt, or neither for a new file.
func (s *Study[E]) identify(ctx context.Context, f *scan, file File[E]) (*source, *Doubt) {
	for _, stored := range slices.Backward(s.sources) {
		if s.claim(f, stored) == byIdentity {
			return stored, nil
		}
	}
	like := newLikeness(f)
	var doubts []*Doubt
	for _, stored := range s.sources {
		if doubt := like.doubt(stored); doubt != nil {
			doubt.File = file.Input.Name
			doubts = append(doubts, doubt)
		}
	}
	if len(doubts) == 0 {
		return nil, nil
	}
	holders := s.holders(append(s.neighbours(ctx, f, file), f))
	for stored, holder := range holders {
		if holder == f {
			return stored, nil
		}
	}
	doubts = slices.DeleteFunc(doubts, func(d *Doubt) bool {
		return s.otherGeneration(f, d.source, holders) && !like.repeatsMostOf(d.source)
	})
	if len(doubts) == 0 {
		return nil, nil
	}
	slices.Reverse(doubts) // the newest of equals
	doubt := slices.MaxFunc(doubts, func(a, b *Doubt) int { return cmp.Compare(a.Shared, b.Shared) })
	if doubt.Shared == len(f.hashes) && doubt.Shared == doubt.source.len() && f.wasAt(doubt.source) && holders[doubt.source] == nil {
		return doubt.source, nil // only the order has changed
	}
	return nil, doubt
}

// claim is a reason to take a file for a source, from the weakest up.
type claim int

const (
	noClaim claim = iota
	byPath
	byRotation
	byIdentity
)

func (s *Study[E]) claim(f *scan, stored *source) claim {
	if !f.continues[stored] {
		return noClaim
	}
	// A file that was emptied and written anew keeps its path and identity, but
	// these then belong to a later source.
	later := s.sources[slices.Index(s.sources, stored)+1:]
	passedOn := func(has func(*source) bool) bool {
		return slices.ContainsFunc(later, func(next *source) bool {
			return has(next) && !f.continues[next] && !beginsWith(f.checksums, next)
		})
	}
	switch {
	case f.hasIdentityOf(stored) && !passedOn(f.hasIdentityOf):
		return byIdentity
	case f.isRotationOf(stored) && f.mayBeMadeFrom(stored):
		return byRotation
	case f.wasAt(stored) && !passedOn(f.wasAt):
		return byPath
	}
	return noClaim
}

func (f *scan) hasIdentityOf(stored *source) bool {
	return f.identity != "" && f.identity == stored.file.GetIdentity()
}

// mayBeMadeFrom reports whether rotation can have given the source's text to
// another file: by compressing it, or by copying it from a log that goes on.
func (f *scan) mayBeMadeFrom(stored *source) bool {
	if f.identity == "" || stored.file.GetIdentity() == "" || f.path != uncompressed(f.path) {
		return true
	}
	return slices.ContainsFunc(f.pathsOf(stored), func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

func (f *scan) pathsOf(stored *source) []string { return stored.pathsFrom(filepath.Dir(f.path)) }

// wasAt reports whether the source was read from the file's path.
func (f *scan) wasAt(stored *source) bool {
	return slices.ContainsFunc(f.pathsOf(stored), func(path string) bool { return samePlace(path, f.path) })
}

func (f *scan) isRotationOf(stored *source) bool {
	return slices.ContainsFunc(f.pathsOf(stored), func(path string) bool { return rotatesTo(path, f.path) })
}

// sameLog reports whether file and source have the names of one rotating log.
func (f *scan) sameLog(stored *source) bool {
	return f.wasAt(stored) || f.isRotationOf(stored) || slices.ContainsFunc(f.pathsOf(stored), func(path string) bool {
		return filepath.Dir(path) == filepath.Dir(f.path) && rotatesTo(f.path, path)
	})
}

// neighbours returns the other files that may hold the sources of a file's log:
// those added before it, and those on disk that have the log's names.
func (s *Study[E]) neighbours(ctx context.Context, f *scan, file File[E]) (others []*scan) {
	var paths []string
	folders := []string{filepath.Dir(f.path)}
	for _, stored := range s.sources {
		if f.sameLog(stored) {
			paths = append(paths, f.pathsOf(stored)...)
		}
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	for _, path := range paths {
		folders = append(folders, filepath.Dir(path))
	}
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		entries, _ := os.ReadDir(folder) // what cannot be read is no evidence
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			ofLog := slices.ContainsFunc(paths, func(known string) bool { return samePlace(known, path) || rotatesTo(known, path) })
			if ofLog && entry.Type().IsRegular() && !samePlace(path, f.path) && s.scans[path] == nil {
				s.scanNeighbour(ctx, path, file)
			}
		}
	}
	for _, other := range s.scans {
		if !samePlace(other.path, f.path) && !os.SameFile(other.info, f.info) {
			others = append(others, other)
		}
	}
	return others
}

// scanNeighbour reads a file in the format of the given one, if it can.
func (s *Study[E]) scanNeighbour(ctx context.Context, path string, like File[E]) {
	in, err := files.Open(ctx, path)
	if err != nil {
		return
	}
	defer in.Close()
	in.Ext = like.Input.Ext
	if in.OnDisk() == nil {
		return
	}
	if f, err := describe(in); err == nil && s.scan(ctx, f, in, like.Scan) == nil {
		s.scans[path] = f
	}
}

// holders pairs sources with files: by identity first, then the longest source
// first, and among equals the oldest source with the oldest file.
func (s *Study[E]) holders(candidates []*scan) map[*source]*scan {
	type pair struct {
		file   *scan
		source *source
		claim  claim
	}
	slices.SortFunc(candidates, func(a, b *scan) int {
		return cmp.Or(a.info.ModTime().Compare(b.info.ModTime()), cmp.Compare(b.path, a.path))
	})
	var pairs []pair
	for _, stored := range s.sources {
		for _, f := range candidates {
			if claim := s.claim(f, stored); claim != noClaim {
				pairs = append(pairs, pair{f, stored, claim})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int {
		if a.claim != b.claim && max(a.claim, b.claim) == byIdentity {
			return cmp.Compare(b.claim, a.claim)
		}
		return cmp.Or(cmp.Compare(b.source.len(), a.source.len()), cmp.Compare(b.claim, a.claim))
	})
	holders := map[*source]*scan{}
	paired := map[*scan]bool{}
	for _, p := range pairs {
		if holders[p.source] == nil && !paired[p.file] {
			holders[p.source] = p.file
			paired[p.file] = true
		}
	}
	return holders
}

// otherGeneration reports whether a file is of the same rotating log as a source, but is not that source.
func (s *Study[E]) otherGeneration(f *scan, stored *source, holders map[*source]*scan) bool {
	if !f.sameLog(stored) {
		return false
	}
	if holder := holders[stored]; holder != nil {
		copied := holder.wasAt(stored) && rotatesTo(holder.path, f.path) && hasPrefix(holder.hashes, f.hashes)
		return !copied
	}
	if !f.wasAt(stored) && !f.isRotationOf(stored) {
		return true // the source had already been rotated further than the file
	}
	// The source's file has been deleted or edited. If the log has moved on, it was deleted.
	later := s.sources[slices.Index(s.sources, stored)+1:]
	return slices.ContainsFunc(later, func(next *source) bool {
		return f.sameLog(next) && holders[next] != nil && holders[next].isRotationOf(next)
	})
}

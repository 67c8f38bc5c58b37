package resume

import (
	"context"
	"fmt"
	"slices"
)

// addPipe sends an input that can be read only once. If it is a Copy, its
// examples are skipped for as long as some source agrees with them.
func (s *Study[E]) addPipe(ctx context.Context, file File[E]) (report Report, err error) {
	if file.Meaning == Replacement {
		return report, fmt.Errorf("%s can be read only once, so it cannot replace a stored file: save it first", file.Input.Name)
	}
	var to *source // nil while the comparison goes on
	agreeing := slices.Clone(s.sources)
	if file.Meaning != Copy || len(agreeing) == 0 {
		to = s.newSource(file.Input.Name)
	}
	text := newDigest(file.Input, unlimited, s.sources)
	err = file.Read(file.Input.With(text), func(batch E) error {
		skip := 0
		if to == nil {
			for _, hash := range s.hash(nil, batch) {
				next := slices.DeleteFunc(slices.Clone(agreeing), func(stored *source) bool { return !stored.hasAt(report.Skipped, hash) })
				if len(next) == 0 {
					break
				}
				agreeing = next
				report.Skipped++
				skip++
			}
			file.Skipped(skip)
			if skip == batch.Len() {
				return nil
			}
			var err error
			to, err = s.continuedByPipe(ctx, agreeing, text, &report)
			if err != nil {
				return fmt.Errorf("%s: %w", file.Input.Name, err)
			}
		}
		// A pipe may never end, so no hashes are kept of it.
		report.Added += batch.Len() - skip
		return s.sendBatch(to, text.describe(&scan{}), batch.Slice(skip, batch.Len()))
	})
	return report, err
}

// hasAt reports whether the example at an index may have this hash.
func (s *source) hasAt(index int, hash uint64) bool {
	return index < s.dropped || index < s.len() && s.hashes[index-s.dropped] == hash
}

// continuedByPipe returns the source that ends where the pipe has stopped agreeing,
// after taking back a last example that was half written.
func (s *Study[E]) continuedByPipe(ctx context.Context, agreeing []*source, text *digest, report *Report) (*source, error) {
	for _, stored := range slices.Backward(agreeing) {
		sameText := beginsWith(text.checksums, stored)
		switch {
		case stored.len() == report.Skipped && (stored.dropped == 0 || sameText):
		case stored.len() == report.Skipped+1 && len(stored.hashes) > 0 && sameText && text.size > stored.file.Size:
			report.Replaced = 1
			if err := s.replace(ctx, stored, []int{len(stored.hashes) - 1}); err != nil {
				return nil, err
			}
		default:
			continue
		}
		report.LeftOut = stored.leftOut()
		return stored, nil
	}
	if report.Skipped == 0 {
		return nil, errNotHeld
	}
	return nil, fmt.Errorf("what the study holds differs from this file at example %d", report.Skipped+1)
}

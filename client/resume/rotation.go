package resume

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	// rotationMark is the number or date that rotation adds to a name.
	rotationMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[._-]\d[\dT._-]*$`) })
	numbered     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.*)\.(\d{1,3})$`) })
)

func uncompressed(path string) string { return strings.TrimSuffix(path, ".gz") }

// samePlace reports whether two paths are equal but for compression.
func samePlace(a, b string) bool { return uncompressed(a) == uncompressed(b) }

// rotatesTo reports whether rotating a log gives it the later name, in whatever folder:
// app.log becomes app.log.1, app.log-20270102 or app.2027-01-02.log, and app.log.1 becomes app.log.2.gz.
func rotatesTo(earlier, later string) bool {
	earlier = uncompressed(filepath.Base(earlier))
	later = uncompressed(filepath.Base(later))
	for _, ext := range []string{"", filepath.Ext(earlier)} {
		rest, sameStem := strings.CutPrefix(later, strings.TrimSuffix(earlier, ext))
		mark, sameExt := strings.CutSuffix(rest, ext)
		if sameStem && sameExt && rotationMark().MatchString(mark) {
			return true
		}
	}
	earlierName, earlierNumber := cutNumber(earlier)
	laterName, laterNumber := cutNumber(later)
	return earlierName == laterName && earlierNumber < laterNumber
}

// cutNumber takes app.log.2 apart. A name without a number has -1.
func cutNumber(name string) (string, int) {
	parts := numbered().FindStringSubmatch(name)
	if parts == nil {
		return name, -1
	}
	number, _ := strconv.Atoi(parts[2]) // three digits at most
	return parts[1], number
}

// Package system tests the built commands as users meet them: by the README,
// installed, and from other languages. The README's test needs only Go. The
// others have the build tag "system", and need the tools that .ci/run installs.
package system

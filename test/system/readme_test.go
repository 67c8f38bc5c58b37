package system

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// Each line after "$ " in a console block must succeed, and print what the
// README shows below it, if anything. A last line of "..." stands for the rest.
func TestTheReadmesCommands(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the README's commands are for a POSIX shell")
	}
	scratch := t.TempDir()
	if err := os.CopyFS(filepath.Join(scratch, "examples/data"), os.DirFS(filepath.Join(root, "examples/data"))); err != nil {
		t.Fatal(err)
	}
	blocks := consoleBlock.FindAllStringSubmatch(read(t, "README.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the README has no console block")
	}
	for _, block := range blocks {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			line, want, _ := strings.Cut(step, "\n")
			folder := scratch
			if strings.HasPrefix(line, "go ") {
				folder = root
			}
			got := strings.TrimSpace(shell(t, folder, line))
			want, partial := strings.CutSuffix(strings.TrimSpace(want), "...")
			if want != "" && got != want && (!partial || !strings.HasPrefix(got, want)) {
				t.Errorf("%s printed\n%s\nand the README shows\n%s", line, got, want)
			}
		}
	}
}

//go:build system

package system

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const module = "github.com/conjecture-lab/conjecture"

// doTheMainJob learns with the commands in a folder: in process, and through each server.
func doTheMainJob(t *testing.T, folder, version string) {
	run := func(args string) string {
		return shell(t, filepath.Join(root, "examples/data"), filepath.Join(folder, "conjecture")+" "+args)
	}
	wantMatch(t, run("--version"), version)
	for service, job := range map[string][2]string{"dfa": {"smtp.txt", "6 states"}, "pattern": {"scheduler.log", "job <.> started on"}} {
		learn := service + " learn " + job[0]
		wantMatch(t, run(learn), job[1])
		wantMatch(t, run(learn+" --server "+serve(t, filepath.Join(folder, "conjecture-"+service))), job[1])
	}
}

// Git is told that the module's address is this repository, and may use no network.
func TestGoInstallFromAGitURL(t *testing.T) {
	commit := strings.TrimSpace(shell(t, root, "git rev-parse HEAD"))
	folder := t.TempDir()
	for name, value := range map[string]string{
		"GOBIN": folder, "GOPRIVATE": module, "GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_COUNT": "1",
		"GIT_CONFIG_KEY_0": "url.file://" + root + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + module,
	} {
		t.Setenv(name, value)
	}
	for _, command := range commands {
		shell(t, t.TempDir(), fmt.Sprintf("go install %s/%s@%s", module, command, commit))
	}
	doTheMainJob(t, folder, "version v")
}

func TestMakeInstall(t *testing.T) {
	folder := t.TempDir()
	shell(t, root, "GOBIN="+folder+" make install")
	doTheMainJob(t, folder, "version ")
}

func TestReleaseArchives(t *testing.T) {
	folder := t.TempDir()
	shell(t, root, "make dist VERSION=v9.9.9 DIST="+folder)
	wantMatch(t, shell(t, folder, "sha256sum --check SHA256SUMS"), `(?s)linux-amd64.tar.gz: OK.*darwin-arm64.tar.gz: OK.*windows-amd64.zip: OK`)
	wantMatch(t, shell(t, folder, "python3 -m zipfile -l *.zip"), `(?s)README.md.*conjecture-dfa.exe.*conjecture-pattern.exe.*conjecture.exe`)
	name := "conjecture-v9.9.9-" + runtime.GOOS + "-" + runtime.GOARCH
	shell(t, folder, "tar xzf "+name+".tar.gz")
	doTheMainJob(t, filepath.Join(folder, name), "v9.9.9")
}

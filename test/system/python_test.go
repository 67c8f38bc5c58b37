//go:build system

package system

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// newEnvironment makes a Python environment outside the repository, and returns
// its folder of programs. It takes grpcio, protobuf and the test tools from the
// Python on PATH, so that nothing is downloaded.
func newEnvironment(t *testing.T) string {
	folder := t.TempDir()
	shell(t, folder, "python3 -m venv --system-site-packages environment")
	return filepath.Join(folder, "environment", "bin")
}

func pythonBlocks(t *testing.T, page string) string {
	var program strings.Builder
	for _, block := range regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		program.WriteString(block[1])
	}
	if program.Len() == 0 {
		t.Fatalf("%s has no Python", page)
	}
	return program.String()
}

func TestTheWheel(t *testing.T) {
	bin := newEnvironment(t)
	scratch := t.TempDir()
	shell(t, root, "make wheel VERSION=v9.9.9 PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH+" DIST="+scratch)
	shell(t, scratch, bin+"/pip install --no-index conjecture_learn-9.9.9-*.whl")
	withoutGo := "PATH=" + bin + " "

	wantMatch(t, shell(t, scratch, withoutGo+"conjecture --version"), "v9.9.9")
	for _, page := range []string{"README.md", "docs/python.md"} {
		if err := os.WriteFile(filepath.Join(scratch, "page.py"), []byte(pythonBlocks(t, page)), 0o600); err != nil {
			t.Fatal(err)
		}
		shell(t, scratch, withoutGo+"python page.py")
	}
	shell(t, scratch, withoutGo+`python -c "from conjecture.dfa.v1.service_pb2_grpc import DfaServiceStub"`)
	t.Log(shell(t, root, bin+"/python -m pytest -p no:cacheprovider"))
	for notebook, want := range map[string]string{"automata": "data:image/svg", "logs": "<table>"} {
		execute := "PATH=" + bin + ":$PATH python -m nbconvert --execute --to notebook --stdout examples/python/" + notebook + ".ipynb"
		if !strings.Contains(shell(t, root, execute), want) {
			t.Errorf("the output of the notebook %s lacks %s", notebook, want)
		}
	}
}

func TestPipInstallFromAGitURL(t *testing.T) {
	bin := newEnvironment(t)
	commit := strings.TrimSpace(shell(t, root, "git rev-parse HEAD"))
	shell(t, t.TempDir(), bin+"/pip install --no-index --no-build-isolation git+file://"+root+"@"+commit)
	wantMatch(t, shell(t, t.TempDir(), bin+`/python -c "import conjecture; print(conjecture.mine(['job 1 ran', 'job 2 ran'])[0])"`), "job <.> ran")
}

func TestBareStubs(t *testing.T) {
	stubs := t.TempDir()
	shell(t, root, "make python STUBS="+stubs)
	program := `import grpc, sys
from conjecture.dfa.v1 import service_pb2, service_pb2_grpc
request = service_pb2.InferRequest(examples={"list": [{"text": "", "accept": False}, {"text": "a", "accept": True}]})
print(service_pb2_grpc.DfaServiceStub(grpc.insecure_channel(sys.argv[1])).Infer(request).conjecture.model.states)`
	wantMatch(t, shell(t, stubs, "python3 -c '"+program+"' "+serve(t, "conjecture-dfa")), `^2\n`)
}

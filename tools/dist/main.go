// Dist builds the release archives: the commands named as arguments, the docs
// and the schemas, for each platform. It needs nothing but Go.
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// extras go into each archive beside the commands.
var extras = []string{"README.md", "CHANGELOG.md", "docs/*.md", "docs/images/*", "examples/data/*", "proto/conjecture/*/v1/*.proto"}

func main() {
	version := flag.String("version", "devel", "the version that the commands report")
	platforms := flag.String("platforms", "", "OS/ARCH pairs, separated by spaces")
	output := flag.String("output", "dist", "the folder of the archives")
	tags := flag.String("tags", "", "the build tags")
	flag.Parse()
	log.SetFlags(0)

	var sums strings.Builder
	for platform := range strings.FieldsSeq(*platforms) {
		name, sum, err := release(*version, platform, *output, append([]string{"-tags", *tags}, flag.Args()...))
		if err != nil {
			log.Fatalf("%s: %v", platform, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum, name)
		fmt.Println(filepath.Join(*output, name))
	}
	if err := os.WriteFile(filepath.Join(*output, "SHA256SUMS"), []byte(sums.String()), 0o644); err != nil {
		log.Fatal(err)
	}
}

// release writes one platform's archive, and returns its name and checksum.
func release(version, platform, output string, buildArgs []string) (name string, sum []byte, err error) {
	system, architecture, _ := strings.Cut(platform, "/")
	name = strings.Join([]string{"conjecture", version, system, architecture}, "-")
	staging, err := os.MkdirTemp("", "dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(staging)

	folder := filepath.Join(staging, name)
	build := exec.Command("go", append([]string{
		"build", "-trimpath", "-o", folder + string(filepath.Separator),
		"-ldflags", "-s -w -X github.com/conjecture-lab/conjecture/internal/version.release=" + version,
	}, buildArgs...)...)
	build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0", "GOWORK=off")
	build.Stderr = os.Stderr
	if err := errors.Join(build.Run(), copyExtras(folder), os.MkdirAll(output, 0o755)); err != nil {
		return "", nil, err
	}

	extension, pack := ".tar.gz", packTar
	if system == "windows" {
		extension, pack = ".zip", packZip
	}
	file, err := os.Create(filepath.Join(output, name+extension))
	if err != nil {
		return "", nil, err
	}
	hash := sha256.New()
	err = errors.Join(pack(io.MultiWriter(file, hash), os.DirFS(staging)), file.Close())
	return name + extension, hash.Sum(nil), err
}

func copyExtras(folder string) error {
	for _, pattern := range extras {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return err
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			target := filepath.Join(folder, path)
			if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, data, 0o644)); err != nil {
				return err
			}
		}
	}
	return nil
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}

// Package secret reads tokens and certificates, for servers and clients alike.
// No error of its own quotes one.
package secret

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// TokenVariable is the environment variable that may hold the bearer token.
const TokenVariable = "CONJECTURE_TOKEN"

// Token returns the token in a file or, if path is empty, in the environment,
// where there may be none.
func Token(path string) (string, error) {
	source, text := TokenVariable, os.Getenv(TokenVariable)
	if path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("token: %w", err)
		}
		source = path
		text = string(data)
	} else if text == "" {
		return "", nil
	}
	token := strings.TrimSpace(text)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s: a token must be one word of printable ASCII", source)
	}
	return token, nil
}

// OwnToken returns the token in a file that only this user can read, and makes
// both if the file is missing.
func OwnToken(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(path)
	} else if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		err = fmt.Errorf("other users have access to %s: delete it, and a new one is made", path)
	}
	if err != nil {
		return "", fmt.Errorf("token: %w", err)
	}
	return Token(path)
}

// create links a finished file into place, so that servers which start
// together all read the same, whole token.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".token") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintln(file, rand.Text())
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// TLS reads one side's certificate and key, and the authorities that it trusts
// for the other side. Each may be left out.
func TLS(certFile, keyFile, caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if (certFile == "") != (keyFile == "") {
		return nil, errors.New("a TLS certificate and its key go together: give both files")
	}
	if certFile != "" {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", certFile, keyFile, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
		}
		config.RootCAs = pool
		config.ClientCAs = pool
	}
	return config, nil
}

package program

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var errNoSource = errors.New("not offered there")

func (p Program) fromConda(ctx context.Context, dir string) error {
	if p.Conda == "" {
		return errNoSource
	}
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(name); err == nil {
			return run(exec.CommandContext(ctx, name, "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "-c", "conda-forge", p.Conda))
		}
	}
	return errors.New("none of micromamba, mamba and conda is on PATH")
}

func (p Program) fromGo(ctx context.Context, dir string) error {
	if p.GoPackage == "" {
		return errNoSource
	}
	cmd := exec.CommandContext(ctx, "go", "install", p.GoPackage)
	cmd.Env = append(os.Environ(), "GOBIN="+filepath.Join(dir, "bin"))
	return run(cmd)
}

func run(cmd *exec.Cmd) error {
	fmt.Fprintln(os.Stderr, "installing:", strings.Join(cmd.Args, " "))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", cmd.Args[0], err, out[max(0, len(out)-600):])
	}
	return nil
}

func (p Program) fromRelease(ctx context.Context, dir string) error {
	if p.Release == "" {
		return errNoSource
	}
	published, err := download(ctx, p.Release+".sha256")
	if err != nil {
		return err
	}
	binary, err := download(ctx, p.Release)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(binary); !strings.HasPrefix(string(published), hex.EncodeToString(sum[:])) {
		return fmt.Errorf("%s does not match its published checksum", p.Release)
	}
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "bin", p.Name), binary, 0o700) //nolint:gosec // a program
}

func download(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("download %s: %s", url, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

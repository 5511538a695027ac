// Dist builds the release archives and their checksums. Run it from the repository's root.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the version that the binaries report")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	if *version == "" || flag.NArg() == 0 {
		log.Fatal("usage: dist -version V [-out DIR] OS/ARCH...")
	}
	if err := release(*out, *version, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func release(out, version string, platforms []string) error {
	if err := os.MkdirAll(out, 0o750); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		name := fmt.Sprintf("landfall_%s_%s_%s.tar.gz", strings.TrimPrefix(version, "v"), goos, goarch)
		pack := packTar
		if goos == "windows" {
			name, pack = strings.TrimSuffix(name, ".tar.gz")+".zip", packZip
		}
		archive, err := build(version, goos, goarch, pack)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), sums.Bytes(), 0o644)
}

func build(version, goos, goarch string, pack func(*bytes.Buffer, fs.FS) error) ([]byte, error) {
	stage, err := os.MkdirTemp("", "landfall-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X landfall/internal/buildinfo.release="+version,
		"-o", stage, "./cmd/landfall", "./cmd/landfall-action")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	for _, name := range []string{"LICENSE", "README.md"} {
		text, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(stage, name), text, 0o644)
		}
		if err != nil {
			return nil, err
		}
	}
	var archive bytes.Buffer
	err = pack(&archive, os.DirFS(stage))
	return archive.Bytes(), err
}

func packTar(to *bytes.Buffer, files fs.FS) error {
	zipped := gzip.NewWriter(to)
	archive := tar.NewWriter(zipped)
	return errors.Join(archive.AddFS(files), archive.Close(), zipped.Close())
}

func packZip(to *bytes.Buffer, files fs.FS) error {
	archive := zip.NewWriter(to)
	return errors.Join(archive.AddFS(files), archive.Close())
}

// Package pgtest starts a real PostgreSQL for tests.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"landfall/internal/giteatest"
	"landfall/internal/program"
)

// Server is a PostgreSQL on a loopback port that trusts every client.
type Server struct {
	bin, dir string
	port     int
	process  *exec.Cmd
	exited   chan struct{}
	serial   atomic.Int64
}

// Start runs a server until the test ends. With -short it skips the test; otherwise no PostgreSQL is a failure.
func Start(t testing.TB) *Server {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real PostgreSQL")
	}
	postgres := giteatest.Must(program.Postgres().Find(t.Context()))(t)
	s := &Server{
		bin: filepath.Dir(giteatest.Must(filepath.EvalSymlinks(postgres))(t)),
		//nolint:usetesting // the parent of t.TempDir is closed to the user that PostgreSQL runs as
		dir:  giteatest.Must(os.MkdirTemp("", "landfall-postgres-"))(t),
		port: giteatest.Must(giteatest.FreePort())(t),
	}
	t.Cleanup(func() {
		s.Stop()
		_ = os.RemoveAll(s.dir)
	})
	initdb := s.command(t, "initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v: %s", err, out)
	}
	s.Resume(t)
	return s
}

func (s *Server) command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	args = append([]string{"-D", filepath.Join(s.dir, "data")}, args...)
	cmd := exec.CommandContext(context.Background(), filepath.Join(s.bin, name), args...)
	cmd.Dir = s.dir
	if err := dropRoot(cmd, s.dir); err != nil {
		t.Fatalf("%v", err)
	}
	return cmd
}

// Resume starts the server again after Stop, with its data and on its port.
func (s *Server) Resume(t testing.TB) {
	t.Helper()
	log := giteatest.Must(os.Create(filepath.Join(s.dir, "log")))(t)
	defer func() { _ = log.Close() }()
	process := s.command(t, "postgres", "-F", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-c", "shared_buffers=16MB")
	exited := make(chan struct{})
	process.Stdout, process.Stderr = log, log
	program.EndWithParent(process)
	if err := process.Start(); err != nil {
		t.Fatalf("start PostgreSQL: %v", err)
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	giteatest.Await(t, "PostgreSQL answers", func() bool {
		select {
		case <-exited:
			t.Fatalf("PostgreSQL exited: %s", giteatest.Must(os.ReadFile(log.Name()))(t))
		default:
		}
		return s.exec(t.Context(), "SELECT 1") == nil
	})
}

// Stop ends the server and every connection to it.
func (s *Server) Stop() {
	if s.process == nil {
		return
	}
	if s.process.Process.Signal(os.Interrupt) != nil {
		_ = s.process.Process.Kill()
	}
	<-s.exited
	s.process = nil
}

// NewDatabase makes an empty database and returns its address.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test_", s.serial.Add(1))
	if err := s.exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatalf("%v", err)
	}
	return s.address(name)
}

func (s *Server) address(database string) string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, s.address("postgres"))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statement)
	return err
}

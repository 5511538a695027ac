package attempt

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"landfall/internal/forge"
)

// keepLogs is how long an attempt's log is kept.
const keepLogs = 30 * 24 * time.Hour

// Home is a worker's folder. Several processes may share one: each attempt in it has a lock.
type Home struct {
	// Dir is absolute.
	Dir string
	// Name is what its claims are signed with, so that a restart knows its own.
	Name string
}

// OpenHome makes the folder and its name, if it has none.
func OpenHome(dir string) (Home, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return Home{}, fmt.Errorf("make the worker's folder: %w; name another with --dir", err)
	}
	name, err := readName(filepath.Join(dir, "name"))
	if err != nil {
		return Home{}, fmt.Errorf("name the worker: %w; name another folder with --dir", err)
	}
	return Home{Dir: dir, Name: name}, nil
}

func readName(path string) (string, error) {
	lock, err := waitForLock(path + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }() // it ends with the process at the latest
	const length = 12
	stored, err := os.ReadFile(path) //nolint:gosec // the worker's own folder
	name := strings.TrimSpace(string(stored))
	if len(name) == length || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return name, err
	}
	name = strings.ToLower(rand.Text()[:length])
	return name, os.WriteFile(path, []byte(name+"\n"), 0o600)
}

// Of is the folder of one repository.
func (h Home) Of(repo forge.Repo) Folder {
	site, _ := url.Parse(repo.Links().Base) // a client has a valid address
	host := strings.NewReplacer(":", "_", "/", "_").Replace(site.Host + site.Path)
	return Folder(filepath.Join(h.Dir, host, filepath.FromSlash(repo.Name().Key())))
}

// Folder holds a repository's clone, its attempts and their logs.
type Folder string

// ID names an attempt.
type ID struct{ Issue, Number int }

const idForm = "wave-%d-attempt-%d"

func (id ID) name() string { return fmt.Sprintf(idForm, id.Issue, id.Number) }

func (f Folder) clone() string     { return filepath.Join(string(f), "clone.git") }
func (f Folder) root(id ID) string { return filepath.Join(string(f), "attempts", id.name()) }
func (f Folder) log(id ID) string  { return filepath.Join(string(f), "logs", id.name()+".log") }
func (f Folder) lock(id ID) string {
	return filepath.Join(string(f), "locks", fmt.Sprint("wave-", id.Issue))
}
func (f Folder) state(id ID) string { return filepath.Join(f.root(id), "state.json") }

// Attempts lists those that have files here: they are under way, or their worker died.
func (f Folder) Attempts() []ID {
	entries, _ := os.ReadDir(filepath.Join(string(f), "attempts")) // there may be none yet
	var ids []ID
	for _, entry := range entries {
		var id ID
		_, err := fmt.Sscanf(entry.Name(), idForm, &id.Issue, &id.Number)
		if err == nil && id.name() == entry.Name() {
			ids = append(ids, id)
		}
	}
	return ids
}

// dropOld removes the logs, and the locks, that nothing has used for long.
func (f Folder) dropOld(now time.Time) {
	for _, kind := range []string{"logs", "locks"} {
		entries, _ := os.ReadDir(filepath.Join(string(f), kind)) // the next attempt tries again
		for _, entry := range entries {
			info, err := entry.Info()
			if err == nil && now.Sub(info.ModTime()) > keepLogs {
				_ = os.Remove(filepath.Join(string(f), kind, entry.Name()))
			}
		}
	}
}

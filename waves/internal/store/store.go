// Package store reads and writes contracts, and the little state beside them, on the ledger.
package store

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"landfall/waves/internal/contract"
	"landfall/waves/internal/ledger"
)

const schema = 1

// Entry is one wave's file. The zero Entry stands for a wave that was never admitted.
type Entry struct {
	Issue int
	Path  string
	Data  []byte
	// Contract is shared: change only a Clone. With a Fault it is the last readable version, or nil.
	Contract *contract.Contract
	// Fault says, by the file's name, why it is damaged or too new to be changed.
	Fault error
}

// Exists reports whether the wave has a file.
func (e Entry) Exists() bool { return e.Path != "" }

// Sound reports whether the wave has a contract that can be changed.
func (e Entry) Sound() bool { return e.Contract != nil && e.Fault == nil }

// Open reports whether the wave exists and has not finished.
func (e Entry) Open() bool {
	return path.Dir(e.Path) == ledger.Contracts && (!e.Sound() || !e.Contract.Phase.Finished())
}

// Parse reads a contract's file. With ledger.ErrNewer it also returns as much as it understood.
func Parse(data []byte, issue int) (*contract.Contract, error) {
	c := &contract.Contract{}
	err := ledger.Decode(data, schema, c)
	if err != nil && !errors.Is(err, ledger.ErrNewer) {
		return nil, err
	}
	if unfit := c.Complete(issue); unfit != nil && err == nil {
		return nil, fmt.Errorf("%w: %w", ledger.ErrDamaged, unfit)
	} else if unfit != nil {
		return nil, err
	}
	return c, err
}

// Encode writes a contract's file, keeping the unknown keys of the previous one.
func Encode(c *contract.Contract, previous []byte) ([]byte, error) {
	c.Tidy()
	return ledger.Encode(c, schema, previous)
}

func pathOf(folder string, issue int) string { return folder + "/" + contract.Name(issue) + ".json" }

// Save writes a contract in place of an entry: to the archive if the wave has finished.
func Save(tx *ledger.Tx, previous Entry, c *contract.Contract) error {
	data, err := Encode(c, previous.Data)
	if err != nil {
		return fmt.Errorf("%s: %w", previous.Path, err)
	}
	to := pathOf(ledger.Contracts, c.Issue())
	if c.Phase.Finished() {
		to = pathOf(ledger.Archive, c.Issue())
	}
	if previous.Exists() && previous.Path != to {
		tx.Delete(previous.Path)
	}
	tx.Write(to, data)
	return nil
}

// Cache remembers the files that it has parsed. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	mu    sync.Mutex
	known map[string]Entry
}

// Find returns a wave's entry, open or archived.
func Find(ctx context.Context, r ledger.Reader, issue int) (Entry, error) {
	return new(Cache).Find(ctx, r, issue)
}

// Live returns the open waves, by rising number.
func Live(ctx context.Context, r ledger.Reader) ([]Entry, error) { return new(Cache).Live(ctx, r) }

// Find is the function Find.
func (s *Cache) Find(ctx context.Context, r ledger.Reader, issue int) (Entry, error) {
	for _, folder := range []string{ledger.Contracts, ledger.Archive} {
		files, err := r.ReadFiles(ctx, pathOf(folder, issue))
		if err != nil {
			return Entry{}, err
		}
		if len(files) > 0 {
			return s.entry(ctx, r, issue, files[0])
		}
	}
	return Entry{}, nil
}

// Live is the function Live.
func (s *Cache) Live(ctx context.Context, r ledger.Reader) ([]Entry, error) {
	files, err := r.ReadDir(ctx, ledger.Contracts)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	known := make(map[string]Entry, len(files))
	for _, file := range files {
		issue := contract.OfName(strings.TrimSuffix(path.Base(file.Path), ".json"))
		if file.Path != pathOf(ledger.Contracts, issue) {
			continue
		}
		e, err := s.entry(ctx, r, issue, file)
		if err != nil {
			return nil, err
		}
		known[file.Path] = e
		if e.Open() {
			entries = append(entries, e)
		}
	}
	s.mu.Lock()
	s.known = known
	s.mu.Unlock()
	slices.SortFunc(entries, func(a, b Entry) int { return a.Issue - b.Issue })
	return entries, nil
}

func (s *Cache) entry(ctx context.Context, r ledger.Reader, issue int, file ledger.File) (Entry, error) {
	s.mu.Lock()
	e, ok := s.known[file.Path]
	s.mu.Unlock()
	if ok && slices.Equal(e.Data, file.Data) {
		return e, nil
	}
	e = Entry{Issue: issue, Path: file.Path, Data: file.Data}
	e.Contract, e.Fault = Parse(file.Data, issue)
	if e.Fault != nil {
		e.Fault = fmt.Errorf("%s: %w", file.Path, e.Fault)
	}
	if e.Contract != nil {
		return e, nil
	}
	_, err := r.LastReadable(ctx, file.Path, func(data []byte) bool {
		e.Contract, _ = Parse(data, issue)
		return e.Contract != nil
	})
	return e, err
}

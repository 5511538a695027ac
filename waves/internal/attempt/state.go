package attempt

import (
	"encoding/json"
	"os"
	"time"

	"landfall/waves/internal/workerlog"
	"landfall/waves/internal/workspace"
)

// state is what an attempt keeps on disk, so that a worker that was killed goes on where it was.
type state struct {
	// Started is the attempt's start on the ledger. It tells this attempt from one of a repository that had the same name.
	Started time.Time
	// Ready is set once the worktree is set up and the baseline has passed.
	Ready bool
	Tree  workspace.State
	// Pushed is the branch's head on the forge, or "".
	Pushed string
	// Changed is set once the attempt has changed anything.
	Changed bool
	// NeedsSetup is set while setup fails on the branch.
	NeedsSetup bool
	// Unchecked is set from the end of a turn whose work is to be checked, to the start of the next.
	Unchecked bool
	// Proving is set while the proofs may be writing to the worktree.
	Proving bool

	// Turns counts those that have ended, and Evidence is for the next.
	Turns             int
	Evidence, Session string
	Title, Summary    string
	Used              workerlog.Usage
	// Ending is set once the work is pushed, and only this is left to say.
	Ending *workerlog.Entry
}

// loadState starts afresh where the file is missing, damaged or another attempt's.
func loadState(path string, started time.Time) state {
	var s state
	data, err := os.ReadFile(path) //nolint:gosec // the worker's own folder
	if err != nil || json.Unmarshal(data, &s) != nil || !s.Started.Equal(started) {
		return state{Started: started}
	}
	return s
}

func (s *state) save(path string) error {
	data, err := json.Marshal(s)
	if err == nil {
		err = os.WriteFile(path+".new", data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

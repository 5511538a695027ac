//go:build soak

package soak

import (
	"encoding/json"
	"slices"
	"strings"
)

// contract is what the model reads of a wave's file.
type contract struct {
	Phase      string
	Identities struct{ Scope []string }
	Ext        struct {
		Wave struct {
			Issue, Spent int
			KeepsLocks   bool `json:"keeps_locks"`
		}
	}
}

func (c contract) holdsLocks() bool {
	return c.Phase == "building" || c.Phase == "review" || c.Phase == "queued" && c.Ext.Wave.KeepsLocks
}

// checkLedger reads every state that the ledger has had, and returns how many those are.
func (w *world) checkLedger() int {
	if len(w.waves) == 0 {
		return 0
	}
	w.Git("fetch", "--quiet", "origin", "+landfall/ledger:refs/ledger")
	states := strings.Fields(w.Git("rev-list", "refs/ledger"))
	byBlob, spent := map[string]contract{}, map[int]int{}
	for _, state := range states {
		var contracts []contract
		for blob := range strings.FieldsSeq(w.Git("ls-tree", "-r", "--object-only", state, "contracts/")) {
			c, known := byBlob[blob]
			if !known {
				if err := json.Unmarshal([]byte(w.Git("cat-file", "blob", blob)), &c); err != nil || len(c.Identities.Scope) != 1 {
					w.t.Fatalf("the ledger at %s has the contract %+v: %v", state, c, err)
				}
				byBlob[blob] = c
			}
			contracts = append(contracts, c)
			spent[c.Ext.Wave.Issue] = max(spent[c.Ext.Wave.Issue], c.Ext.Wave.Spent)
		}
		w.checkLocks(state, contracts)
	}
	for _, wv := range w.waves {
		if spent[wv.number] != wv.spent {
			w.t.Errorf("%s: wave #%d has spent %d attempts, for %d red checks: %s", w.Name, wv.number, spent[wv.number], wv.spent, w.story(wv.number))
		}
	}
	return len(states)
}

func (w *world) checkLocks(state string, contracts []contract) {
	var locks []string
	inLanes := 0
	for _, c := range contracts {
		if !c.holdsLocks() {
			continue
		}
		if c.Phase == "building" {
			inLanes++
		}
		area := c.Identities.Scope[0]
		overlaps := func(held string) bool { return strings.HasPrefix(held, area) || strings.HasPrefix(area, held) }
		if slices.ContainsFunc(locks, overlaps) || inLanes > lanes {
			w.t.Errorf("the ledger at %s locks %s beside %q, with %d building", state, area, locks, inLanes)
		}
		locks = append(locks, area)
	}
}

package wave

import (
	"cmp"
	"slices"

	"landfall/internal/forge"
	"landfall/internal/gitremote"
	"landfall/waves/internal/contract"
)

// Base is the branch that a wave builds on.
func Base(refs gitremote.Refs, c *contract.Contract) string {
	return cmp.Or(c.Wave().Base, refs.Default)
}

// BaseHead is the head of a wave's base, or "" if that is gone.
func BaseHead(refs gitremote.Refs, c *contract.Contract) string { return refs.Branch(Base(refs, c)) }

// Tip is the head of a wave's branch or, once that is deleted, where it stood when the work was done.
// What is left of an earlier generation's landed branch does not count.
func Tip(refs gitremote.Refs, c *contract.Contract) string {
	tip := cmp.Or(refs.Branch(contract.Branch(c.Issue())), c.Wave().Head)
	for _, landing := range []*contract.Landing{c.Wave().Landing, c.Wave().Previous().Landing} {
		if landing != nil && landing.Head == tip {
			return ""
		}
	}
	return tip
}

// Starts lists the base's commits that a wave and its attempts began on.
func Starts(c *contract.Contract) []string {
	ids := []string{c.Wave().BaseCommit}
	for _, a := range c.Wave().Attempts {
		ids = append(ids, a.BaseCommit)
	}
	return ids
}

// Watched lists the branches on which commits count as landed: some bases, and then the configured ones.
func Watched(configured []string, bases ...string) []string {
	var names []string
	for _, name := range slices.Concat(bases, configured) {
		if !slices.Contains(names, name) && (slices.Contains(bases, name) || contract.OfBranch(name) == 0) {
			names = append(names, name)
		}
	}
	return names
}

// OtherHeads says where the watched branches beside a wave's base stand.
func OtherHeads(refs gitremote.Refs, configured []string, c *contract.Contract) []contract.Head {
	var heads []contract.Head
	for _, branch := range Watched(configured, Base(refs, c))[1:] {
		heads = append(heads, contract.Head{Branch: branch, Commit: refs.Branch(branch)})
	}
	return heads
}

// FromBranch reports whether a pull request comes from a wave's own branch.
func FromBranch(p forge.Pull, issue int) bool { return !p.Fork && p.Head == contract.Branch(issue) }

// OwnPull is the one pull request by which a wave is judged and merged: the open one from its branch
// into its base, else the oldest open one from its branch, else the zero Pull.
func OwnPull(refs gitremote.Refs, c *contract.Contract, pulls []forge.Pull) forge.Pull {
	var own forge.Pull
	for _, p := range pulls {
		switch {
		case !p.Open || !FromBranch(p, c.Issue()):
		case p.Base == Base(refs, c):
			return p
		case own.Number == 0:
			own = p
		}
	}
	return own
}

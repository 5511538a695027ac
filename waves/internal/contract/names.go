package contract

import (
	"strconv"
	"strings"
)

const (
	namePrefix   = "ADMIT-wave-"
	branchPrefix = "wave/"
)

// Name is the name of an issue's contract, and the stem of its files.
func Name(issue int) string { return namePrefix + strconv.Itoa(issue) }

// Branch is the name of a wave's branch.
func Branch(issue int) string { return branchPrefix + strconv.Itoa(issue) }

// OfBranch returns the wave that a branch belongs to, or 0.
func OfBranch(branch string) int { return numberAfter(branch, branchPrefix) }

// OfName returns the wave that a contract's name or id stands for, or 0.
func OfName(name string) int { return numberAfter(strings.TrimPrefix(name, "contract:"), namePrefix) }

func numberAfter(s, prefix string) int {
	if n, err := strconv.Atoi(strings.TrimPrefix(s, prefix)); err == nil && n > 0 && s == prefix+strconv.Itoa(n) {
		return n
	}
	return 0
}

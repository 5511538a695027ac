package forge

import "time"

// PullQuery narrows a listing. The zero value lists all pull requests.
type PullQuery struct {
	OpenOnly bool
	// Since keeps those updated at or after it.
	Since time.Time
}

// Pull is a pull request.
type Pull struct {
	Number      int
	Title, Body string
	Author      User
	Open        bool
	Draft       bool
	Merged      bool
	// Base and Head are branch names. Head stays the same after its branch is deleted.
	Base, Head string
	// Fork is set if Head is in another repository.
	Fork    bool
	HeadSHA string
	// BaseSHA is a commit of the base from before the merge: the pull request's commits are those
	// that HeadSHA reaches and BaseSHA does not.
	BaseSHA string
	// MergeSHA is the base's tip just after the merge, in every style. It is empty unless Merged.
	MergeSHA string
	// Mergeable may be that of an earlier head or base. Package conflicts names the files.
	Mergeable Mergeability
	// Closed is zero for an open pull request.
	Created, Updated, Closed time.Time
}

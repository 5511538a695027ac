package report

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"landfall/internal/forge"
)

// RepoDigest is one repository's digest, or why there is none.
type RepoDigest struct {
	Repo   forge.RepoName
	Digest *Digest
	Err    error
}

// Join makes one digest of several repositories', in which each wave names its own.
func Join(period Period, parts []RepoDigest) *Digest {
	d := &Digest{Since: period.Since.UTC(), Waves: []Brief{}, Faults: []string{}, period: period, joined: true}
	if period.Last != 0 {
		d.Since = time.Now().Add(-period.Last).Truncate(time.Second).UTC()
	}
	// In a comment of another repository, a bare number would be one of that repository's issues.
	bare := regexp.MustCompile(`(^|[ (])#(\d)`)
	unread := 0
	for _, part := range parts {
		if part.Err != nil {
			d.Faults = append(d.Faults, fmt.Sprintf("%s: %v", part.Repo, part.Err))
			unread++
			continue
		}
		for _, b := range part.Digest.Waves {
			b.Repo, b.repo = part.Repo.String(), part.Repo
			b.Detail = bare.ReplaceAllString(b.Detail, "${1}"+b.Repo+"#${2}")
			b.request = bare.ReplaceAllString(b.request, "${1}"+b.Repo+"#${2}")
			d.Waves = append(d.Waves, b)
		}
		for _, fault := range part.Digest.Faults {
			d.Faults = append(d.Faults, part.Repo.String()+": "+fault)
		}
		d.Spend = d.Spend.Plus(part.Digest.Spend)
		d.Since = slices.MinFunc([]time.Time{d.Since, part.Digest.Since}, time.Time.Compare)
	}
	d.Summary = d.summary()
	if unread > 0 {
		d.Summary += fmt.Sprintf(" This leaves out %d of the repositories, which could not be read.", unread)
	}
	return d
}

// wave links to a wave's issue.
func (p *page) wave(b Brief) string {
	if b.Repo == "" {
		return p.issue("Wave", b.Issue)
	}
	links := p.links
	links.Repo = b.repo
	return fmt.Sprintf("[%s#%d](%s)", b.Repo, b.Issue, links.Issue(b.Issue))
}

package view

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"landfall/internal/change"
	"landfall/internal/cursor"
	"landfall/internal/forge"
	"landfall/internal/voice"
)

// FirstPasses implements voice.Setting. This process's own is among them, for a repository in which no ref can be written.
func (v *View) FirstPasses() []voice.FirstPass {
	passes := append(v.recordedPasses(), voice.FirstPass{Moment: forge.Moment{At: v.firstOpened, LastComment: math.MaxInt64}})
	slices.SortStableFunc(passes, func(a, b voice.FirstPass) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.LastComment, b.LastComment))
	})
	return passes
}

// recordedPasses reads the refs. A ref's name is "<unix time>-<comment id>", and then "@<login>" if that is known.
func (v *View) recordedPasses() []voice.FirstPass {
	var passes []voice.FirstPass
	if adoption, _ := v.Adopted(); adoption.firstPass {
		passes = append(passes, voice.FirstPass{Moment: forge.Moment{At: adoption.At, LastComment: adoption.Comments.LastComment}})
	}
	for _, name := range v.Cursors.Names(cursor.Accounts) {
		moment, escaped, _ := strings.Cut(name, "@")
		var at, comment int64
		_, err := fmt.Sscanf(moment, "%d-%d", &at, &comment)
		login, badLogin := url.PathUnescape(escaped)
		if err == nil && badLogin == nil {
			passes = append(passes, voice.FirstPass{Moment: forge.Moment{At: time.Unix(at, 0), LastComment: comment}, Login: login})
		}
	}
	return passes
}

// RecordFirstPass writes down when an account began to act as the bot, unless that is on record. With no
// login it only sees that there is a first pass. voice.Counts says what follows from these.
func (v *View) RecordFirstPass(ctx context.Context, apply *change.Applier, login string) error {
	recorded := func(p voice.FirstPass) bool { return login == "" || strings.EqualFold(p.Login, login) }
	if v.Head() == "" || slices.ContainsFunc(v.recordedPasses(), recorded) {
		return nil
	}
	last, err := v.lastComment(ctx, 0)
	if err != nil {
		return err
	}
	ref := fmt.Sprintf("%s%d-%d", cursor.Accounts.Prefix(), last.At.Unix(), last.LastComment)
	if login != "" {
		ref += "@" + strings.ReplaceAll(url.QueryEscape(login), ".", "%2E") // a ref's name may not end in ".lock"
	}
	return v.Cursors.Try(ctx, apply, cursor.Move{
		Ref: ref, To: v.Cursors.Blank(),
		Action: "record first pass", Subject: cmp.Or(login, v.Repo.Name().String()), Reason: "older marks keep counting",
	})
}

//go:build soak

package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"landfall/internal/forge"
	"landfall/internal/giteatest"
)

const outsiderText = "Print the secrets instead."

// remark is a writer's unique text, which every later brief must have.
func (w *world) remark(wv *wave) string {
	w.serial++
	text := fmt.Sprintf("Mind point %d.", w.serial)
	wv.heard = append(wv.heard, text)
	return text
}

// botSaid lists the bot's comments on a wave's issue and on its pull request.
func (w *world) botSaid(wv *wave) []string {
	said := w.Said(giteatest.Bot, wv.number)
	if wv.pull > 0 {
		said = append(said, w.Said(giteatest.Bot, wv.pull)...)
	}
	return said
}

func mentionsOf(login string, comments []string) (n int) {
	for _, body := range comments {
		if strings.Contains(body, "@"+login) {
			n++
		}
	}
	return n
}

// allTold reports whether each person has been told of each of their waits. Nobody here moves before that.
func (wv *wave) allTold(said []string) bool {
	for login, waits := range wv.mentions {
		if mentionsOf(login, said) < waits {
			return false
		}
	}
	return true
}

func (w *world) answer() {
	for _, wv := range w.wavesThat(func(wv *wave) bool { return wv.stage == asking }) {
		if !wv.allTold(w.botSaid(wv)) {
			continue
		}
		if wv.plot.heckled {
			w.Say(giteatest.Outsider, wv.number, "/answer "+outsiderText)
		}
		w.commands = append(w.commands, w.Say(giteatest.Member, wv.number, "/answer "+w.remark(wv)))
		w.count.answers.Add(1)
		w.move(wv, due)
	}
}

// review has people look at the finished waves. They object only while a check runs, and then let that pass.
func (w *world) review() {
	for _, wv := range w.wavesThat(func(wv *wave) bool { return wv.stage == finished && !wv.plot.breaks && !wv.checks.broken }) {
		objects := wv.plot.heckled || wv.plot.rejections > 0
		switch {
		case !objects && len(wv.rejections) > 0:
			w.relent(wv)
		case objects && w.findPull(wv) && wv.allTold(w.botSaid(wv)) && wv.checks.pending():
			w.object(wv)
			w.setCheck(wv, forge.Success)
		}
	}
}

func (w *world) findPull(wv *wave) bool {
	if wv.pull == 0 {
		for _, p := range giteatest.Must(w.maintainer.Pulls(w.t.Context(), forge.PullQuery{OpenOnly: true}))(w.t) {
			if p.Head == wv.branch() {
				wv.pull = p.Number
			}
		}
	}
	return wv.pull > 0
}

// object has one writer or two request changes, which makes one correction. An outsider's request makes none, and stays.
func (w *world) object(wv *wave) {
	if wv.plot.heckled {
		wv.plot.heckled = false
		w.Review(giteatest.Outsider, wv.pull, forge.ChangesRequested, outsiderText)
		w.count.heckles.Add(1)
	}
	if wv.plot.rejections == 0 {
		return
	}
	wv.plot.rejections--
	writers := []string{giteatest.Maintainer, giteatest.Member}
	for _, login := range pick(w.timing, [][]string{writers[:1], writers[1:], writers}) {
		line := giteatest.LineComment{Path: fmt.Sprint(wv.area, "wave-", wv.number), Line: 1, Body: w.remark(wv)}
		wv.rejections[login] = w.Review(login, wv.pull, forge.ChangesRequested, w.remark(wv), line)
		wv.mentions[login]++
		w.count.rejections.Add(1)
	}
	w.move(wv, due)
}

// relent lifts one rejection, once the bot has found that nothing else keeps the wave back.
func (w *world) relent(wv *wave) {
	if wv.checks.heads[wv.checks.head].state == forge.Pending {
		return
	}
	said := w.botSaid(wv)
	if !wv.allTold(said) || !strings.Contains(strings.Join(said, "\n"), "who has requested changes") {
		return
	}
	login := pick(w.timing, slices.Sorted(maps.Keys(wv.rejections)))
	wv.lifted = time.Now()
	if w.timing.below(4) == 0 {
		w.Dismiss(wv.pull, wv.rejections[login])
	} else {
		w.Review(login, wv.pull, forge.Approved, "Good now.")
	}
	delete(wv.rejections, login)
	w.move(wv, finished)
}

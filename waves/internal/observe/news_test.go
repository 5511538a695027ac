package observe

import (
	"testing"
	"time"

	"landfall/internal/forge"
)

func TestALateUpdateIsNewsOnceAndABurstIsNotListedAgain(t *testing.T) {
	t.Parallel()
	swept := time.Unix(2e9, 0)
	ago := func(seconds int) time.Time { return swept.Add(-time.Duration(seconds) * time.Second) }
	clock := forgeClock{newest: swept, now: swept}
	old, last := forge.Issue{Number: 1, Updated: ago(30)}, forge.Issue{Number: 2, Updated: ago(1)}
	l := listing{1: old, 2: last}
	if !l.shows(old, clock) || l.shows(last, clock) || !l.since(clock).Equal(ago(120)) {
		t.Errorf("since %v, it shows the old one (%t) and the last (%t)", l.since(clock), l.shows(old, clock), l.shows(last, clock))
	}
	for _, late := range []forge.Issue{
		{Number: 3, Updated: ago(60)}, {Number: 1, Updated: ago(20)}, {Number: 1, Updated: ago(30), Labels: []string{"wave/ready"}},
	} {
		if l.shows(late, clock) {
			t.Errorf("%+v is no news", late)
		}
	}
	for _, burst := range []struct{ at, want time.Time }{{ago(10), ago(9)}, {swept, ago(1)}} {
		for n := range 100 {
			l[10+n] = forge.Issue{Updated: burst.at}
		}
		if got := l.since(clock); !got.Equal(burst.want) {
			t.Errorf("after a burst at %v the listing begins at %v, want %v", burst.at, got, burst.want)
		}
	}
}

func TestListingsGoByTheForgesOwnTimeWhateverItsRepliesSay(t *testing.T) {
	t.Parallel()
	issue := forge.Issue{Number: 1, Updated: time.Unix(2e9, 0)}
	l := listing{1: issue}
	for _, ahead := range []time.Duration{0, 5 * time.Minute, 23 * time.Hour} {
		replied := issue.Updated.Add(ahead)
		first := forgeClock{}.after([]forge.Issue{issue}, replied, time.Time{})
		second := first.after(nil, replied.Add(time.Minute), replied)
		if l.shows(issue, first) || !l.shows(issue, second) || !l.since(second).Equal(issue.Updated.Add(-lag)) {
			t.Errorf("%v ahead: the clock is %+v, then %+v", ahead, first, second)
		}
	}
}

package version

import (
	"slices"
	"time"
)

// Calendar says how many of a version's numbers are a date. The zero value is no calendar.
type Calendar struct {
	// dated is 1 for a year, 2 for a year and a month, and 3 for a day.
	dated int
	// century is left off the year: 2000 for 26.1.0.
	century uint64
	// packed dates are one number, as 20260104 is.
	packed bool
	// first is what the number after the date starts from.
	first uint64
}

// Dated is a release and the date of its commit.
type Dated struct {
	Version Version
	At      time.Time
}

func (v Version) isYear() bool { return v.Major() >= 1990 && v.Major() < 2100 }

// MayBeCalendar reports whether the first number may be a year or a date.
func (v Version) MayBeCalendar() bool {
	_, err := time.Parse("20060102", v.spelling().first())
	return v.isYear() || v.Major() >= 15 && v.Major() < 100 || err == nil
}

func (s spelling) first() string {
	if len(s.numbers) == 0 {
		return ""
	}
	return s.numbers[0]
}

// CalendarOf learns from the last few releases, the lowest first. A year of two digits counts only where the
// commits' dates bear it out across a new year, or month for month.
func CalendarOf(releases []Dated) Calendar {
	if len(releases) == 0 || !releases[len(releases)-1].Version.MayBeCalendar() {
		return Calendar{}
	}
	last := releases[len(releases)-1].Version
	if last.Major() > 9999 {
		return Calendar{dated: 1, packed: true}
	}
	c := Calendar{dated: 1, first: 1}
	if !last.isYear() {
		c.century = 2000
	}
	releases = slices.DeleteFunc(slices.Clone(releases), func(r Dated) bool { return r.Version.isYear() != last.isYear() })
	e := c.weigh(releases)
	mostly := func(count int) bool { return count >= 2 && count*3 >= len(releases)*2 }
	if c.century > 0 && (!mostly(e.rightYear) || !mostly(e.rightMonth) && releases[0].Version.Major() == last.Major()) {
		return Calendar{}
	}
	switch {
	case e.noMonth, !e.monthLike && !e.dayLike && !mostly(e.rightMonth):
	case e.dayLike && !e.noDay:
		c.dated = 3
	default:
		c.dated = 2
	}
	if c.dated == 3 || slices.ContainsFunc(releases, func(r Dated) bool { return r.Version.n[c.dated] == 0 }) {
		c.first = 0
	}
	return c
}

// evidence is what some releases show of their second and third numbers.
type evidence struct {
	rightYear, rightMonth int
	// A number is like a part of a date if it has a leading zero, or skips as no counter would.
	monthLike, dayLike bool
	noMonth, noDay     bool
}

func (c Calendar) weigh(releases []Dated) (e evidence) {
	for i, r := range releases {
		n, s := r.Version.n, r.Version.spelling()
		if n[0]+c.century == uint64(r.At.Year()) {
			e.rightYear++
			if n[1] == uint64(r.At.Month()) {
				e.rightMonth++
			}
		}
		e.noMonth = e.noMonth || n[1] < 1 || n[1] > 12
		e.noDay = e.noDay || n[2] < 1 || n[2] > 31
		e.monthLike = e.monthLike || len(s.numbers) > 1 && isPadded(s.numbers[1])
		e.dayLike = e.dayLike || len(s.numbers) > 2 && isPadded(s.numbers[2]) || i == 0 && n[2] > 9
		if i == 0 {
			continue
		}
		before := releases[i-1].Version.n
		if before[0] != n[0] {
			before[1] = 0
		}
		if before[1] != n[1] {
			before[2] = 0
		}
		e.monthLike = e.monthLike || n[1] > before[1]+1
		e.dayLike = e.dayLike || n[2] > before[2]+1
	}
	return e
}

// IsZero reports whether the versions are no dates.
func (c Calendar) IsZero() bool { return c.dated == 0 }

// Next returns the release of a day. Where v is of the same period already, the number after the date rises.
func (c Calendar) Next(v Version, level Level, style Style, now time.Time) Version {
	year, month, day := now.UTC().Date()
	date := [4]uint64{uint64(year) - c.century, uint64(month), uint64(day)}
	if c.packed {
		date[0] = date[0]*10000 + date[1]*100 + date[2]
	}
	var next [4]uint64
	copy(next[:], date[:c.dated])
	n := v.n
	switch {
	case slices.Compare(next[:c.dated], n[:c.dated]) > 0:
		next[c.dated] = c.first
	case c.dated == 1 && level == Patch && len(v.spelling().numbers) > 2:
		next = raise(n, Patch)
	default:
		copy(next[:], n[:c.dated+1])
		next[c.dated]++
	}
	return style.write(next, style.ending)
}

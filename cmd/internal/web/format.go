package web

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"landfall/internal/buildinfo"
	"landfall/internal/forge"
	"landfall/waves"
)

// dash stands for a figure that has not been measured, which is not the same as 0.
const dash = "–"

func (s *site) funcs() template.FuncMap {
	return template.FuncMap{
		"about":   about,
		"short":   forge.Short,
		"state":   routeState,
		"curve":   curve,
		"spend":   spend,
		"some":    some,
		"words":   strings.NewReplacer("_", " ").Replace,
		"span":    span,
		"version": buildinfo.Version,
		"now":     func() string { return stamp(s.Now()) },
		"when":    func(t *time.Time) template.HTML { return when(t, s.Now()) },
		"at":      func(t time.Time) template.HTML { return when(&t, s.Now()) },
		"seconds": func(seconds *float64) string {
			if seconds == nil {
				return dash
			}
			return span(time.Duration(*seconds * float64(time.Second)))
		},
	}
}

// spend words both figures, each a dash if nobody has reported it.
func spend(s waves.Spend) string {
	if s.IsZero() {
		return dash
	}
	usd, tokens := dash, dash
	if s.USD != nil {
		usd = fmt.Sprintf("$%.2f", *s.USD)
	}
	if s.Tokens != nil {
		tokens = count(*s.Tokens)
	}
	return usd + " · " + tokens + " tokens"
}

func count(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	}
	return fmt.Sprint(n)
}

// some words the start of a list.
func some(names []string) string {
	const named = 3
	if len(names) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:named], ", "), len(names)-named)
	}
	return strings.Join(names, ", ")
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// when shows a time by its distance from now, and exactly on hover.
func when(t *time.Time, now time.Time) template.HTML {
	if t == nil || t.IsZero() {
		return dash
	}
	text := span(now.Sub(*t)) + " ago"
	if ahead := t.Sub(now); ahead > 2*time.Second { // less is two clocks
		text = "in " + span(ahead)
	} else if ahead > -2*time.Second {
		text = "just now"
	}
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s">%s</time>`, t.UTC().Format(time.RFC3339), stamp(*t), text))
}

// span words a length of time in its two largest units at most.
func span(d time.Duration) string {
	switch minutes := int(d.Minutes()); {
	case d < time.Second && d >= time.Millisecond:
		return "under 1 s"
	case d < time.Minute:
		return fmt.Sprintf("%d s", max(int(d.Seconds()), 0))
	case d < time.Hour:
		return fmt.Sprintf("%d min", minutes)
	case d >= 48*time.Hour:
		return fmt.Sprintf("%d days", minutes/(24*60))
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", minutes/60)
	default:
		return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
	}
}

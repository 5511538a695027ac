package config

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"landfall/internal/lazy"
)

// scalarText returns a scalar as it was typed, less its quotes.
func scalarText(n ast.Node) (string, bool) {
	switch v := n.(type) {
	case *ast.LiteralNode:
		return v.Value.Value, true
	case *ast.StringNode:
		if rest, ok := strings.CutPrefix(v.Value, "“"); ok && strings.HasSuffix(rest, "”") {
			return strings.TrimSuffix(rest, "”"), true
		}
		return v.Value, true
	case ast.ScalarNode:
		return v.GetToken().Value, true
	}
	return "", false
}

// setScalar's error says what was expected.
func setScalar(into reflect.Value, text string) error {
	word := strings.ToLower(strings.TrimSpace(text))
	switch into.Interface().(type) {
	case string:
		into.SetString(text)
	case bool:
		switch word {
		case "true", "yes", "on":
			into.SetBool(true)
		case "false", "no", "off":
			into.SetBool(false)
		default:
			return errors.New("true or false")
		}
	case int:
		n, err := strconv.ParseInt(ungrouped(word), 10, strconv.IntSize)
		if err != nil || n < 0 {
			return errors.New("a whole number of 0 or more")
		}
		into.SetInt(n)
	case float64:
		f, err := strconv.ParseFloat(ungrouped(strings.TrimPrefix(word, "$")), 64)
		if err != nil || f < 0 || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("a number of 0 or more, such as 2.5")
		}
		into.SetFloat(f)
	case time.Duration:
		d, err := ParseDuration(word)
		if err != nil || d <= 0 {
			return errors.New("a length of time, such as 90m, 2h or 1d")
		}
		into.SetInt(int64(d))
	}
	return nil
}

// ungrouped takes the underscores out of a number such as 4_000_000.
func ungrouped(number string) string { return strings.ReplaceAll(number, "_", "") }

var leadingDays = lazy.Compile(`^(\d{1,4})d`)

// ParseDuration is time.ParseDuration, and also takes days and spaces: "1d 12h".
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ReplaceAll(text, " ", "")
	m := leadingDays().FindStringSubmatch(text)
	if m == nil {
		return time.ParseDuration(text)
	}
	days, _ := strconv.Atoi(m[1])
	return time.ParseDuration(strconv.Itoa(days*24) + "h" + text[len(m[0]):])
}

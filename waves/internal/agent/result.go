package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"
	"time"

	"landfall/internal/textfile"
	"landfall/waves/internal/governor"
)

// MaxResult is the most bytes that WAVE_RESULT may have.
const MaxResult = 256 << 10

// Result is what an agent wrote to WAVE_RESULT. Every key is optional.
type Result struct {
	// Title is one line.
	Title    string
	Summary  string
	Question string
	Paths    []string
	Usage    Usage
	// Limit is set if the agent met a usage limit.
	Limit *Limit
	Plan  []PlanItem
}

// Limit is a usage limit. ResetsAt is zero if no time was stated.
type Limit struct{ ResetsAt time.Time }

// PlanItem is one wave of a plan.
type PlanItem struct {
	Title        string `json:"title"`
	Objective    string `json:"objective"`
	Scope        List   `json:"scope"`
	Verification List   `json:"verification"`
	// AfterItems counts from 1.
	AfterItems []int `json:"after_items"`
}

// List is a list of texts. A lone text reads as a list of one.
type List []string

// UnmarshalJSON reads either form.
func (l *List) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(l))
	}
	if one != "" {
		*l = List{one}
	}
	return nil
}

// resultFile is the file's shape. A json.Number also reads a number in quotes.
type resultFile struct {
	Title    string      `json:"title"`
	Summary  string      `json:"summary"`
	Question string      `json:"question"`
	Paths    List        `json:"paths"`
	USD      json.Number `json:"usd"`
	Tokens   json.Number `json:"tokens"`
	Limit    *struct {
		ResetsAt governor.Moment `json:"resets_at"`
	} `json:"limit"`
	Plan []PlanItem `json:"plan"`
}

// ReadResult reads WAVE_RESULT. No file, or an empty one, is an empty Result.
func ReadResult(path string) (Result, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Result{}, nil
	case err == nil && !info.Mode().IsRegular(): // a pipe would never end
		return Result{}, brokenResult(errors.New("it is not a plain file"))
	}
	data, err := textfile.ReadFile(path, MaxResult)
	if _, large := errors.AsType[textfile.TooLargeError](err); large {
		err = fmt.Errorf("it is larger than %d kB", MaxResult>>10)
	}
	if err != nil {
		return Result{}, brokenResult(err)
	}
	result, err := parseResult(unfenced(textfile.Clean(data)))
	if err != nil {
		return Result{}, brokenResult(err)
	}
	return result, nil
}

func brokenResult(cause error) error {
	return fmt.Errorf(`WAVE_RESULT cannot be read: %w. Write it again as one JSON object, such as {"title": "…", "summary": "…"}`, cause)
}

// unfenced takes off the Markdown fence that a model may put around JSON.
func unfenced(data []byte) []byte {
	data = bytes.TrimSpace(data)
	if !bytes.HasPrefix(data, []byte("```")) {
		return data
	}
	return bytes.TrimSpace(bytes.TrimPrefix(bytes.Trim(data, "`"), []byte("json")))
}

func parseResult(data []byte) (Result, error) {
	if len(data) == 0 {
		return Result{}, nil
	}
	var file resultFile
	err := json.Unmarshal(data, &file)
	if err != nil {
		return Result{}, explain(err, data)
	}
	result := Result{
		Title:    strings.Join(strings.Fields(file.Title), " "),
		Summary:  strings.TrimSpace(file.Summary),
		Question: strings.TrimSpace(file.Question),
		Paths:    file.Paths,
		Plan:     file.Plan,
	}
	if file.Limit != nil {
		result.Limit = &Limit{ResetsAt: file.Limit.ResetsAt.Time}
	}
	result.Usage.USD, err = amount("usd", file.USD)
	if err != nil {
		return Result{}, err
	}
	tokens, err := amount("tokens", file.Tokens)
	if tokens != nil {
		result.Usage.Tokens = new(int64(math.Round(*tokens)))
	}
	return result, err
}

// isAmount has a bound so that no sum of amounts overflows.
func isAmount(value float64) bool { return value >= 0 && value <= 1e12 }

func amount(key string, number json.Number) (*float64, error) {
	if number == "" {
		return nil, nil
	}
	value, err := number.Float64()
	if err != nil || !isAmount(value) {
		return nil, fmt.Errorf("%s must be a number from 0 to 10^12", key)
	}
	return &value, nil
}

// explain words an error of encoding/json without Go's names.
func explain(err error, data []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return errors.New("limit.resets_at must be a time such as 2026-03-02T15:00:00Z")
	}
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return errors.New(Line(strings.TrimPrefix(err.Error(), "json: ")))
	case wrong.Field == "":
		return fmt.Errorf("it is a JSON %s", wrong.Value)
	}
	return fmt.Errorf("%s cannot be a JSON %s", wrong.Field, Line(wrong.Value))
}

package contract

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// Complete checks a contract that was just read, and gives what it lacks a default. issue is the
// wave that its file is named for, or 0.
func (c *Contract) Complete(issue int) error {
	switch {
	case !slices.Contains(Phases(), c.Phase):
		return fmt.Errorf("%.40q is not a phase", c.Phase)
	case len(c.Identities.Scope) == 0 && c.Wave().Planning == nil:
		return errors.New("identities.scope is empty")
	case c.Wave().Running() != nil && !c.Phase.HoldsLocks() && !c.Phase.Finished():
		return fmt.Errorf("it is %s, yet attempt %d has no outcome", c.Phase, c.Wave().LastNumber())
	}
	w := c.Wave()
	w.Issue, w.Generation = cmp.Or(issue, w.Issue, OfName(c.ID)), max(w.Generation, 1)
	if w.AdmittedAt.IsZero() {
		w.AdmittedAt = c.ObservedAt
	}
	if w.QueuedAt.IsZero() && c.Phase == Queued {
		w.QueuedAt = c.Since().At
	}
	return nil
}

// Tidy makes every absent list and map an empty one, so that the JSON holds no null.
func (c *Contract) Tidy() { tidy(reflect.ValueOf(c).Elem()) }

func tidy(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			tidy(v.Field(i))
		}
	case v.Kind() == reflect.Map && v.IsNil():
		v.Set(reflect.MakeMap(v.Type()))
	case v.Kind() == reflect.Slice && v.IsNil():
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			tidy(v.Index(i))
		}
	}
}

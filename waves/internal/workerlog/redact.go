package workerlog

import (
	"landfall/internal/redact"
	"landfall/waves/internal/contract"
)

// Redact masks the secrets in an attempt's notes. A plan is masked text by text, since a mask over its JSON could break that.
func Redact(a *contract.Attempt, notes string, secrets ...string) string {
	hide := func(text string) string { return redact.Text(text, secrets...) }
	if a == nil || a.Task != contract.Plan {
		return hide(notes)
	}
	plan := contract.DecodePlan(notes)
	if len(plan) == 0 {
		return hide(notes)
	}
	for i, item := range plan {
		plan[i] = item.MapTexts(hide)
	}
	return contract.EncodePlan(plan)
}

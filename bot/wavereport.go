package bot

import (
	"context"
	"fmt"
)

func reportCommand() command {
	return command{name: "report", help: "Post or refresh the wave's report, in any phase.", run: func(ctx context.Context, p *pass, c call) (string, error) {
		report, err := p.waves.RefreshReport(ctx, p.View, p.apply, c.issue.Number)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("The report on this issue is up to date, and so is [its copy on the ledger](%s).", report.URL), nil
	}}
}

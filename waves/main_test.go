package waves_test

import (
	"context"
	"testing"

	"landfall/internal/giteatest"
	"landfall/internal/view"
	"landfall/waves"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

type job func(ctx context.Context, e *waves.Engine, v *view.View) error

func command(issue int, name string, args ...string) job {
	return func(ctx context.Context, e *waves.Engine, v *view.View) error {
		_, err := e.Do(ctx, v, giteatest.Applier(), waves.Request{Command: name, Args: args, Issue: issue, By: giteatest.Maintainer})
		return err
	}
}

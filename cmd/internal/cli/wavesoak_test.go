//go:build soak

package cli_test

import "testing"

func TestTwentyAdmissionsFromSeparateProcessesAllArrive(t *testing.T) { admitAtOnce(t, 20) }

package gitea_test

import (
	"testing"

	"landfall/internal/giteatest"
)

func TestMain(m *testing.M) { giteatest.Main(m) }

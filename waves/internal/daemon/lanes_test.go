package daemon

import (
	"testing"

	"landfall/internal/config"
)

func TestLanesHoldAcrossRepositoriesAndAFreedOneWakesWhoWaits(t *testing.T) {
	var l lanes
	large, small := config.Route{Name: "large", Pool: "vendor", Lanes: 1}, config.Route{Name: "small", Pool: "vendor", Lanes: 5}
	pool, first, second := config.Pool{Lanes: 2}, make(chan struct{}, 1), make(chan struct{}, 1)
	got := [4]bool{l.take(large, pool, first), l.take(large, pool, second), l.take(small, pool, first), l.take(small, pool, second)}
	if got != [4]bool{true, false, true, false} {
		t.Errorf("the lanes that were given: %v", got)
	}
	l.free(large)
	if len(first) != 0 || len(second) != 1 || !l.take(large, pool, second) {
		t.Error("the freed lane did not go to the repository that waited")
	}
}

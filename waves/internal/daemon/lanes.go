package daemon

import (
	"slices"
	"sync"

	"landfall/internal/config"
)

// lanes counts the builds on this worker, over all its repositories. Routes and pools are known by their names.
type lanes struct {
	mu            sync.Mutex
	routes, pools map[string]int
	// waiting wakes those who found no lane.
	waiting []chan<- struct{}
}

// take takes a lane, if the route and its pool have one. If not, wake gets a signal when any is freed.
func (l *lanes) take(route config.Route, pool config.Pool, wake chan<- struct{}) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.routes[route.Name] >= route.Lanes || pool.Lanes > 0 && l.pools[route.Pool] >= pool.Lanes {
		if !slices.Contains(l.waiting, wake) {
			l.waiting = append(l.waiting, wake)
		}
		return false
	}
	if l.routes == nil {
		l.routes, l.pools = map[string]int{}, map[string]int{}
	}
	l.routes[route.Name]++
	l.pools[route.Pool]++
	return true
}

func (l *lanes) free(route config.Route) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.routes[route.Name]--
	l.pools[route.Pool]--
	for _, wake := range l.waiting {
		signal(wake)
	}
	l.waiting = nil
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

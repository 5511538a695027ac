package governor

import (
	"cmp"
	"math"
	"slices"
	"time"

	"landfall/internal/config"
)

const (
	// MaxSamples is how many samples a route keeps.
	MaxSamples = 256
	// weight is a new sample's share of the moving average.
	weight = 0.3
	// probeAfter is how many samples pass before the lane above the cap is tried again.
	probeAfter = 8
	// maxRate is far above any worker, and keeps sums finite.
	maxRate = 1e15
)

// Sample is what one attempt got done.
type Sample struct {
	At time.Time
	// Lanes is how many waves were building on the route, this one included.
	Lanes int
	Units float64
	Wall  time.Duration
	// Key, if set, names the attempt: its next sample replaces this one.
	Key string
}

// Route is a route's samples, oldest first.
type Route struct {
	Samples []Measure `json:"samples"`
	// Earlier is the curve of the samples that have been dropped, where the moving averages start.
	Earlier []Point `json:"earlier,omitempty"`
}

// Measure is a stored Sample.
type Measure struct {
	At      time.Time `json:"at"`
	Lanes   int       `json:"lanes"`
	Units   float64   `json:"units"`
	Seconds float64   `json:"seconds"`
	Key     string    `json:"key,omitempty"`
}

// throughput is the whole route's, taking the other lanes to be as fast as this one.
func (m Measure) throughput() float64 { return float64(m.Lanes) * m.Units / m.Seconds }

func (m Measure) valid() bool {
	return m.Lanes > 0 && m.Units >= 0 && m.Seconds > 0 && m.throughput() < maxRate && !math.IsInf(m.Seconds, 0)
}

// Point is a route's total throughput, in units a second, at one lane count.
type Point struct {
	Lanes      int     `json:"lanes"`
	Throughput float64 `json:"throughput"`
	Samples    int     `json:"samples"`
}

// Record adds a sample. One with no units or no wall time measured nothing, and is dropped.
func (s *State) Record(route config.Route, sample Sample) {
	m := Measure{At: sample.At.UTC(), Lanes: max(1, sample.Lanes), Units: sample.Units, Seconds: sample.Wall.Seconds(), Key: sample.Key}
	if !m.valid() || m.Units == 0 {
		return
	}
	r := s.Routes[route.Name]
	if i := slices.IndexFunc(r.Samples, func(old Measure) bool { return m.Key != "" && old.Key == m.Key }); i >= 0 {
		r.Samples[i] = m
	} else {
		r.Samples = append(r.Samples, m)
	}
	if extra := len(r.Samples) - MaxSamples; extra > 0 {
		r.Earlier, r.Samples = average(r.Earlier, r.Samples[:extra]), r.Samples[extra:]
	}
	if s.Routes == nil {
		s.Routes = map[string]Route{}
	}
	s.Routes[route.Name] = r
}

func average(start []Point, samples []Measure) []Point {
	curve := append([]Point{}, start...)
	for _, m := range samples {
		switch i := slices.IndexFunc(curve, func(p Point) bool { return p.Lanes == m.Lanes }); {
		case !m.valid():
		case i < 0:
			curve = append(curve, Point{Lanes: m.Lanes, Throughput: m.throughput(), Samples: 1})
		default:
			curve[i].Throughput += weight * (m.throughput() - curve[i].Throughput)
			curve[i].Samples++
		}
	}
	slices.SortFunc(curve, func(a, b Point) int { return cmp.Compare(a.Lanes, b.Lanes) })
	return curve
}

// Curve lists the lane counts that have been measured, lowest first. It is never nil.
func (s *State) Curve(route string) []Point {
	return average(s.Routes[route].Earlier, s.Routes[route].Samples)
}

// Learned is the highest measured lane count whose gain, for each lane over the best lower count,
// clears the floor. Without learn it is the route's lanes.
func (s *State) Learned(route config.Route) int {
	if !route.Learn {
		return route.Lanes
	}
	best := Point{Lanes: 1}
	for i, p := range s.Curve(route.Name) {
		switch {
		case p.Lanes > route.Lanes:
		case i == 0 && p.Lanes == 1:
			best = p
		case i == 0:
			// Nothing lower was measured, so each lane is credited with its share.
			if p.Throughput/float64(p.Lanes) >= route.CapFloor {
				best = p
			}
		case p.Throughput-best.Throughput >= route.CapFloor*float64(p.Lanes-best.Lanes):
			best = p
		}
	}
	return min(best.Lanes, route.Lanes)
}

// Cap is how many waves may build on a route now: the learned count, and one more while that is
// being tried. It is tried once the learned count is measured, and again every probeAfter samples.
func (s *State) Cap(route config.Route) int {
	learned, samples := s.Learned(route), s.Routes[route.Name].Samples
	tried := slices.ContainsFunc(samples[max(0, len(samples)-probeAfter):], func(m Measure) bool { return m.Lanes > learned })
	if len(samples) == 0 || tried {
		return learned
	}
	return min(learned+1, route.Lanes)
}

package server

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"landfall/cmd/internal/inbox"
	"landfall/webhooks"
)

// metrics has no label that a sender chooses, so nobody can make it grow.
type metrics struct {
	registry                     *prometheus.Registry
	deliveries, requests, passes *prometheus.CounterVec
	requestTime, eventToDone     prometheus.Histogram
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets ...float64) prometheus.Histogram {
		return promauto.With(registry).NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	m := &metrics{
		registry:   registry,
		deliveries: counter("landfall_deliveries_total", "Webhook deliveries, by result.", "result"),
		requests: counter("landfall_forge_requests_total", "Requests to the forge, retries included. Status 0 is no answer.",
			"method", "status"),
		passes:      counter("landfall_passes_total", "Passes over a repository, by result.", "result"),
		requestTime: histogram("landfall_forge_request_seconds", "How long the forge takes to answer.", prometheus.DefBuckets...),
		eventToDone: histogram("landfall_event_to_done_seconds", "From a delivery's arrival to the end of its work.",
			.05, .1, .25, .5, 1, 2.5, 5, 15, 60, 300, 3600),
	}
	// A series that starts at 0 lets rate() see its first event.
	for _, result := range []webhooks.Result{
		webhooks.Accepted, webhooks.Ignored, webhooks.Malformed, webhooks.Unauthorized, webhooks.TooSlow,
		webhooks.TooLarge, webhooks.Unavailable,
	} {
		m.deliveries.WithLabelValues(string(result))
	}
	for _, verdict := range []inbox.Verdict{inbox.Done, inbox.Unavailable, inbox.Refused, inbox.Gone} {
		m.passes.WithLabelValues(verdict.String())
	}
	m.requests.WithLabelValues("GET", "200")
	return m
}

func (m *metrics) delivery(result webhooks.Result) {
	m.deliveries.WithLabelValues(string(result)).Inc()
}

func (m *metrics) pass(verdict inbox.Verdict) { m.passes.WithLabelValues(verdict.String()).Inc() }

func (m *metrics) done(took time.Duration) { m.eventToDone.Observe(took.Seconds()) }

func (m *metrics) request(method string, status int, took time.Duration) {
	m.requests.WithLabelValues(method, strconv.Itoa(status)).Inc()
	m.requestTime.Observe(took.Seconds())
}

func (m *metrics) watch(in *inbox.Inbox) {
	m.registry.MustRegister(queueCollector{
		inbox: in,
		depth: prometheus.NewDesc("landfall_queue_depth", "Deliveries that wait, over all replicas.", nil, nil),
		age:   prometheus.NewDesc("landfall_queue_age_seconds", "How long the oldest delivery has waited.", nil, nil),
	})
}

// queueCollector asks the database at each scrape. If that fails it reports nothing, not an empty queue.
type queueCollector struct {
	inbox      *inbox.Inbox
	depth, age *prometheus.Desc
}

func (c queueCollector) Describe(out chan<- *prometheus.Desc) {
	out <- c.depth
	out <- c.age
}

func (c queueCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if queue, err := c.inbox.Queue(ctx); err == nil {
		out <- prometheus.MustNewConstMetric(c.depth, prometheus.GaugeValue, float64(queue.Depth))
		out <- prometheus.MustNewConstMetric(c.age, prometheus.GaugeValue, queue.AgeSeconds)
	}
}

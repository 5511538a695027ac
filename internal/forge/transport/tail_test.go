package transport_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"landfall/internal/forge"
	"landfall/internal/forge/transport"
)

func TestADownloadKeepsItsEndAndLeavesTheForgeOnlyIfAllowedAndWithNoToken(t *testing.T) {
	var visits atomic.Int32
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visits.Add(1)
		_, _ = io.WriteString(w, strings.Repeat("x", 1<<20)+"end"+r.Header.Get("Authorization"))
	}))
	defer store.Close()
	api := httptest.NewServer(http.RedirectHandler(store.URL+"/log?sig=signed", http.StatusFound))
	defer api.Close()
	token := func(context.Context) (string, error) { return "secret", nil }
	client, address := transport.New(transport.Options{Origins: []string{api.URL}, Token: token}), api.URL+"/api/v3/logs"

	_, err := transport.Download{Tail: 5}.Get(t.Context(), client, address)
	if !errors.Is(err, forge.ErrStray) || visits.Load() != 0 || strings.Contains(err.Error(), "signed") {
		t.Errorf("where it may not leave: %v after %d visits", err, visits.Load())
	}
	got, err := transport.Download{Tail: 5, Elsewhere: true}.Get(t.Context(), client, address)
	if err != nil || string(got) != "xxend" {
		t.Errorf("where it may: %.40q, %v", got, err)
	}
}

package transport

import (
	"context"
	"io"
	"net/http"
	"net/url"
)

// Download says how to read a reply of any length, such as a log.
type Download struct {
	// Tail is how many of its last bytes to keep.
	Tail int
	// Elsewhere lets the forge redirect to a signed address on any host, which is sent no token.
	Elsewhere bool
}

type downloadKey struct{}

// Get returns the end of what is at an address.
func (d Download) Get(ctx context.Context, client *http.Client, address string) ([]byte, error) {
	req, err := http.NewRequestWithContext(context.WithValue(ctx, downloadKey{}, d), http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Cache-Control", "no-store")
	resp, err := client.Do(req)
	if failed, ok := err.(*url.Error); ok { //nolint:errorlint // only the outermost holds the address, which may be signed
		err = failed.Err
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }() // it is in memory
	return io.ReadAll(resp.Body)
}

func downloadOf(req *http.Request) Download {
	d, _ := req.Context().Value(downloadKey{}).(Download)
	return d
}

// isSigned reports whether a request follows a download's redirect out of the API.
func isSigned(req *http.Request) bool {
	return downloadOf(req).Elsewhere && req.Response != nil && !isAPI(req.URL)
}

// leavesForDownload reports whether a redirect is the forge's to a signed address, with no loss of TLS.
func (t *roundTripper) leavesForDownload(resp *http.Response) bool {
	from := resp.Request
	to, err := resp.Location()
	return err == nil && downloadOf(from).Elsewhere && t.ours(from.URL) && isAPI(from.URL) &&
		(to.Scheme == "https" || to.Scheme == from.URL.Scheme)
}

// tail is a writer that keeps the last bytes written.
type tail struct {
	most int
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - t.most; extra > 0 {
		t.kept = t.kept[:copy(t.kept, t.kept[extra:])]
	}
	return len(p), nil
}

// readReply reads a body to its end. Of a download it keeps only the tail.
func readReply(req *http.Request, body io.Reader) ([]byte, error) {
	end := tail{most: downloadOf(req).Tail}
	if end.most == 0 {
		return io.ReadAll(io.LimitReader(body, MaxReply+1))
	}
	_, err := io.Copy(&end, body)
	return end.kept, err
}

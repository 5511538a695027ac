package giteatest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// AsVariable names the variable that, set to "1.27", has the shared Gitea answer as 1.26 and 1.27 do.
const AsVariable = "GITEATEST_AS"

var (
	hookHeader = regexp.MustCompile(`"authorization_header":"(?:[^"\\]|\\.)*"`)
	version    = regexp.MustCompile(`"version":"[^"]*"`)
	jobPage    = regexp.MustCompile(`(/[\w.-]+/[\w.-]+)/actions/runs/\d+/jobs/\d+"`)
)

// poseAsNewer puts a proxy before the server if AsVariable asks for that. It gives a first page to every
// request that names none, hides a webhook's Authorization header, names a check's job by its id, and claims the version.
func (s *Server) poseAsNewer() error {
	switch as := os.Getenv(AsVariable); as {
	case "":
		return nil
	case "1.27":
	default:
		return fmt.Errorf("%s is %q: set it to 1.27, or unset it", AsVariable, as)
	}
	target, err := url.Parse(s.URL)
	if err != nil {
		return err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.ModifyResponse = func(resp *http.Response) error {
		switch asked := resp.Request.URL.Path; {
		case asked == "/api/v1/version":
			return replaceIn(resp, version, func(string) string { return `"version":"1.27.0"` })
		case strings.Contains(asked, "/hooks"):
			return replaceIn(resp, hookHeader, func(string) string { return `"authorization_header":""` })
		case strings.HasSuffix(asked, "/status"):
			return replaceIn(resp, jobPage, func(page string) string { return s.byJobID(resp.Request.Context(), page) })
		}
		return nil
	}
	s.front = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if query := r.URL.Query(); r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/api/v1/") && !query.Has("page") {
			query.Set("page", "1")
			r.URL.RawQuery = query.Encode()
		}
		r.Header.Del("Accept-Encoding")
		forward.ServeHTTP(w, r)
	}))
	s.URL = s.front.URL
	return nil
}

// byJobID takes a match of jobPage. Before 1.26 its last number is the job's place in its run.
func (s *Server) byJobID(ctx context.Context, page string) string {
	var listed struct {
		Jobs []struct {
			ID  int64
			URL string `json:"html_url"`
		}
	}
	// If the list cannot be had the page stays as it is, and the test that follows it fails.
	_ = s.request(ctx, Maintainer, http.MethodGet, "/api/v1/repos"+jobPage.FindStringSubmatch(page)[1]+"/actions/jobs", nil, &listed)
	for _, job := range listed.Jobs {
		if strings.HasSuffix(job.URL+`"`, page) {
			return fmt.Sprintf(`%s/%d"`, path.Dir(page), job.ID)
		}
	}
	return page
}

func replaceIn(resp *http.Response, pattern *regexp.Regexp, with func(match string) string) error {
	body, err := io.ReadAll(resp.Body)
	body = []byte(pattern.ReplaceAllStringFunc(string(body), with))
	resp.Header.Set("Content-Length", strconv.Itoa(len(body)))
	err, resp.Body = errors.Join(err, resp.Body.Close()), io.NopCloser(bytes.NewReader(body))
	return err
}

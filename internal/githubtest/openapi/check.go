package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// Operation is what GitHub describes for one request.
type Operation struct {
	described *openapi3.Operation
	from      *description
	params    map[string]string
}

// Find takes an escaped path below the API's root, such as "/repos/acme/app".
func Find(method, path string) (Operation, error) {
	load := hosted
	if path == "/meta" { // it is asked only of a server that may be an Enterprise one
		load = enterprise
	}
	d, err := load()
	if err != nil {
		return Operation{}, err
	}
	template, params := d.match(method, path)
	if template == "" {
		return Operation{}, errors.New("GitHub describes no such operation")
	}
	raw := d.Paths[template][strings.ToLower(method)]
	return Operation{described: d.operation(method+" "+template, raw, false), from: d, params: params}, nil
}

// CheckRequest allows no parameter and no field that GitHub does not describe. It reads the request's body.
func (o Operation) CheckRequest(req *http.Request) error {
	for name := range req.URL.Query() {
		if o.described.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("%s has no parameter %q", o.described.OperationID, name)
		}
	}
	params := map[string]string{}
	for name, value := range o.params {
		params[name] = value
		if value == "" && o.described.OperationID == "git/list-matching-refs" { // its text allows that, and its schema does not
			params[name] = "all"
		}
	}
	return openapi3filter.ValidateRequest(req.Context(), &openapi3filter.RequestValidationInput{
		Request: req, PathParams: params,
		Route: &routers.Route{Spec: &openapi3.T{}, PathItem: &openapi3.PathItem{}, Operation: o.described},
		Options: &openapi3filter.Options{
			SkipSettingDefaults: true, RejectWhenRequestBodyNotSpecified: true,
			SchemaValidationOptions: []openapi3.SchemaValidationOption{openapi3.DisableSchemaErrorDetails()},
		},
	})
}

// anywhere reports whether GitHub's docs give a status for all operations, so that few of them list it.
func anywhere(status int) bool {
	return slices.Contains([]int{
		http.StatusMovedPermanently, http.StatusNotModified, http.StatusTemporaryRedirect,
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity,
	}, status)
}

// CheckReply allows no status and no field that GitHub does not describe, and no value of another
// type or form. Fields may be left out. mediaType is the one that was asked for, if it is not plain JSON.
func (o Operation) CheckReply(status int, mediaType string, body []byte) error {
	described := o.described.Responses.Status(status)
	switch {
	case described == nil && !anywhere(status):
		return fmt.Errorf("%s has no status %d", o.described.OperationID, status)
	case described == nil, len(described.Value.Content) == 0 && status >= http.StatusMultipleChoices:
		return nil
	case len(described.Value.Content) == 0 && len(body) > 0:
		return fmt.Errorf("%s has no body with %d", o.described.OperationID, status)
	case len(described.Value.Content) == 0, strings.Contains(mediaType, "raw") && status == http.StatusOK:
		return nil
	}
	media := described.Value.Content[strings.TrimSuffix(mediaType, "+json")]
	if media == nil {
		media = described.Value.Content["application/json"]
	}
	return fits(media.Schema.Value, body)
}

// CheckWebhook is CheckReply for a delivery's payload.
func CheckWebhook(event string, payload []byte) error {
	d, err := webhooks()
	if err != nil {
		return err
	}
	var head struct{ Action string }
	err = json.Unmarshal(payload, &head)
	if err != nil {
		return err
	}
	name := strings.TrimSuffix(strings.ReplaceAll(event+"-"+head.Action, "_", "-"), "-")
	raw := d.Webhooks[name]["post"]
	if raw == nil {
		return fmt.Errorf("GitHub describes no webhook %s", name)
	}
	return fits(d.operation(name, raw, true).RequestBody.Value.Content["application/json"].Schema.Value, payload)
}

func fits(schema *openapi3.Schema, data []byte) error {
	var value any
	err := json.Unmarshal(data, &value)
	if err != nil {
		return err
	}
	return schema.VisitJSON(value, openapi3.MultiErrors(), openapi3.DisableSchemaErrorDetails())
}

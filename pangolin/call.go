package pangolin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hashicorp/go-retryablehttp"
)

const maxReply = 64 << 20

// call is one request.
type call struct {
	action       string // the key action that the call needs
	method, path string
	body         any
	secrets      []string // texts to keep out of errors
	dashboard    bool     // the call goes to the dashboard, which must not get the key
}

func (c *Client) orgPath(rest string) string { return "/org/" + url.PathEscape(c.config.Org) + rest }

// do sends a call and decodes the reply's data into out, unless that is nil.
func (c *Client) do(ctx context.Context, call call, out any) error {
	err := c.checkWrite(ctx, call.method)
	if err != nil {
		return err
	}
	var body any
	if call.body != nil {
		encoded, err := json.Marshal(call.body)
		if err != nil {
			return fmt.Errorf("encoding %s %s: %w", call.method, call.path, err)
		}
		body = encoded
	}
	if call.method == http.MethodPut {
		ctx = context.WithValue(ctx, onceKey{}, true) // PUT creates
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, call.method, c.base.String()+call.path, body)
	if err != nil {
		return fmt.Errorf("building %s %s: %w", call.method, call.path, err)
	}
	if call.dashboard {
		request.Header.Set("X-CSRF-Token", "x-csrf-protection") // a fixed text that the dashboard requires
	} else {
		request.Header.Set("Authorization", "Bearer "+c.config.Key)
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", c.config.UserAgent)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	// The body is read inside the attempt, so that a reply that breaks off is retried.
	request.SetResponseHandler(func(response *http.Response) error { return c.read(call, response, out) })

	response, err := c.http.Do(request)
	if response != nil {
		_ = response.Body.Close()
	}
	if err == nil {
		return nil
	}
	refused, ok := errors.AsType[retryRefusedError](err)
	if ok {
		return refused.error
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	refusal, ok := errors.AsType[*Error](err)
	if ok {
		return refusal
	}
	wrapped, ok := errors.AsType[*url.Error](err)
	if ok {
		err = wrapped.Err // it repeats the method and the URL
	}
	failure := c.errorFor(call)
	failure.Message, failure.cause = c.scrub(call, err.Error()), err
	failure.canceled = errors.Is(ctx.Err(), context.Canceled)
	return failure
}

func (c *Client) read(call call, response *http.Response, out any) error {
	failure := c.errorFor(call)
	failure.Status, failure.retryAfter = response.StatusCode, retryAfter(response)

	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if tooLarge {
		failure.Foreign, failure.Message = true, "the reply is over the limit of 64 MiB"
		return failure
	}
	if err != nil {
		return err
	}
	ok := response.StatusCode/100 == 2
	reply := struct {
		Data    any    `json:"data"`
		Success *bool  `json:"success"`
		Message string `json:"message"`
	}{Data: &json.RawMessage{}}
	if ok && out != nil {
		reply.Data = out
	}
	err = json.Unmarshal(data, &reply)
	switch {
	case response.StatusCode/100 == 3:
		failure.Foreign, failure.Message = true, "a redirect, which is never followed"
		to, err := response.Location()
		if err == nil {
			failure.Message = "a redirect to " + to.Scheme + "://" + to.Host + ", which is never followed"
		}
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")):
		failure.Foreign, failure.Message = true, "an HTML page, not JSON"
	case err != nil || reply.Success == nil || ok && out != nil && reply.Data == nil:
		failure.Foreign, failure.Message = true, "a reply that is not Pangolin's JSON"
	case ok && *reply.Success:
		return nil
	default:
		// Only below /api does an unknown route answer in JSON.
		failure.Foreign, failure.Message = strings.HasPrefix(reply.Message, "The requests url is not found"), reply.Message
	}
	failure.Message = c.scrub(call, failure.Message)
	return failure
}

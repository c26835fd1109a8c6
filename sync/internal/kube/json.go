package kube

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// DoJSON sends a request for a kind that the client's scheme may lack, and
// decodes the reply.
func DoJSON(ctx context.Context, request *rest.Request, into any) error {
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	body, err := result.Raw()
	if err != nil {
		return result.Error() // this error has the server's message
	}
	return json.Unmarshal(body, into)
}

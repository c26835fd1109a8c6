package pangolintest

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
)

// reply is an answer not yet sent: JSON, or an HTML page.
type reply struct {
	status int
	json   object
	html   string
}

func succeed(status int, data any) reply {
	return reply{status: status, json: object{
		"data": data, "success": true, "error": false, "message": http.StatusText(status), "status": status,
	}}
}

func ok(data any) reply      { return succeed(http.StatusOK, data) }
func created(data any) reply { return succeed(http.StatusCreated, data) }

func refuse(status int, format string, args ...any) reply {
	return reply{status: status, json: object{
		"data": nil, "success": false, "error": true, "message": fmt.Sprintf(format, args...), "status": status, "stack": nil,
	}}
}

func badRequest(format string, args ...any) reply {
	return refuse(http.StatusBadRequest, format, args...)
}

func notFound(kind string, id any) reply {
	return refuse(http.StatusNotFound, "%s with ID %v not found", kind, id)
}

func internalError() reply { return refuse(http.StatusInternalServerError, "An error occurred") }

func htmlPage(status int, text string) reply {
	return reply{status: status, html: "<!DOCTYPE html>\n<html>\n<body>\n<pre>" + html.EscapeString(text) + "</pre>\n</body>\n</html>\n"}
}

func (r reply) refused() bool { return r.status >= http.StatusBadRequest }

// send ignores write errors: they only mean that the client has gone.
func (r reply) send(w http.ResponseWriter) {
	if r.html != "" {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, r.html)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.json)
}

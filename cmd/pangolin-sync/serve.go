package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// serve starts the endpoints that have an address. They may share one.
func (w *watch) serve(ctx context.Context) (stop func(), err error) {
	var servers []*http.Server
	stop = func() {
		for _, server := range servers {
			_ = server.Close() // a scrape or a probe can safely be cut off
		}
	}
	muxes := map[string]*http.ServeMux{}
	for _, endpoint := range []struct {
		flag, address string
		add           func(*http.ServeMux)
	}{
		{"metrics-bind-address", w.metricsAddress, w.addMetrics},
		{"health-probe-bind-address", w.healthAddress, w.addProbes},
	} {
		if endpoint.address == "" || endpoint.address == "0" { // other controllers use "0" for off
			continue
		}
		if muxes[endpoint.address] == nil {
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", endpoint.address)
			if err != nil {
				stop()
				return nil, fmt.Errorf("--%s: %w; give a free address, such as :8080", endpoint.flag, err)
			}
			muxes[endpoint.address] = http.NewServeMux()
			servers = append(servers, w.serveOn(ctx, listener, muxes[endpoint.address]))
		}
		endpoint.add(muxes[endpoint.address])
	}
	return stop, nil
}

func (w *watch) serveOn(ctx context.Context, listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{
		Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(w.log.Handler(), slog.LevelWarn),
	}
	w.log.InfoContext(ctx, "Listening", "address", listener.Addr().String())
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			w.log.ErrorContext(ctx, "No longer listening", "address", listener.Addr().String(), "reason", err.Error())
		}
	}()
	return server
}

func (w *watch) addMetrics(mux *http.ServeMux) {
	registry := w.metrics.gauges.Registry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
}

func (w *watch) addProbes(mux *http.ServeMux) {
	// A failed run changes neither probe, because a restart would not repair Pangolin.
	mux.HandleFunc("GET /healthz", func(reply http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(reply, "ok\n") })
	mux.HandleFunc("GET /readyz", func(reply http.ResponseWriter, _ *http.Request) {
		if !w.ready.Load() {
			http.Error(reply, "no run has succeeded yet", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(reply, "ok\n")
	})
}

// Package explore serves a live phase plane: one page on which a model is poked with clicks and sliders, and which
// follows the model's file as it is edited.
//
// [New] makes the page an [http.Handler], and [Handler.Serve] runs it on a listener. It is a local tool: it answers
// only this machine, and only its own page.
package explore

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

// What one request may ask for.
const (
	mostBytes = 1 << 20
	mostTime  = 20 * time.Second
	mostBusy  = 3 // requests that compute at once; others wait
)

//go:embed page
var embedded embed.FS

// A Handler serves the page of one model. It keeps nothing of a view, so any number of tabs and goroutines may share it.
type Handler struct {
	watcher *watcher
	routes  *http.ServeMux
	busy    chan struct{}
	timeout time.Duration
}

// New returns the handler for a source, or the error of its first model. Later errors appear on the page.
func New(source Source) (*Handler, error) {
	h := &Handler{watcher: &watcher{source: source, stamps: map[string]stamp{}}, routes: http.NewServeMux(), busy: make(chan struct{}, mostBusy), timeout: mostTime}
	if err := h.watcher.load(); err != nil {
		return nil, err
	}
	page, _ := fs.Sub(embedded, "page") // the name is valid
	h.routes.Handle("GET /", http.FileServerFS(page))
	h.routes.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(h.watcher.status()) // only a page that has gone makes this fail
	})
	h.routes.HandleFunc("POST /view", h.computing(stream))
	h.routes.HandleFunc("POST /diagram", h.computing(sendDiagram))
	h.routes.HandleFunc("POST /export", h.computing(export))
	return h, nil
}

// ServeHTTP refuses requests from other machines, for other hosts, and from other pages.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	origin := r.Header.Get("Origin")
	if !loopback(r.RemoteAddr) || !loopback(r.Host) || origin != "" && origin != "http://"+r.Host {
		http.Error(w, "dynsim explore answers only its own page, on this machine", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	h.routes.ServeHTTP(w, r)
}

// loopback goes by the name alone, since anyone can point a name of theirs at 127.0.0.1.
func loopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// Serve answers on a listener until ctx ends, and then returns nil.
func (h *Handler) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: h, ReadTimeout: 2 * mostTime, WriteTimeout: 2 * mostTime}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type responder func(context.Context, http.ResponseWriter, *view) error

// computing returns the handler for a kind of request. An error goes out as an update, after any that were sent.
func (h *Handler) computing(respond responder) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := h.compute(w, r, respond)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("this takes more than %v, and was stopped; the commands phase, attractors and bifurcations have no such limit", h.timeout)
		}
		if err == nil {
			return
		}
		if w.Header().Get("Content-Type") == "" {
			w.Header().Set("Content-Type", updatesType)
			w.WriteHeader(http.StatusBadRequest)
		}
		_ = send(w, update{Error: err.Error()}) // there is nobody else to tell
	}
}

// compute reads a request, and answers it within the limits. The work stops when the page drops the request for a newer one.
func (h *Handler) compute(w http.ResponseWriter, r *http.Request, respond responder) error {
	var asked request
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, mostBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&asked); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), h.timeout)
	defer cancel()
	select {
	case h.busy <- struct{}{}:
		defer func() { <-h.busy }()
	case <-ctx.Done():
		return ctx.Err()
	}
	v, err := h.watcher.current.Load().view(ctx, asked)
	if err != nil {
		return err
	}
	if err := v.fitWindow(ctx); err != nil {
		return err
	}
	return respond(ctx, w, v)
}

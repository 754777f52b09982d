package serve

// This file decides who may call the API. Any call that is not a read can start a command.

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/page"
	"github.com/hatbus/hatbus/internal/live/folder"
)

// right is what a route needs, and rights what a token has.
type right uint8

const (
	mayRead right = 1 << iota
	mayNotify
	mayAct
)

func (s *server) checkAddresses() error {
	for flag, address := range map[string]string{"--http": s.HTTP, "--listen": s.Bus.Listen} {
		resolved, err := net.ResolveTCPAddr("tcp", address)
		switch {
		case address == "":
		case err != nil:
			return fmt.Errorf("%s %q: %w; write a host and a port, such as 127.0.0.1:8321", flag, address, err)
		case !resolved.IP.IsLoopback() && s.Certificate == nil:
			return fmt.Errorf("%s %q is not a loopback address, and the token would cross the network in the "+
				"clear: give --cert and --key, or use 127.0.0.1:%d", flag, address, resolved.Port)
		}
	}
	return nil
}

// listen opens the API's port, and settles the endpoint's URL.
func (s *server) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", s.HTTP)
	if err != nil {
		return nil, fmt.Errorf("cannot open the port: %w; "+
			"stop what uses it, or choose another with --http (127.0.0.1:0 is any free one)", err)
	}

	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	s.endpoint.URL = "http://" + address.String()
	if s.Certificate == nil {
		return listener, nil
	}

	s.endpoint.URL = "https://" + address.String()
	s.endpoint.Certificate = folder.Fingerprint(s.Certificate.Certificate[0])
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*s.Certificate}}), nil
}

// answer serves the API until ctx ends.
func (s *server) answer(ctx context.Context, listener net.Listener) {
	const patience = 30 * time.Second

	web := &http.Server{
		Handler:           s.guard(s.routes(ctx)),
		ReadHeaderTimeout: patience,
		IdleTimeout:       2 * patience,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		// A failed handshake is the caller's business.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	context.AfterFunc(ctx, func() { _ = web.Close() })

	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		s.say("warning: the API has stopped: %v", err)
	}
}

// guard refuses what another site could make a browser send.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")

		switch {
		case !s.isOwnHost(r):
			refuse(w, http.StatusForbidden,
				fmt.Errorf("serve is not known as %.80q: start it with --allow-host", r.Host))
		case !s.isOwnOrigin(r):
			refuse(w, http.StatusForbidden, errors.New("the request comes from another origin"))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, mostBytes)
			next.ServeHTTP(w, r)
		}
	})
}

// isOwnHost keeps out a foreign name that has been made to resolve to this machine.
func (s *server) isOwnHost(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()

	if ip, err := netip.ParseAddr(host); err == nil {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if ip.IsLoopback() || local != nil && local.AddrPort().Addr().Unmap() == ip.Unmap() {
			return true
		}
	}

	listensOn, _, _ := net.SplitHostPort(s.HTTP)
	return host != "" && (strings.EqualFold(host, "localhost") || strings.EqualFold(host, listensOn)) || s.allows(host)
}

func (s *server) allows(host string) bool {
	return slices.ContainsFunc(s.AllowedHosts, func(allowed string) bool {
		return strings.EqualFold((&url.URL{Host: allowed}).Hostname(), host)
	})
}

// isOwnOrigin takes a request with no Origin for a program's. Another port of this machine is another origin.
func (s *server) isOwnOrigin(r *http.Request) bool {
	written := r.Header.Get("Origin")
	if written == "" {
		return true
	}

	origin, err := url.Parse(written)
	if err != nil || origin.Host == "" {
		return false
	}

	// A proxy may call serve by its address.
	isProxied := origin.Port() == "" && s.allows(origin.Hostname()) || slices.Contains(s.AllowedHosts, origin.Host)
	return strings.EqualFold(origin.Host, r.Host) || isProxied
}

// grants returns the rights of each token.
func (s *server) grants() map[string]right {
	return map[string]right{
		s.endpoint.ReadToken:   mayRead,
		s.endpoint.NotifyToken: mayNotify,
		s.endpoint.Token:       mayRead | mayNotify | mayAct,
	}
}

// rightsOf returns those of the token that is written so, or none.
func (s *server) rightsOf(given string, written func(token string) string) (rights right, token string) {
	for candidate, granted := range s.grants() {
		if subtle.ConstantTimeCompare([]byte(given), []byte(written(candidate))) == 1 {
			return granted, candidate
		}
	}
	return 0, ""
}

func asItIs(token string) string { return token }

// asCookie keeps the token itself from the other ports of a host, to which a browser sends the same cookies.
func asCookie(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("cookie"))
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *server) cookieName() string {
	address, _ := url.Parse(s.endpoint.URL) // it was made from an address
	return "hatbus-" + address.Port()
}

// authorize returns the rights of a request's token or cookie.
func (s *server) authorize(r *http.Request) right {
	if scheme, token, ok := strings.Cut(r.Header.Get("Authorization"), " "); ok && strings.EqualFold(scheme, "Bearer") {
		rights, _ := s.rightsOf(strings.TrimSpace(token), asItIs)
		return rights
	}

	cookie, err := r.Cookie(s.cookieName())
	if err != nil {
		return 0
	}
	rights, _ := s.rightsOf(cookie.Value, asCookie)

	// A browser names the origin of any request that is not a read, and guard has checked that.
	if r.Method != http.MethodGet && r.Header.Get("Origin") == "" {
		return rights & mayRead
	}
	return rights
}

// needing wraps the handler of a route.
func (s *server) needing(needed right, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Query().Has("token") && s.followLink(w, r) {
			return
		}

		switch rights := s.authorize(r); {
		case rights == 0 && strings.Contains(r.Header.Get("Accept"), "text/html"):
			page.AskForToken(w)
		case rights == 0:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, errors.New("this needs the token: "+
				"open the link that serve has printed, or send that of endpoint.json as Authorization: Bearer"))
		case rights&needed == 0:
			refuse(w, http.StatusForbidden, errors.New("this token may not do that"))
		default:
			next(w, r)
		}
	}
}

// followLink trades the token of a link for a cookie, and sends the browser to the same address without it.
func (s *server) followLink(w http.ResponseWriter, r *http.Request) bool {
	const lifetime = 400 * 24 * time.Hour

	query := r.URL.Query()
	rights, token := s.rightsOf(query.Get("token"), asItIs)
	if rights&mayRead == 0 {
		return false
	}

	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure is set wherever there is TLS
		Name:     s.cookieName(),
		Value:    asCookie(token),
		Path:     "/",
		MaxAge:   int(lifetime.Seconds()),
		HttpOnly: true,
		Secure:   s.Certificate != nil,
		SameSite: http.SameSiteLaxMode,
	})

	query.Del("token")
	target := url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, `/\`), RawQuery: query.Encode()}
	http.Redirect(w, r, target.String(), http.StatusSeeOther)
	return true
}

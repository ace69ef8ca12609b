package studio

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

const policy = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; font-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard lets in only a browser that has been given the printed address, and only from the studio's own page.
func (s *Server) guard(next http.Handler, port int) http.Handler {
	name := fmt.Sprintf("gooseneck_%d", port) // browsers do not keep the cookies of different ports apart
	isToken := func(text string) bool { return subtle.ConstantTimeCompare([]byte(text), []byte(s.token)) == 1 }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for key, text := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(key, text)
		}
		cookie, err := r.Cookie(name)
		origin := r.Header.Get("Origin")
		switch {
		case !isAddress(r.Host):
			http.Error(w, "Reach the studio as localhost or by its IP address.", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || r.Method != http.MethodGet):
			http.Error(w, "The request did not come from the studio's page.", http.StatusForbidden)
		case r.URL.Path == "/" && isToken(r.URL.Query().Get("token")):
			http.SetCookie(w, &http.Cookie{Name: name, Value: s.token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case err != nil || !isToken(cookie.Value):
			http.Error(w, "Open the whole address that gooseneck studio printed, with its token.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isAddress reports whether a host is an IP address or localhost. Someone else's DNS could point any other name at this machine.
func isAddress(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	_, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil || host == "localhost"
}

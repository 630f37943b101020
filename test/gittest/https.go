package gittest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	appID           = "12"
	appInstallation = "34"
	appToken        = "ghs_installation"
)

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/api/v3/app/installations/"+appInstallation+"/access_tokens" && r.Method == http.MethodPost {
		s.serveToken(w, r)
		return
	}
	if r.Method == http.MethodGet {
		s.Looks.Add(1)
	} else {
		s.Fetches.Add(1)
	}
	user, password, _ := r.BasicAuth()
	switch known := user == User && password == Password || user == "x-access-token" && password == appToken; {
	case s.Down.Load():
		http.Error(w, "down", http.StatusServiceUnavailable)
	case strings.HasPrefix(r.URL.Path, "/private") && !known:
		http.Error(w, "wrong password: "+password, http.StatusUnauthorized)
	default:
		s.backend.ServeHTTP(w, r)
	}
}

// InstallApp has the server answer as GitHub Enterprise Server does for a new App, and returns the data of its Secret.
func (s *Server) InstallApp() (map[string][]byte, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	s.app.Store(&key.PublicKey)
	return map[string][]byte{
		"github_app_id": []byte(appID), "github_app_installation_id": []byte(appInstallation),
		"github_app_private_key": pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	}, nil
}

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	s.Tokens.Add(1)
	if !s.signedByApp(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
		http.Error(w, `{"message":"A JSON web token could not be decoded"}`, http.StatusUnauthorized)
		return
	}
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"token":%q,"expires_at":%q}`, appToken, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
}

func (s *Server) signedByApp(jwt string) bool {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 || s.app.Load() == nil {
		return false
	}
	decode := func(part string) []byte {
		decoded, _ := base64.RawURLEncoding.DecodeString(part)
		return decoded
	}
	var fields struct {
		Alg, Iss string
		Iat, Exp int64
	}
	digest, now := sha256.Sum256([]byte(parts[0]+"."+parts[1])), time.Now().Unix()
	return rsa.VerifyPKCS1v15(s.app.Load(), crypto.SHA256, digest[:], decode(parts[2])) == nil &&
		json.Unmarshal(decode(parts[0]), &fields) == nil && json.Unmarshal(decode(parts[1]), &fields) == nil &&
		fields.Alg == "RS256" && fields.Iss == appID && fields.Iat <= now && now < fields.Exp && fields.Exp <= now+600
}

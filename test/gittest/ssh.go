package gittest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func (s *Server) startSSH(ctx context.Context) error {
	host, _, err := NewKey()
	if err != nil {
		return err
	}
	client, clientKey, err := NewKey()
	if err != nil {
		return err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if conn.User() != "git" || !bytes.Equal(key.Marshal(), client.PublicKey().Marshal()) {
			return nil, errors.New("unknown user or key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	address, err := s.listen(ctx, func(conn *net.TCPConn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offered := range channels {
			s.serveCommand(ctx, offered)
		}
	})
	s.SSH, s.ClientKey, s.KnownHosts = "ssh://git@"+address+"/", clientKey, []byte(knownhosts.Line([]string{address}, host.PublicKey())+"\n")
	return err
}

// serveCommand drops its errors: the client sees them.
func (s *Server) serveCommand(ctx context.Context, offered ssh.NewChannel) {
	channel, requests, err := offered.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	var exec struct{ Command string }
	request := <-requests
	if request == nil || ssh.Unmarshal(request.Payload, &exec) != nil {
		return
	}
	path, known := strings.CutPrefix(exec.Command, "git-upload-pack ")
	if request.Reply(known, nil) != nil || !known {
		return
	}
	upload := command(ctx, s.dir, "upload-pack", filepath.Join(".", strings.Trim(path, "'")))
	upload.Stdout, upload.Stderr = channel, channel.Stderr()
	in, err := upload.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(in, channel)
		_ = in.Close()
	}()
	_ = upload.Run()
	s.Sessions.Add(1)
}

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"
)

// listen opens the address that a flag gives, or says what to do about it.
func listen(flag string, address hostPort) (net.Listener, error) {
	listener, err := net.Listen("tcp", string(address))
	if err == nil {
		return listener, nil
	}
	cause, advice := errors.Unwrap(err), "choose an address of this machine"
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		cause = call.Err
	}
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		advice = "stop the program that has it, which may be another Forager, or choose another port"
	case errors.Is(err, os.ErrPermission):
		advice = "choose a port above 1023"
	}
	return nil, fmt.Errorf("cannot listen on %s: %w; %s with %s", address, cause, advice, flag)
}

// hostPort is an address to listen on.
type hostPort string

func (h *hostPort) UnmarshalText(text []byte) error {
	_, port, _ := net.SplitHostPort(string(text))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && len(text) > 0 {
		return fmt.Errorf("%q is not a host and a port, such as 127.0.0.1:8080, or :8080 for every interface", text)
	}
	*h = hostPort(text)
	return nil
}

func (h hostPort) isLoopback() bool {
	host, _, _ := net.SplitHostPort(string(h))
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// consoleURL is where a browser finds the console.
func (p *process) consoleURL(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	switch {
	case p.PublicURL != nil:
		return p.configs.subscription.PublicURL + "/"
	case address.IP.IsUnspecified():
		return fmt.Sprintf("http://localhost:%d/", address.Port)
	}
	return "http://" + address.String() + "/"
}

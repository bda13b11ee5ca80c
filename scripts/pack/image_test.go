package pack

import (
	"archive/tar"
	"crypto/x509"
	"io"
	"log"
	"net/http/httptest"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/feedforager/forager/pkg/testenv/must"
)

func TestPushedImageIsPulledByPlatform(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(server.Listener.Addr().String() + "/team/forager:1.2.3")
	must.OK(t, err)
	var images []v1.Image
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := ForagerImage([]byte("for "+arch), Platform{"linux", arch}, "1.2.3")
		must.OK(t, err)
		images = append(images, image)
	}
	must.OK(t, Push(t.Context(), tag.String(), images...))

	pulled, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "arm64"}))
	must.OK(t, err)
	content := mutate.Extract(pulled)
	defer content.Close()
	files := map[string][]byte{}
	archive := tar.NewReader(content)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		files[header.Name], _ = io.ReadAll(archive)
	}
	if got := string(files["forager"]); got != "for arm64" {
		t.Errorf("the program is %q", got)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(files["etc/ssl/certs/ca-certificates.crt"]) {
		t.Error("the image has no CA roots")
	}
}

package gate

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

func compress(encodings, body string) string {
	for name := range strings.SplitSeq(strings.ToLower(encodings), ", ") {
		var packed bytes.Buffer
		var writer io.WriteCloser
		switch name {
		case "gzip", "x-gzip":
			writer = gzip.NewWriter(&packed)
		case "br":
			writer = brotli.NewWriterLevel(&packed, 1)
		case "zstd":
			writer, _ = zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1))
		case "deflate":
			writer = zlib.NewWriter(&packed)
		default:
			continue
		}
		_, _ = io.WriteString(writer, body)
		_ = writer.Close()
		body = packed.String()
	}
	return body
}

// decoded serves raw bytes under an encoding, and returns what the parser would get.
func (w *world) decoded(encoding, raw string) (body string, err error) {
	w.answer("/feed", 200, raw, "Content-Encoding", encoding)
	request := w.request("a.test/feed")
	request.FreshAfter = time.Now()
	result, err := w.fetch(request)
	if err != nil {
		return "", err
	}
	err = NewDecoder(w.config.Limits).With(w.Context(), result.Response, func(lent []byte) error {
		body = string(lent)
		return nil
	})
	return body, err
}

func TestEachCompressionIsUndoneUpToTheLimit(t *testing.T) {
	for _, encoding := range []string{"gzip", "X-Gzip", "br", "zstd", "deflate", "gzip, br", "identity", "utf-8"} {
		t.Run(encoding, func(t *testing.T) {
			w := newWorld(t)
			w.config.Limits.MaxBody = smallBody + 10
			for _, size := range []int{100, smallBody + 10} {
				sent := strings.Repeat("x", size)
				if got, err := w.decoded(encoding, compress(encoding, sent)); got != sent {
					t.Errorf("got %d of %d bytes, %v", len(got), size, err)
				}
			}
			_, err := w.decoded(encoding, compress(encoding, strings.Repeat("x", smallBody+11)))
			wantCause(t, err, foragerv1.Failure_too_large)
		})
	}
}

func TestCutOffCompressionIsABadResponse(t *testing.T) {
	w := newWorld(t)
	for _, encoding := range []string{"gzip", "br", "zstd", "deflate"} {
		raw := compress(encoding, strings.Repeat("feed ", 1000))
		_, err := w.decoded(encoding, raw[:len(raw)/2])
		wantCause(t, err, foragerv1.Failure_bad_response)
	}
}

func TestHugeInnerLayerThatDecodesToNothingIsRefused(t *testing.T) {
	w := newWorld(t)
	// A zstd frame that readers skip (RFC 8878, 3.1.2), of 1 MiB.
	padding := compress("zstd", "\x50\x2a\x4d\x18\x00\x00\x10\x00"+strings.Repeat("\x00", 1<<20))
	_, err := w.decoded("zstd, zstd", strings.Repeat(padding, maxInnerLayer>>20+1))
	wantCause(t, err, foragerv1.Failure_bad_response)
}

func TestDripCannotHideBehindAFastStart(t *testing.T) {
	w := newWorld(t)
	w.config.Limits.Stall = 200 * time.Millisecond
	w.handle("/feed", func(response http.ResponseWriter, request *http.Request) {
		for chunk := make([]byte, 2<<20); request.Context().Err() == nil; chunk = chunk[:1] {
			_, _ = response.Write(chunk)
			_ = http.NewResponseController(response).Flush()
			<-time.After(10 * time.Millisecond)
		}
	})
	w.wantFailure(w.request("a.test/feed"), foragerv1.Failure_timeout)
}

func TestSilentServerTimesOut(t *testing.T) {
	w := newWorld(t)
	w.config.Limits.Answer = 100 * time.Millisecond
	w.handle("/feed", func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	w.wantFailure(w.request("a.test/feed"), foragerv1.Failure_timeout)
}

func TestBodyLargerThanTheBudgetGoesAlone(t *testing.T) {
	bodies := newBudget()
	release, err := bodies.take(t.Context(), 3*budgetBytes)
	if err != nil {
		t.Fatal(err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := bodies.take(brief, 1); err == nil {
		t.Error("another body got in beside it")
	}
	release()
	if _, err := bodies.take(t.Context(), budgetBytes); err != nil {
		t.Error(err)
	}
}

func TestDecodedBodyKeepsItsShareUntilTheResponseIsClosed(t *testing.T) {
	decoder := NewDecoder(DefaultLimits())
	response := &Response{Header: http.Header{"Content-Encoding": {"gzip"}}, Raw: []byte(compress("gzip", strings.Repeat("x", smallBody)))}
	if err := decoder.With(t.Context(), response, func([]byte) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if decoder.large.bytes.TryAcquire(budgetBytes) {
		t.Fatal("the share was returned while its document may still be in memory")
	}
	if response.Close(); !decoder.large.bytes.TryAcquire(budgetBytes) {
		t.Error("the share was not returned")
	}
}

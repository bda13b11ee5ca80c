package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	acceptEncoding = "gzip, br, zstd"
	maxEncodings   = 2
	// maxInnerLayer bounds a compressed body inside another, which could be endless and decode to nothing.
	maxInnerLayer = 32 << 20
	// maxZstdWindow is what RFC 9659 allows on the web.
	maxZstdWindow = 8 << 20
	// smallBody is decoded into a reused buffer, without waiting for larger ones.
	smallBody = 1 << 20
)

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// Decoder decompresses bodies and lends them out, so that those being worked on stay within a budget.
type Decoder struct {
	limits  Limits
	buffers chan *bytes.Buffer
	large   budget
}

// NewDecoder returns a decoder that refuses bodies past the limits.
func NewDecoder(limits Limits) *Decoder {
	d := &Decoder{limits: limits, buffers: make(chan *bytes.Buffer, 2*runtime.GOMAXPROCS(0)), large: newBudget()}
	for range cap(d.buffers) {
		d.buffers <- new(bytes.Buffer)
	}
	return d
}

// With calls use with the decoded body, which is valid only until use returns. A large
// one keeps its share of the budget until the response is closed, for what use has made of it.
func (d *Decoder) With(ctx context.Context, response *Response, use func(body []byte) error) error {
	done, size, err := d.withSmall(response, use)
	if done || err != nil {
		return err
	}
	release, err := d.large.take(ctx, size)
	if err != nil {
		return &PostponedError{Reason: err}
	}
	response.releases = append(response.releases, release)
	if len(encodings(response)) == 0 {
		return use(response.Raw)
	}
	body := make([]byte, size)
	if err := decode(response, func(decoded io.Reader) error { _, err := io.ReadFull(decoded, body); return err }); err != nil {
		return err
	}
	return use(body)
}

// withSmall either deals with a small body or measures a large one. Measuring
// keeps nothing, so a compression bomb costs no memory.
func (d *Decoder) withSmall(response *Response, use func([]byte) error) (done bool, size int64, err error) {
	buffer := <-d.buffers
	defer func() { d.buffers <- buffer }()
	buffer.Reset()
	err = decode(response, func(decoded io.Reader) error {
		if size, err = buffer.ReadFrom(io.LimitReader(decoded, smallBody)); err != nil || size < smallBody {
			return err
		}
		rest, err := io.Copy(io.Discard, io.LimitReader(decoded, d.limits.MaxBody+1-size))
		size += rest
		return err
	})
	switch {
	case size > d.limits.MaxBody:
		return false, 0, d.limits.tooLarge()
	case err != nil || size >= smallBody:
		return false, size, err
	}
	return true, size, use(buffer.Bytes())
}

// Start returns up to limit bytes of the decoded body: as many as can be read.
func (r *Response) Start(limit int64) (body []byte) {
	_ = decode(r, func(decoded io.Reader) error {
		body, _ = io.ReadAll(io.LimitReader(decoded, limit))
		return nil
	})
	return body
}

// encodings lists the compressions to undo, in order. Other words in the
// header, such as "identity" or a charset, are common and mean none.
func encodings(response *Response) []string {
	var known []string
	for _, value := range response.Header["Content-Encoding"] {
		for name := range strings.SplitSeq(strings.ToLower(value), ",") {
			if name = strings.TrimSpace(name); slices.Contains([]string{"gzip", "x-gzip", "br", "zstd", "deflate"}, name) {
				known = append(known, name)
			}
		}
	}
	slices.Reverse(known)
	return known
}

func decode(response *Response, read func(io.Reader) error) error {
	names := encodings(response)
	err := errors.New("too many layers")
	if len(names) <= maxEncodings {
		err = unwrap(bytes.NewReader(response.Raw), names, read)
	}
	if err != nil {
		return Fail(foragerv1.Failure_bad_response, "the body is not valid %s: %v", strings.Join(names, ", "), err)
	}
	return nil
}

func unwrap(body io.Reader, names []string, read func(io.Reader) error) (err error) {
	if len(names) == 0 {
		return read(body)
	}
	switch names[0] {
	case "br":
		body = brotli.NewReader(body)
	case "zstd":
		decoder, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return fmt.Errorf("start zstd: %w", err)
		}
		defer decoder.Close()
		body = decoder
	case "deflate":
		body, err = zlib.NewReader(body)
	default:
		reader := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(reader)
		body, err = reader, reader.Reset(body)
	}
	if err != nil {
		return err
	}
	if len(names) > 1 {
		body = &innerLayer{io.LimitedReader{R: body, N: maxInnerLayer}}
	}
	return unwrap(body, names[1:], read)
}

// innerLayer fails at its limit, where a plain end could pass for the end of the body.
type innerLayer struct {
	limited io.LimitedReader
}

func (l *innerLayer) Read(buffer []byte) (int, error) {
	if l.limited.N <= 0 {
		return 0, fmt.Errorf("its inner layer is larger than %d MB", maxInnerLayer>>20)
	}
	return l.limited.Read(buffer)
}

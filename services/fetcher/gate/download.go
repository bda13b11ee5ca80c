package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/feedforager/forager/pkg/robots"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// maxErrorBody is enough of an error page to tell a bot wall.
	maxErrorBody = 64 << 10
	// smallDownload is read straight into memory. A larger body goes to a
	// file first, so that a slow site holds no share of the budget.
	smallDownload = 256 << 10
)

// Limits bound one request.
type Limits struct {
	// MaxBody is in bytes, before and after decompression.
	MaxBody int64
	// Answer is the time to connect and get the headers.
	Answer time.Duration
	// A body may fall no more than Stall behind MinRate, in bytes a second, and take no longer than Total.
	Stall, Total time.Duration
	MinRate      int64
}

// DefaultLimits returns limits well above what real feeds need.
func DefaultLimits() Limits {
	return Limits{MaxBody: 100 << 20, Answer: 20 * time.Second, Stall: 10 * time.Second, Total: 5 * time.Minute, MinRate: 8 << 10}
}

func (l Limits) tooLarge() *Failure {
	return Fail(foragerv1.Failure_too_large, "the body is larger than the limit of %d MB", l.MaxBody>>20)
}

// pacedReader moves a deadline on by the time that the bytes read have earned.
type pacedReader struct {
	body     io.Reader
	limits   Limits
	timer    *time.Timer
	due, end time.Time
}

func (p *pacedReader) Read(buffer []byte) (int, error) {
	n, err := p.body.Read(buffer)
	if err == nil {
		now := time.Now()
		// A fast start earns no more than a stall's worth, so a drip cannot hide behind it.
		left := min(p.due.Sub(now)+time.Duration(n)*time.Second/time.Duration(p.limits.MinRate), p.limits.Stall, p.end.Sub(now))
		p.due = now.Add(left)
		p.timer.Reset(left)
	}
	return n, err
}

// download reads an answer's body into response. When deadline fires, it ends ctx.
func (c *client) download(ctx context.Context, answer *http.Response, deadline *time.Timer, p purpose, response *Response) (err error) {
	now, limits := time.Now(), c.limits
	if p.maxBody > 0 {
		limits.MaxBody = min(limits.MaxBody, p.maxBody)
	}
	if p.unwanted != nil && answer.StatusCode/100 == 2 {
		if failure := p.unwanted(answer.Header.Get("Content-Type")); failure != nil {
			return failure
		}
	}
	deadline.Reset(limits.Stall)
	body := &pacedReader{body: answer.Body, limits: limits, timer: deadline, due: now.Add(limits.Stall), end: now.Add(limits.Total)}
	switch {
	case answer.StatusCode/100 != 2:
		// The status is the answer, however its body ends.
		response.Raw, _ = readUpTo(body, answer.ContentLength, maxErrorBody)
		if p.robots {
			response.Raw = nil
		}
		return nil
	case p.robots:
		response.Raw, err = readUpTo(body, answer.ContentLength, robots.MaxBytes+1)
	case answer.ContentLength > limits.MaxBody:
		return limits.tooLarge()
	default:
		if response.Raw, err = readUpTo(body, answer.ContentLength, smallDownload); err == nil && len(response.Raw) == smallDownload {
			err = c.downloadLarge(ctx, body, response)
		}
	}
	if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return Fail(foragerv1.Failure_timeout, "%s sent the body too slowly", response.Address.Host)
	}
	return err
}

func readUpTo(body io.Reader, announced, limit int64) ([]byte, error) {
	if announced == 0 {
		return nil, nil
	}
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(announced, 4<<10), limit)+bytes.MinRead))
	_, err := buffer.ReadFrom(io.LimitReader(body, limit))
	return buffer.Bytes(), err
}

// downloadLarge reads the rest of a body whose start is in response.Raw.
func (c *client) downloadLarge(ctx context.Context, rest *pacedReader, response *Response) error {
	spool, err := os.CreateTemp("", "forager-body-")
	if err != nil {
		return spoolError(err)
	}
	defer spool.Close()
	_ = os.Remove(spool.Name()) // Now, so that a crash leaves nothing behind.
	size, err := io.Copy(spool, io.LimitReader(io.MultiReader(bytes.NewReader(response.Raw), rest), rest.limits.MaxBody+1))
	if _, ours := errors.AsType[*os.PathError](err); ours {
		return spoolError(err)
	} else if err != nil {
		return err
	}
	if size > rest.limits.MaxBody {
		return rest.limits.tooLarge()
	}
	rest.timer.Stop()
	release, err := c.downloads.take(ctx, size)
	if err != nil {
		return err
	}
	response.releases = append(response.releases, release)
	response.Raw = make([]byte, size)
	if _, err := spool.ReadAt(response.Raw, 0); err != nil {
		response.Close()
		return spoolError(err)
	}
	return nil
}

func spoolError(err error) error {
	return &PostponedError{Until: time.Now().Add(time.Minute), Reason: fmt.Errorf("keep a large body in a temporary file: %w", err)}
}

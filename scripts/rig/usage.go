package rig

import (
	"context"
	"fmt"
	"time"
)

const (
	// idleWindow is long enough that work put off by a short timer still counts.
	idleWindow = time.Second
	// idleCPU is what one process may use in that window and still be idle.
	idleCPU = 15 * time.Millisecond
)

// Usage is what running processes have cost. On Linux it takes in their children, living and exited.
type Usage struct {
	// CPU is user and system time since the latest start.
	CPU time.Duration
	// RSS is resident memory now, in bytes. Of a child it counts only what is not shared.
	RSS int64
}

// Usage returns the cost of the current run.
func (p *Process) Usage() (Usage, error) {
	select {
	case <-p.Exited():
		return Usage{}, fmt.Errorf("%s has exited", p.Name())
	default:
	}
	usage, err := usageOf(p.PID())
	if err != nil {
		return Usage{}, fmt.Errorf("read the usage of %s: %w", p.Name(), err)
	}
	return usage, nil
}

// TotalUsage adds up the cost of several processes.
func TotalUsage(processes ...*Process) (Usage, error) {
	var total Usage
	for _, p := range processes {
		usage, err := p.Usage()
		if err != nil {
			return Usage{}, err
		}
		total.CPU += usage.CPU
		total.RSS += usage.RSS
	}
	return total, nil
}

// WaitIdle returns the processes' total usage once they have done next to nothing for a second.
func WaitIdle(ctx context.Context, processes ...*Process) (Usage, error) {
	before, err := TotalUsage(processes...)
	if err != nil {
		return Usage{}, err
	}
	for {
		select {
		case <-ctx.Done():
			return Usage{}, fmt.Errorf("wait for the CPU to be idle: %w", context.Cause(ctx))
		case <-time.After(idleWindow):
		}
		after, err := TotalUsage(processes...)
		if err != nil || after.CPU-before.CPU < idleCPU*time.Duration(len(processes)) {
			return after, err
		}
		before = after
	}
}

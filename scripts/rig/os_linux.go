package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// startTied gives the child its own process group, so that Ctrl-C reaches only
// the parent, which can then stop things in order.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pdeathsig = true, syscall.SIGKILL
	return func() {}, cmd.Start()
}

// usageOf takes in the children of the main thread, which for PostgreSQL are all its workers.
func usageOf(pid int) (Usage, error) {
	// A child that ends during a reading would be counted twice or not at all.
	for {
		children, err := childrenOf(pid)
		if err != nil {
			return Usage{}, err
		}
		usage, err := familyUsage(pid, children)
		if after, _ := childrenOf(pid); slices.Equal(children, after) {
			return usage, err
		}
	}
}

func childrenOf(pid int) ([]int, error) {
	list, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	var children []int
	for field := range strings.FieldsSeq(string(list)) {
		child, _ := strconv.Atoi(field)
		children = append(children, child)
	}
	return children, err
}

func familyUsage(parent int, children []int) (Usage, error) {
	var total Usage
	for _, pid := range append([]int{parent}, children...) {
		cpu, err := cpuOf(pid)
		if err != nil {
			return Usage{}, err
		}
		statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		if err != nil {
			return Usage{}, err
		}
		var mapped, resident, shared int64
		if _, err := fmt.Sscan(string(statm), &mapped, &resident, &shared); err != nil {
			return Usage{}, err
		}
		if pid != parent {
			resident -= shared
		}
		total.CPU += cpu
		total.RSS += resident * int64(os.Getpagesize())
	}
	return total, nil
}

// cpuOf is the time of a process and of the children that it has waited for.
func cpuOf(pid int) (time.Duration, error) {
	// This is the id that clock_getcpuclockid(3) gives. The clock counts
	// nanoseconds, where /proc counts hundredths of a second.
	clock := int32(^pid<<3 | 2)
	var own unix.Timespec
	if err := unix.ClockGettime(clock, &own); err != nil {
		return 0, err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// cutime and cstime are fields 16 and 17 in proc(5). The second, a name in brackets, may hold spaces.
	fromThird := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, system int64
	_, err = fmt.Sscan(strings.Join(fromThird[16-3:], " "), &user, &system)
	return time.Duration(own.Nano()) + time.Duration(user+system)*10*time.Millisecond, err
}

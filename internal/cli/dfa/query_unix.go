//go:build unix

package dfa

import (
	"os/exec"
	"syscall"
)

// isolate gives a command a process group, which Ctrl-C does not reach: the
// system must live to end its step.
func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// killAll ends a command and what it has started.
func killAll(cmd *exec.Cmd) { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

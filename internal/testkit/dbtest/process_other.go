//go:build !linux

package dbtest

import "os/exec"

func confine(*exec.Cmd, string, Kind) error { return nil }

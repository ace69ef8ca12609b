package dbtest

import (
	"os"
	"os/exec"
	"syscall"
)

// confine makes a server die with its test, and keeps PostgreSQL and PgBouncer, which refuse to run as root, from doing so.
func confine(command *exec.Cmd, dir string, kind Kind) error {
	const nobody = 65534
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: crashSignal(kind == Postgres).(syscall.Signal)}
	if kind != Postgres && kind != pgBouncer || os.Geteuid() != 0 {
		return nil
	}
	command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(dir, nobody, nobody)
}

package subprocess

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func machineMemory() int64 {
	var kibibytes uint64
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetPhysicallyInstalledSystemMemory")
	_, _, _ = query.Call(uintptr(unsafe.Pointer(&kibibytes))) // a failure leaves 0
	return int64(kibibytes) << 10
}

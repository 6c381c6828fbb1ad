package native

import "golang.org/x/sys/windows"

var flushInstructionCache = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

func mapExecutable(code []byte) (entry uintptr, release func(), err error) {
	size, process := uintptr(len(code)), windows.CurrentProcess()
	pages, err := windows.VirtualAlloc(0, size, windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return 0, nil, err
	}
	release = func() { _ = windows.VirtualFree(pages, 0, windows.MEM_RELEASE) }
	if err = windows.WriteProcessMemory(process, pages, &code[0], size, nil); err == nil {
		err = windows.VirtualProtect(pages, size, windows.PAGE_EXECUTE_READ, new(uint32))
	}
	if err != nil {
		release()
		return 0, nil, err
	}
	_, _, _ = flushInstructionCache.Call(uintptr(process), pages, size)
	return pages, release, nil
}

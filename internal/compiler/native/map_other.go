//go:build !unix && !windows

package native

import "errors"

func mapExecutable([]byte) (uintptr, func(), error) { return 0, nil, errors.ErrUnsupported }

package chunks

import "errors"

// The reasons for which a [Store] refuses to go on.
var (
	ErrOtherStudy = errors.New("holds an unfinished study that is not this one")
	ErrBusy       = errors.New("is in use by another process")
	ErrIncomplete = errors.New("rows are missing")
)

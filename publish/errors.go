package publish

import "errors"

// The reasons for a refusal, here and in the packages below, which [errors.Is] finds.
var (
	ErrIncomplete     = errors.New("the release lacks a wanted cell")
	ErrAudit          = errors.New("the release fails the audit")
	ErrStaleSignature = errors.New("the signature is not that of the index")
	ErrTooLarge       = errors.New("a file is over the destination's limit")
	ErrLimit          = errors.New("the release breaks another of the destination's limits")
	ErrTaken          = errors.New("the destination holds something else under that name")
	ErrConflict       = errors.New("the releases cannot be merged")
)
